about: A node is tainted, and its pod is made again on another.
role: controller
controllers: {"1.9": nodelifecycle, "1.29": taint-eviction-controller}
given:
  - node: {name: a}
  - node: {name: b}
  - pod: {name: p, node: a}
steps:
  - patch: {node: a, with: {spec: {taints: [{key: leave, effect: NoExecute}]}}}
  - delete: {pods: "*"}
  - create: {pod: {name: p, node: b}}
