about: |
  A pod has a scheduling gate.
  The scheduler must not try to bind it until the gate is removed.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/pod-scheduling-readiness/
role: scheduler
needs: {check: respects-gates, release: "1.27"}
given:
  - node: {name: a}
steps:
  - create: {pod: {name: p, with: {spec: {schedulingGates: [{name: example.com/quota}]}}}}
  - expect: {pod: p, bound: true, never: 5s}
  - patch: {pod: p, with: {spec: {schedulingGates: []}}}
  - expect: {pod: p, bound: a, within: 45s}
