about: |
  An owner is deleted with the orphan policy, and its dependent is a custom resource.
  Those take no strategic merge patch. A collector that knows no other way to remove a reference leaves
  the owner waiting for good.
source: https://github.com/kubernetes/kubernetes/issues/56348
symptom: [expect, no-retry-loop]
role: gc
given:
  - crd: {name: widgets.example.com, kind: Widget}
  - configmap: {name: owner}
  - widget: {name: d, owners: [configmap/owner]}
steps:
  - delete: {configmap: owner, propagation: Orphan}
  - expect: {configmap: owner, gone: true, within: 45s}
  - expect: {widget: d, matches: {metadata: {ownerReferences: []}}, for: 3s}
