about: |
  An orphan gets a new owner while the collector's deletion of it is on its way.
  The deletion must name the resourceVersion that it was decided on, so that the server refuses it.
source: https://github.com/kubernetes/kubernetes/issues/114603
role: gc
given:
  - configmap: {name: old-owner}
  - configmap: {name: new-owner}
  - secret: {name: d, owners: [configmap/old-owner]}
steps:
  - fault: pause verb=delete resource=secrets name=d
  - delete: {configmap: old-owner}
  - await: {fired: pause}
  - patch: {secret: d, owners: [configmap/new-owner]}
  - end: pause
  - expect: {secret: d, for: 3s}
