about: |
  A namespaced object has a cluster-scoped owner, of which the collector has not heard yet.
  A collector that asks for the owner in the dependent's namespace finds none, and deletes the dependent.
source: https://github.com/kubernetes/kubernetes/issues/54940
symptom: [expect, owned-objects-survive]
role: gc
given:
  - crd: {name: issuers.example.com, kind: Issuer, scope: Cluster}
steps:
  - fault: hold resource=issuers
  - create: {issuer: {name: owner}}
  - create: {secret: {name: d, owners: [issuer/owner]}}
  - expect: {secret: d, for: 3s}
  - end: hold
  - delete: {issuer: owner}
  - expect: {secret: d, gone: true, within: 45s}
