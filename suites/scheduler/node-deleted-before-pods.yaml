about: |
  A large node is deleted, and its pod is not.
  The pod keeps the node's entry alive in the cache. The node must still stop being a candidate, or
  it attracts every new pod.
source: https://github.com/kubernetes/kubernetes/issues/95124
symptom: [expect, no-bind-to-deleted-node]
role: scheduler
given:
  - node: {name: a, cpu: 64}
  - node: {name: b, cpu: 4}
  - pod: {name: p, node: a}
steps:
  - delete: {node: a}
  - sync: nodes
  - create: {pod: {name: new, count: 3}}
  - expect: {pods: "*", bound: b, count: 3, within: 45s}
