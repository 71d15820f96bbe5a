about: |
  A pod waits for room. A new node brings it, but is tainted at first, as every new node is.
  The node's arrival does not help the pod, and the taint was never what kept it waiting. A scheduler
  that wakes a pod only for the reason it was refused for misses both events. A scheduler that only
  tries again after minutes is slow and not wrong, which is why this is advisory.
source: https://github.com/kubernetes/kubernetes/pull/109442
role: scheduler
tags: [advisory]
poke: never
ready: watching # a canary's node is tainted, which would give the pod a second reason to wait
given:
  - node: {name: a}
  - pod: {name: first, node: a}
steps:
  - create: {pod: {name: p}}
  - wait: 5s
  - create: {node: {name: b, with: {spec: {taints: [{key: example.com/starting, effect: NoSchedule}]}}}}
  - wait: 5s
  - patch: {node: b, with: {spec: {taints: []}}}
  - expect: {pod: p, bound: b, within: 45s}
