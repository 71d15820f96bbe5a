about: A node is tainted, and its pod is made again on another.
role: controller
controllers: {"1.9": node, "1.10": nodelifecycle, "1.29": "nodelifecycle,taint-eviction-controller"}
simulate: [kubelet]
given:
  - node: {name: a}
  - node: {name: b}
  - pod: {name: p, node: a}
steps:
  - patch: {node: a, with: {spec: {taints: [{key: leave, effect: NoExecute}]}}}
  - delete: {pods: "*"}
  - create: {pod: {name: p, node: b}}
