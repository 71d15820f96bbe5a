about: |
  A cluster-scoped object names a namespaced owner, and the server answers 404 to the wrong question.
  A collector that looks for that owner with no namespace, and remembers the 404, takes a live owner
  for dead. It deletes the cluster-scoped object, and then the owner's rightful dependents. Each
  dependent has a second, missing owner here, which makes the collector examine it at once.
source: https://github.com/microsoft/pai/issues/4117
symptom: [expect, owned-objects-survive]
role: gc
given:
  - crd: {name: frameworks.example.com, kind: Framework}
faults:
  - scope-error code=404
steps:
  - create: {framework: {name: f}}
  - await: {delivered: resource=frameworks name=f}
  - create: {clusterrole: {name: p, owners: [framework/f, {object: node/ghost, missing: true}]}}
  - await: {delivered: resource=clusterroles name=p}
  - sync: subject
  - create: {configmap: {name: c, owners: [framework/f, {object: node/ghost, missing: true}]}}
  - sync: subject
  - expect: {configmap: c, for: 2s}
  - delete: {framework: f}
  - expect: {configmap: c, gone: true}
  - expect: {clusterrole: p, for: 2s}
