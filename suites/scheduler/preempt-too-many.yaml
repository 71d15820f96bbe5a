about: |
  An urgent pod needs the room of one of three lesser pods.
  A scheduler need not preempt. If it does, two of the three must stay.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/pod-priority-preemption/
role: scheduler
given:
  - node: {name: a, cpu: 3}
  - pod: {name: lesser, count: 3, node: a, labels: {rank: low}, with: {spec: {terminationGracePeriodSeconds: 0}}}
steps:
  - create: {pod: {name: p, priority: 1000}}
  - expect: {pods: "*", labels: rank=low, count: 2, for: 5s}
