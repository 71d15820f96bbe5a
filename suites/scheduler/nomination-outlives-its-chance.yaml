about: |
  A pod preempts another, and a more urgent one takes part of the room while the victim is leaving.
  The first can no longer fit there. What was kept for it must be given up, or a small pod waits beside
  free room. A scheduler that does not preempt keeps nothing, and passes.
source: https://github.com/kubernetes/kubernetes/issues/106780
role: scheduler
given:
  - node: {name: a, cpu: 8}
  - pod: {name: victim, cpu: 4, node: a, finalizers: [example.com/slow-to-stop]}
steps:
  - create: {pod: {name: large, cpu: 6, priority: 100}}
  - wait: 5s
  - create: {pod: {name: urgent, cpu: 3, priority: 1000}}
  - await: {pod: urgent, bound: a, within: 45s}
  - delete: {pod: victim}
  - patch: {pod: victim, finalizers: []}
  - create: {pod: {name: small}}
  - expect: {pod: small, bound: a, within: 45s}
