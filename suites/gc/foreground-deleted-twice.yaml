about: |
  An object that a finalizer holds is deleted in the foreground, and later once more.
  The second deletion puts the collector's finalizer back. A collector that acts only when a deletion
  begins never takes it off again.
source: https://github.com/kubernetes/kubernetes/issues/77081
role: gc
given:
  - configmap: {name: held, finalizers: [example.com/held]}
steps:
  - delete: {configmap: held, propagation: Foreground}
  - await: &freed {configmap: held, matches: {metadata: {finalizers: [foregroundDeletion]}}, count: 0, within: 45s}
  - delete: {configmap: held, propagation: Foreground}
  - await: {configmap: held, matches: {metadata: {finalizers: [foregroundDeletion]}}}
  - expect: *freed
