objects:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {a.conf: x, mode: fast}
    binaryData: {logo.png: AAEC}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: sealed}, immutable: true, data: {a: b}}
  - {apiVersion: v1, kind: Secret, metadata: {name: keys}, type: Opaque, data: {token: c2VjcmV0}, stringData: {user: me}}
  - {apiVersion: v1, kind: Secret, metadata: {name: tls}, type: kubernetes.io/tls, immutable: true, data: {tls.crt: YQ==, tls.key: Yg==}}
  - {apiVersion: v1, kind: Secret, metadata: {name: registry}, type: kubernetes.io/dockerconfigjson, data: {.dockerconfigjson: e30=}}
  - {apiVersion: v1, kind: Secret, metadata: {name: login}, type: kubernetes.io/basic-auth, data: {username: bWU=}}
  - {apiVersion: v1, kind: Secret, metadata: {name: ssh}, type: kubernetes.io/ssh-auth, data: {ssh-privatekey: YQ==}}
  - apiVersion: v1
    kind: ServiceAccount
    metadata: {name: web}
    automountServiceAccountToken: false
    secrets: [{name: keys}]
    imagePullSecrets: [{name: registry}]

  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: reader}
    rules: [{apiGroups: ["", apps], resources: [pods, pods/log], resourceNames: [web], verbs: [get, list]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: "example:reader"}
    aggregationRule: {clusterRoleSelectors: [{matchLabels: {reads: "true"}}]}
    rules: [{nonResourceURLs: [/metrics], verbs: [get]}, {apiGroups: ["*"], resources: ["*"], verbs: [watch]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: readers}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
    subjects: [{kind: ServiceAccount, name: web}, {kind: User, name: me@example.com, apiGroup: rbac.authorization.k8s.io}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: readers}
    roleRef: {kind: ClusterRole, name: "example:reader"}
    subjects: [{kind: ServiceAccount, name: web, namespace: main}, {kind: Group, name: staff}]

  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: fast}
    provisioner: csi.example.com
    parameters: {type: ssd}
    reclaimPolicy: Retain
    allowVolumeExpansion: true
    volumeBindingMode: WaitForFirstConsumer
    mountOptions: [noatime]
    allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a, b]}]}]
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: fast
      volumeName: disk
      volumeMode: Filesystem
      resources: {requests: {storage: 1Gi}}
    status: {phase: Bound, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, allocatedResources: {storage: 1Gi}}
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: restored, annotations: {note: x}}
    spec:
      accessModes: [ReadWriteOnce, ReadOnlyMany]
      selector: {matchLabels: {disk: ssd}}
      dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: monday}
      resources: {requests: {storage: 2Gi}, limits: {storage: 4Gi}}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: disk}
    spec:
      capacity: {storage: 1Gi}
      accessModes: [ReadWriteOnce]
      storageClassName: fast
      persistentVolumeReclaimPolicy: Delete
      claimRef: {namespace: main, name: data}
      csi: {driver: csi.example.com, volumeHandle: d1, fsType: ext4, nodePublishSecretRef: {name: keys, namespace: main}}
    status: {phase: Bound}
  - apiVersion: v1
    kind: PersistentVolume
    metadata: {name: local}
    spec:
      capacity: {storage: 10Gi}
      accessModes: [ReadWriteOnce]
      volumeMode: Block
      local: {path: /dev/sdb}
      nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n1]}]}]}}
  - apiVersion: storage.k8s.io/v1
    kind: CSIDriver
    metadata: {name: csi.example.com}
    spec: {attachRequired: true, fsGroupPolicy: File, volumeLifecycleModes: [Persistent], tokenRequests: [{audience: vault, expirationSeconds: 3600}]}
  - apiVersion: storage.k8s.io/v1
    kind: CSINode
    metadata: {name: n1}
    spec: {drivers: [{name: csi.example.com, nodeID: i-1, topologyKeys: [zone], allocatable: {count: 8}}]}
  - apiVersion: storage.k8s.io/v1
    kind: VolumeAttachment
    metadata: {name: disk-n1}
    spec: {attacher: csi.example.com, nodeName: n1, source: {persistentVolumeName: disk}}
    status: {attached: true, attachmentMetadata: {device: sdb}}

  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: all, namespace: bounded}
    spec: {hard: &hard {pods: "10", requests.cpu: "4", limits.memory: 8Gi, count/jobs.batch: "5", requests.example.com/gpu: "2"}}
    status: {hard: *hard, used: {pods: "1", requests.cpu: 500m}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: scoped, namespace: bounded}
    spec:
      hard: {pods: "2", cpu: "1"}
      scopes: [NotTerminating, NotBestEffort]
      scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: sizes, namespace: bounded}
    spec:
      limits:
        - {type: Container, min: {cpu: 10m}, max: {cpu: "2", memory: 4Gi}, default: {cpu: 500m}, defaultRequest: {cpu: 100m}, maxLimitRequestRatio: {cpu: "10"}}
        - {type: Pod, max: {cpu: "4"}}
        - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
  - apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata: {name: leader}
    spec: {holderIdentity: one, leaseDurationSeconds: 15, leaseTransitions: 2, renewTime: "2020-01-01T00:00:00.000000Z"}
  - apiVersion: v1
    kind: Node
    metadata: {name: n1, labels: {zone: a}}
    spec:
      podCIDR: 10.1.0.0/24
      podCIDRs: [10.1.0.0/24, "2001:db8::/64"]
      providerID: example://i-1
      unschedulable: true
      taints: [{key: spot, value: "yes", effect: NoSchedule}, {key: busy, effect: NoExecute}]
    status:
      capacity: {cpu: "4", memory: 16Gi, pods: "110", example.com/gpu: "1"}
      allocatable: {cpu: 3900m, pods: "110"}
      addresses: [{type: InternalIP, address: 192.0.2.1}, {type: Hostname, address: n1}]
      conditions: [{type: Ready, status: "True"}]
  - apiVersion: v1
    kind: Event
    metadata: {name: web.1}
    involvedObject: &about {kind: Pod, namespace: main, name: web}
    type: Normal
    reason: Pulled
    message: done
    count: 2
    source: {component: kubelet}
    firstTimestamp: "2020-01-01T00:00:00Z"
  - apiVersion: events.k8s.io/v1
    kind: Event
    metadata: {name: web.2}
    regarding: *about
    type: Warning
    reason: FailedScheduling
    action: Scheduling
    note: no room
    eventTime: "2020-01-01T00:00:00.000000Z"
    reportingController: example.com/scheduler
    reportingInstance: one
    series: {count: 2, lastObservedTime: "2020-01-01T00:01:00.000000Z"}

# These would make a real server call out, so they are never stored.
drafts:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: checks}
    webhooks:
      - name: check.example.com
        admissionReviewVersions: [v1, v1beta1]
        sideEffects: None
        failurePolicy: Ignore
        matchPolicy: Exact
        timeoutSeconds: 5
        namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}
        clientConfig: {service: {namespace: main, name: hooks, path: /check/boats, port: 8443}}
        rules: [{operations: [CREATE, UPDATE], apiGroups: [example.com], apiVersions: [v1], resources: [boats, boats/status], scope: Namespaced}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
    metadata: {name: defaults}
    webhooks:
      - name: default.example.com
        admissionReviewVersions: [v1]
        sideEffects: NoneOnDryRun
        reinvocationPolicy: IfNeeded
        objectSelector: {matchLabels: {a: b}}
        clientConfig: {url: "https://127.0.0.1:1/default"}
        rules: [{operations: ["*"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*", "boats/*"]}]
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata:
      name: boats.harbour.k8s.io
      annotations: {api-approved.kubernetes.io: unapproved}
    spec:
      group: harbour.k8s.io
      scope: Namespaced
      names: {plural: boats, singular: boat, kind: Boat, listKind: BoatList, shortNames: [bt], categories: [fleet]}
      conversion:
        strategy: Webhook
        webhook:
          conversionReviewVersions: [v1, v1beta1]
          clientConfig: {service: {namespace: main, name: hooks, path: /convert, port: 8443}}
      versions:
        - name: v1
          served: true
          storage: true
          schema: {openAPIV3Schema: {type: object, properties: {hull: {type: string}}}}
          selectableFields: [{jsonPath: .hull}]
          additionalPrinterColumns: [{name: Crew, type: integer, format: int32, jsonPath: .spec.crew, priority: 1}]
          subresources: {status: {}, scale: {specReplicasPath: .spec.crew, statusReplicasPath: .status.crew, labelSelectorPath: .status.selector}}
        - name: v1beta1
          served: false
          storage: false
          deprecated: true
          deprecationWarning: use v1
          schema: {openAPIV3Schema: {type: object}}

grafts:
  CustomResourceDefinition.spec: [{preserveUnknownFields: true}, {conversion: {strategy: None}}]
  PersistentVolume.spec:
    - {hostPath: {path: /data}, nfs: {server: files, path: /export}, volumeAttributesClassName: gold}
  PersistentVolumeClaim.spec:
    - {accessModes: [ReadWriteOncePod, ReadWriteOnce], volumeAttributesClassName: gold}
    - {dataSource: {kind: PersistentVolumeClaim, name: data}, dataSourceRef: {apiGroup: example.com, kind: Backup, name: b}}
  PersistentVolumeClaim.status: [{allocatedResourceStatuses: {storage: NodeResizePending}}]
  ResourceQuota.spec: [{scopes: [BestEffort]}, {scopes: [Terminating, NotTerminating]}]
  Namespace.status: [{phase: Terminating}]
  clientConfig: [{url: "http://127.0.0.1:1/"}, {url: "https://127.0.0.1:1/a?b=c"}]
