about: |
  A pod's volume is a local disk of a node that has not registered yet.
  The pod must wait for that node.
source: https://kubernetes.io/docs/concepts/storage/persistent-volumes/
role: scheduler
needs: {check: respects-volume-affinity, release: "1.10"}
given:
  - node: {name: a}
  - persistentvolume:
      name: disk
      with:
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOnce]
          claimRef: {namespace: default, name: data}
          local: {path: /mnt/disk}
          nodeAffinity:
            required:
              nodeSelectorTerms:
                - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b]}]
        status: {phase: Bound}
  - persistentvolumeclaim:
      name: data
      annotations: {pv.kubernetes.io/bind-completed: "yes"}
      with:
        spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
        status: {phase: Bound}
steps:
  - create: {pod: {name: p, claim: data}}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: b}}
  - expect: {pod: p, bound: b, within: 45s}
