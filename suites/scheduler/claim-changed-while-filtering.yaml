about: |
  A pod's volume claim changes while an extender is filtering nodes for it.
  The scheduler's copy of the claim is then out of date, and its first try fails. It must try again,
  and mark the claim with the chosen node.
source: https://github.com/pingcap/tidb-operator/issues/468
role: scheduler
needs: {extender: true, lists: [storageclasses]}
given:
  - node: {name: a}
  - storageclass:
      name: local
      with: {provisioner: example.com/disks, volumeBindingMode: WaitForFirstConsumer}
  - persistentvolumeclaim:
      name: data
      with:
        spec:
          storageClassName: local
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}
steps:
  - fault: pause resource=extender/filter name=p
  - create: {pod: {name: p, claim: data}}
  - await: {fired: pause}
  - patch: {persistentvolumeclaim: data, annotations: {example.com/changed: "yes"}}
  - await: {delivered: resource=persistentvolumeclaims name=data}
  - wait: 700ms # the extender's time to answer
  - end: pause
  - expect:
      persistentvolumeclaim: data
      matches: {metadata: {annotations: {volume.kubernetes.io/selected-node: a}}}
      within: 45s
