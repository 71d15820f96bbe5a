about: |
  The pod that holds a deleted claim is replaced, unseen, by one of the same name without it.
  The next list shows that as an update. The claim of the old pod must still be let go.
source: https://github.com/kubernetes/kubernetes/issues/80475
role: controller
controllers: pvc-protection
needs: {release: "1.10"}
given:
  - persistentvolumeclaim:
      name: data
      finalizers: [kubernetes.io/pvc-protection]
      with: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - pod: {name: p, node: a, claim: data}
steps:
  - delete: {persistentvolumeclaim: data}
  - expect: {persistentvolumeclaim: data, for: 2s}
  - fault: gap resource=pods
  - delete: {pod: p}
  - create: {pod: {name: p, node: a}}
  - end: gap
  - expect: {persistentvolumeclaim: data, gone: true, within: 45s}
