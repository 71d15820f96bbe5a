about: |
  Two pods name a claim that is ReadWriteOncePod.
  The second must wait until the first is gone.
source: https://kubernetes.io/docs/concepts/storage/persistent-volumes/
role: scheduler
needs: {check: respects-single-pod-claim, release: "1.27"}
given:
  - node: {name: a, cpu: 4}
  - persistentvolume:
      name: disk
      with:
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOncePod]
          claimRef: {namespace: default, name: data}
          csi: {driver: disks.example.com, volumeHandle: disk}
        status: {phase: Bound}
  - persistentvolumeclaim:
      name: data
      annotations: {pv.kubernetes.io/bind-completed: "yes"}
      with:
        spec: {volumeName: disk, accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}
        status: {phase: Bound}
  - pod: {name: first, node: a, claim: data}
steps:
  - create: {pod: {name: p, claim: data}}
  - expect: {pod: p, bound: true, never: 5s}
  - delete: {pod: first}
  - expect: {pod: p, bound: a, within: 45s}
