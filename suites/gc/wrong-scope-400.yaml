about: |
  A cluster-scoped object names a namespaced owner, and the server answers 400 to the wrong question.
  A collector that hears of the dependent first files the owner under no namespace. It asks there
  for ever, and never removes the owner's finalizer.
source: https://github.com/microsoft/pai/issues/4117
symptom: [expect, no-retry-loop]
role: gc
given:
  - crd: {name: frameworks.example.com, kind: Framework}
faults:
  - scope-error code=400
steps:
  - fault: hold resource=frameworks
  - create: {framework: {name: f}}
  - create: {clusterrole: {name: p, owners: [framework/f]}}
  - await: {delivered: resource=clusterroles name=p}
  - sync: subject
  - end: hold
  - sync: subject
  - delete: {framework: f, propagation: Foreground}
  - expect: {framework: f, gone: true, within: 45s}
  - expect: {clusterrole: p, for: 4s}
