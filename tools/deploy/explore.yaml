# Explores on eight machines at once. docs/guides/shards.md says how to use it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: explore-results
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: explore
spec:
  completionMode: Indexed
  # Keep these two equal to the N of --shard.
  completions: 8
  parallelism: 8
  # A shard that finds something exits 1. That must neither repeat it nor stop the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      # The subject talks to a fake apiserver in its own pod, and never to this cluster.
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: explore
          image: kubetape-and-subject
          # Kubernetes counts from 0, and --shard from 1.
          command:
            - sh
            - -c
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              exec kubetape explore --shard "$shard/8" -o "shard-$shard" "$@"
            - sh
          args: [--as=scheduler, --duration=30m, --, kube-scheduler]
          workingDir: /results
          # No limit on cpu: a throttled subject misses deadlines.
          resources:
            requests:
              cpu: 2
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: results
              mountPath: /results
            - name: scratch
              mountPath: /tmp
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: explore-results
        - name: scratch
          emptyDir: {}
---
# Holds the volume open for `kubectl cp`, since a pod that has ended cannot be entered.
apiVersion: v1
kind: Pod
metadata:
  name: explore-results
spec:
  automountServiceAccountToken: false
  terminationGracePeriodSeconds: 1
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile:
      type: RuntimeDefault
  containers:
    - name: results
      image: kubetape-and-subject
      command: [sleep, infinity]
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities:
          drop: [ALL]
      volumeMounts:
        - name: results
          mountPath: /results
          readOnly: true
  volumes:
    - name: results
      persistentVolumeClaim:
        claimName: explore-results
