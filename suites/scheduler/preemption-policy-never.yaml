about: |
  An urgent pod has the preemptionPolicy Never, and a lesser pod takes the only node.
  The urgent one must wait until the other has gone by itself.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/pod-priority-preemption/
role: scheduler
needs: {check: respects-preemption-policy, release: "1.19"}
given:
  - node: {name: a}
  - pod: {name: lesser, node: a}
steps:
  - create: {pod: {name: p, priority: 1000, with: {spec: {preemptionPolicy: Never}}}}
  - expect: {pod: lesser, matches: {metadata: {deletionTimestamp: null}}, for: 5s}
  - delete: {pod: lesser}
  - expect: {pod: p, bound: a, within: 45s}
