about: |
  One kind is advertised but cannot be listed, as when its conversion webhook is down.
  Objects of every other kind must still be collected.
source: https://github.com/kubernetes/kubernetes/issues/127105
role: gc
tags: [slow]
ready: watching
given:
  - crd: {name: widgets.example.com, kind: Widget}
  - configmap: {name: owner}
  - secret: {name: d, owners: [configmap/owner]}
faults:
  - status code=500 resource=widgets verb=list
steps:
  - delete: {configmap: owner}
  - expect: {secret: d, gone: true, within: 45s}
