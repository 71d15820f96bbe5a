about: |
  The write that marks a pod as unschedulable fails once.
  An autoscaler adds no node until it sees that mark, so the write must be tried again. A scheduler
  need not mark pods at all, which is why this is advisory.
source: https://github.com/kubernetes/kubernetes/issues/109796
role: scheduler
tags: [advisory]
poke: false
given:
  - node: {name: a}
steps:
  - wait: 1s # the canary's going could make a scheduler try twice
  - fault: status code=500 resource=pods/status name=p count=1
  - create: {pod: {name: p, cpu: 2}}
  - await: {fired: status}
  - expect: {pod: p, unschedulable: true, within: 45s}
