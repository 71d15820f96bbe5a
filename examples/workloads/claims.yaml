about: A claim is deleted while a pod uses it, and the pod is replaced by one that does not.
role: controller
controllers: pvc-protection
given:
  - node: {name: a}
steps:
  - create: {pvc: {name: data, with: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
  - create: {pod: {name: p, node: a, claim: data}}
  - delete: {pvc: data}
  - delete: {pod: p}
  - create: {pod: {name: p, node: a}}
