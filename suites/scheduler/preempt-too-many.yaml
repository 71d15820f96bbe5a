about: |
  An urgent pod needs a node's free room, and that of one of three lesser pods.
  A scheduler need not preempt. If it does, two of the three must stay.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/pod-priority-preemption/
role: scheduler
poke: false
needs: {check: no-needless-eviction}
given:
  - node: {name: a, cpu: 4}
  - pod: {name: lesser, count: 3, node: a}
steps:
  - wait: 1s # the canary's going could make a scheduler try twice
  - create: {pod: {name: p, cpu: 2, priority: 1000}}
  - expect:
      pods: "*"
      bound: a
      matches: {metadata: {deletionTimestamp: null}}
      count: 2
      for: 5s
