# A flight recorder that always has the last hour. Apply rbac.yaml first.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: recorder
  namespace: kubetape
spec:
  serviceName: recorder
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: kubetape-recorder
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kubetape-recorder
    spec:
      serviceAccountName: recorder
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        # Otherwise each mount would open the tape to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: recorder
          image: kubetape
          args:
            - record
            - --output=/tapes/flight.tape
            - --append
            - --keep=1h
            - --max-size=2Gi
            - --exclude=secrets
            - --metrics=0.0.0.0:9090
          ports:
            - name: metrics
              containerPort: 9090
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
          # No limit: `tape cut`, run in this container, holds the cluster's whole state.
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tapes
              mountPath: /tapes
  volumeClaimTemplates:
    - metadata:
        name: tapes
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            # The tape, its copy while it is folded, and a cut of it.
            storage: 8Gi
