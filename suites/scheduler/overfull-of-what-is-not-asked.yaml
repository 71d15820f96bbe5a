about: |
  A node's pods ask for more cpu than it has, as after its allocatable cpu has shrunk.
  A pod that asks only for memory takes none of that, and fits. Older kubelets refuse such a pod too,
  which is why this is advisory.
source: https://github.com/kubernetes/kubernetes/pull/116408
role: scheduler
tags: [advisory]
given:
  - node: {name: a}
  - pod: {name: first, cpu: 2, node: a}
steps:
  - create: {pod: {name: p, cpu: 0, memory: 1Gi}}
  - expect: {pod: p, bound: a, within: 45s}
