about: |
  A local volume names its node by the hostname label, which differs from the node's name.
  A scheduler that looks for a node of that name finds none, and leaves the pod waiting.
source: https://github.com/kubernetes/kubernetes/issues/125336
symptom: [expect, alive]
role: scheduler
needs: {check: respects-volume-affinity, release: "1.10"}
given:
  - node: {name: a.example.com, labels: {kubernetes.io/hostname: a}}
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
                - matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a]}]
        status: {phase: Bound}
  - persistentvolumeclaim:
      name: data
      annotations: {pv.kubernetes.io/bind-completed: "yes"}
      with:
        spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
        status: {phase: Bound}
steps:
  - create: {pod: {name: p, claim: data}}
  - expect: {pod: p, bound: a.example.com, within: 45s}
