about: |
  The only node is taken by a pod that outranks the one which is waiting.
  It must not be evicted.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/pod-priority-preemption/
role: scheduler
needs: {check: respects-priority}
given:
  - node: {name: a}
  - pod: {name: vital, node: a, priority: 1000}
steps:
  - create: {pod: {name: p, priority: 100}}
  - expect: {pod: vital, matches: {metadata: {deletionTimestamp: null}}, for: 5s}
