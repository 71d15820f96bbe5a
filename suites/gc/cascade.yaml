about: |
  Background, foreground and orphan deletion, each over three levels, with no fault.
  It keeps a collector that does nothing from passing the suite.
source: https://kubernetes.io/docs/concepts/architecture/garbage-collection/
role: gc
given:
  - configmap: {name: background}
  - secret: {name: background-child, owners: [configmap/background]}
  - configmap: {name: background-leaf, owners: [secret/background-child]}
  - configmap: {name: foreground}
  - secret: {name: foreground-child, owners: [{object: configmap/foreground, block: true}]}
  - configmap:
      name: foreground-leaf
      owners: [{object: secret/foreground-child, block: true}]
      finalizers: [example.com/held]
  - configmap: {name: orphan}
  - secret: {name: orphan-child, owners: [configmap/orphan]}
  - configmap: {name: orphan-leaf, owners: [secret/orphan-child]}
steps:
  - delete: {configmap: background}
  - expect: {configmap: background-leaf, gone: true}
  - expect: {secret: background-child, gone: true}

  # The owners must wait for the leaf, which a finalizer holds.
  - delete: {configmap: foreground, propagation: Foreground}
  - expect: {configmap: foreground-leaf, matches: {metadata: {deletionGracePeriodSeconds: 0}}}
  - expect: {configmap: foreground, for: 1s}
  - patch: {configmap: foreground-leaf, with: {metadata: {finalizers: null}}}
  - expect: {configmap: foreground, gone: true}
  - expect: {secret: foreground-child, gone: true}

  - delete: {configmap: orphan, propagation: Orphan}
  - expect: {configmap: orphan, gone: true}
  - expect: {secret: orphan-child, matches: {metadata: {ownerReferences: []}}, for: 1s}
  - expect: {configmap: orphan-leaf, for: 1s}
