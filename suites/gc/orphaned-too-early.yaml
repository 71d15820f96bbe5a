about: |
  An owner is deleted with the orphan policy before the collector has heard of its newest dependent.
  The collector frees the dependents that it knows and lets the owner go. The late one then looks
  abandoned, and is deleted.
source: https://github.com/kubernetes/kubernetes/issues/26120
role: gc
tags: [advisory]
given:
  - configmap: {name: owner}
steps:
  - fault: hold resource=secrets
  - create: {secret: {name: d, owners: [configmap/owner]}}
  - sync: subject
  - delete: {configmap: owner, propagation: Orphan}
  - await: {configmap: owner, gone: true}
  - end: hold
  - sync: subject
  - expect: {secret: d, for: 3s}
