# Valid objects that tools/compare-validation stores and then mutates. They are made in this order.
# A key under `grafts` lists members that a mutation may add to whatever stands under that key.
objects:
  - {apiVersion: v1, kind: Namespace, metadata: {name: main, labels: {team: a}}, status: {phase: Active}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: bounded}, spec: {finalizers: [example.com/keep]}}
  - apiVersion: scheduling.k8s.io/v1
    kind: PriorityClass
    metadata: {name: high}
    value: 1000
    description: urgent
    preemptionPolicy: PreemptLowerPriority
  - apiVersion: node.k8s.io/v1
    kind: RuntimeClass
    metadata: {name: sandbox}
    handler: runsc
    overhead: {podFixed: {cpu: 100m, memory: 64Mi}}
    scheduling:
      nodeSelector: {sandbox: "yes"}
      tolerations: [{key: sandbox, operator: Equal, value: "yes", effect: NoSchedule}]

  - apiVersion: v1
    kind: Pod
    metadata:
      name: containers
      labels: {app: web, app.kubernetes.io/part-of: shop}
      annotations: {note: x, controller.kubernetes.io/pod-deletion-cost: "5"}
      finalizers: [example.com/keep]
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: u1, controller: true}]
    spec:
      nodeName: n1
      serviceAccountName: web
      restartPolicy: OnFailure
      terminationGracePeriodSeconds: 20
      activeDeadlineSeconds: 600
      volumes: [{name: scratch, emptyDir: {}}]
      initContainers:
        - {name: setup, image: "busybox:1", command: [sh], ports: [{containerPort: 70, hostPort: 70}]}
      containers:
        - name: web
          image: example.com/web:1.2
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: File
          args: [--serve]
          ports:
            - {name: http, containerPort: 8080, protocol: TCP, hostPort: 80}
            - {name: dns, containerPort: 53, protocol: UDP}
          env:
            - {name: PLAIN, value: x}
            - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
            - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
            - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
            - {name: MAP, valueFrom: {configMapKeyRef: {name: settings, key: a.b, optional: true}}}
            - {name: KEY, valueFrom: {secretKeyRef: {name: keys, key: token}}}
          envFrom: [{prefix: P_, configMapRef: {name: settings}}, {secretRef: {name: keys}}]
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {cpu: "1", memory: 128Mi, example.com/gpu: "1"}
          volumeMounts: [{name: scratch, mountPath: /tmp, subPath: a/b}]
          livenessProbe:
            httpGet: {path: /live, port: http, scheme: HTTP, httpHeaders: [{name: X-Probe, value: a}]}
            initialDelaySeconds: 3
            periodSeconds: 5
          readinessProbe: {tcpSocket: {port: 8080}, successThreshold: 2, timeoutSeconds: 2}
          startupProbe: {exec: {command: [ok]}, failureThreshold: 30}
          lifecycle: {postStart: {exec: {command: [warm]}}, preStop: {httpGet: {path: /stop, port: 8080}}}
        - {name: agent, image: agent}
    status:
      phase: Running
      hostIP: 192.0.2.1
      hostIPs: [{ip: 192.0.2.1}]
      podIP: 10.1.0.5
      podIPs: [{ip: 10.1.0.5}, {ip: "2001:db8::5"}]
      startTime: "2020-01-01T00:00:00Z"
      conditions:
        - {type: Ready, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z"}
        - {type: example.com/warm, status: "False", reason: Cold}
      initContainerStatuses:
        - {name: setup, image: "busybox:1", imageID: i, ready: true, restartCount: 0, state: {terminated: {exitCode: 0}}}
      containerStatuses:
        - {name: web, image: web, imageID: i, ready: true, restartCount: 1, state: {running: {}}}
        - {name: agent, image: agent, imageID: i, ready: false, restartCount: 0, state: {terminated: {exitCode: 0}}}

  - apiVersion: v1
    kind: Pod
    metadata: {name: volumes}
    spec:
      serviceAccountName: web
      containers:
        - name: c
          image: i
          volumeMounts:
            - {name: host, mountPath: /host, mountPropagation: HostToContainer, readOnly: true}
            - {name: secret, mountPath: /secret, subPathExpr: $(POD)}
            - {name: all, mountPath: /all}
          volumeDevices: [{name: claim, devicePath: /dev/data}]
      volumes:
        - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
        - {name: host, hostPath: {path: /var/log, type: Directory}}
        - {name: secret, secret: {secretName: keys, defaultMode: 256, items: [{key: a, path: a/b, mode: 256}]}}
        - {name: map, configMap: {name: settings, items: [{key: a, path: a}]}}
        - {name: claim, persistentVolumeClaim: {claimName: data, readOnly: true}}
        - {name: nfs, nfs: {server: files, path: /export}}
        - {name: csi, csi: {driver: csi.example.com, nodePublishSecretRef: {name: keys}}}
        - name: about
          downwardAPI:
            items:
              - {path: labels, fieldRef: {fieldPath: metadata.labels}}
              - {path: memory, resourceFieldRef: {containerName: c, resource: requests.memory, divisor: 1Mi}}
        - name: all
          projected:
            defaultMode: 420
            sources:
              - serviceAccountToken: {path: token, audience: api, expirationSeconds: 3600}
              - configMap: {name: ca, items: [{key: ca.crt, path: ca.crt}]}
              - secret: {name: keys, items: [{key: a, path: a}]}
              - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
        - name: own
          ephemeral:
            volumeClaimTemplate:
              metadata: {labels: {a: b}}
              spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}

  - apiVersion: v1
    kind: Pod
    metadata: {name: placed, labels: {app: web, rev: "1"}}
    spec:
      containers: [{name: c, image: i}]
      priorityClassName: high
      schedulerName: mine
      schedulingGates: [{name: example.com/quota}]
      nodeSelector: {disk: ssd}
      tolerations:
        - {key: spot, operator: Equal, value: "yes", effect: NoSchedule}
        - {key: busy, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: zone, operator: In, values: [a, b]}, {key: cores, operator: Gt, values: ["4"]}]
                matchFields: [{key: metadata.name, operator: NotIn, values: [n2]}]
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 10, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {app: db}}, namespaces: [main], matchLabelKeys: [rev]}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 50
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector: {matchExpressions: [{key: app, operator: In, values: [web]}]}
                namespaceSelector: {matchLabels: {team: a}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}
        - {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}
    status: {phase: Pending, nominatedNodeName: n1}

  - apiVersion: v1
    kind: Pod
    metadata: {name: confined}
    spec:
      hostname: one
      subdomain: web
      dnsPolicy: None
      dnsConfig: {nameservers: [192.0.2.53], searches: [example.com], options: [{name: ndots, value: "2"}]}
      hostAliases: [{ip: 192.0.2.7, hostnames: [db.local]}]
      readinessGates: [{conditionType: example.com/warm}]
      imagePullSecrets: [{name: registry}]
      shareProcessNamespace: true
      os: {name: linux}
      securityContext:
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 2000
        fsGroupChangePolicy: OnRootMismatch
        supplementalGroups: [3000]
        sysctls: [{name: net.core.somaxconn, value: "1024"}, {name: kernel.shm_rmid_forced, value: "1"}]
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: c
          image: i
          ports: [{containerPort: 80}]
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {add: [NET_BIND_SERVICE], drop: [ALL]}
            seccompProfile: {type: Localhost, localhostProfile: profiles/web.json}
            appArmorProfile: {type: RuntimeDefault}

  - apiVersion: v1
    kind: Pod
    metadata: {name: recent}
    spec:
      runtimeClassName: sandbox
      resources: {limits: {cpu: "2", memory: 1Gi}}
      resourceClaims: [{name: gpu, resourceClaimTemplateName: gpus}, {name: nic, resourceClaimName: nic}]
      initContainers:
        - name: sidecar
          image: i
          restartPolicy: Always
          resources: {requests: {cpu: 100m}}
          readinessProbe: {grpc: {port: 9000}}
      containers:
        - name: c
          image: i
          resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]
          resources: {limits: {cpu: 500m, hugepages-2Mi: 4Mi}, claims: [{name: gpu}]}
          lifecycle: {preStop: {sleep: {seconds: 5}}}
    status:
      phase: Pending
      observedGeneration: 1
      resourceClaimStatuses: [{name: gpu, resourceClaimName: recent-gpu}]

grafts:
  metadata:
    - labels: {extra: label}
      annotations: {example.com/extra: note}
      finalizers: [example.com/extra]
      generateName: made-
      ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: u2, controller: true}]
  annotations:
    - kubernetes.io/config.mirror: x
      container.apparmor.security.beta.kubernetes.io/c: localhost/strict
      seccomp.security.alpha.kubernetes.io/pod: unconfined
      kubernetes.io/ingress.class: other
      volume.beta.kubernetes.io/storage-class: fast
      service.beta.kubernetes.io/load-balancer-source-ranges: 10.0.0.0/8
  Pod.spec:
    - {hostNetwork: true, hostPID: true, hostIPC: true, hostUsers: false, os: {name: windows}}
    - {restartPolicy: Never, priority: 7, preemptionPolicy: Never, overhead: {cpu: 10m}, serviceAccount: old}
    - ephemeralContainers: [{name: debug, image: i}]
  securityContext:
    - {privileged: true, procMount: Unmasked, supplementalGroupsPolicy: Strict, seLinuxChangePolicy: Recursive}
    - windowsOptions: {runAsUserName: ContainerUser}
  volumeMounts: [{recursiveReadOnly: Enabled, mountPropagation: Bidirectional}]
  livenessProbe: [{tcpSocket: {port: 1}, successThreshold: 1, terminationGracePeriodSeconds: 5}]
  readinessProbe: [{exec: {command: [ok]}, terminationGracePeriodSeconds: 5}]
  topologySpreadConstraints: [{minDomains: 2, nodeTaintsPolicy: Honor, nodeAffinityPolicy: Ignore, matchLabelKeys: [app]}]
  podAffinityTerm: [{matchLabelKeys: [app], mismatchLabelKeys: [rev]}]
  Pod.status: [{qosClass: Guaranteed}]
