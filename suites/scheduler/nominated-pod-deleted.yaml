about: |
  Room is kept for a pod whose victim is still leaving, and a small pod waits because of that.
  Then the pod that the room was kept for is deleted. The small one must be tried again. A scheduler
  that does not preempt keeps nothing, and passes. A scheduler that only tries again after minutes is
  slow and not wrong, which is why this is advisory.
source: https://github.com/kubernetes/kubernetes/pull/129058
role: scheduler
tags: [advisory]
poke: never
given:
  - node: {name: a, cpu: 4}
  - pod: {name: victim, cpu: 2, node: a, finalizers: [example.com/slow-to-stop]}
steps:
  - create: {pod: {name: large, cpu: 4, priority: 100}}
  - wait: 5s
  - create: {pod: {name: small}}
  - wait: 5s
  - delete: {pod: large}
  - expect: {pod: small, bound: a, within: 45s}
