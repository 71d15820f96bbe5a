about: A ConfigMap is deleted while the watch is broken. Its copy must go, and no other.
role: controller
given:
  - namespace: {name: copies}
  - configmap: {name: old, labels: {copy: "yes"}}
  - configmap: {name: settings, labels: {copy: "yes"}, with: {data: {colour: blue}}}
steps:
  - await: {configmap: copies/old}
  - fault: gap resource=configmaps
  - delete: {configmap: old}
  - patch: {configmap: settings, with: {data: {colour: green}}}
  - end: gap
  - expect: {configmap: copies/settings, matches: {data: {colour: green}}}
  - expect: {configmap: copies/old, gone: true, within: 3s}
