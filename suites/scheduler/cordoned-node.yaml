about: |
  The only node is cordoned.
  A pod must wait until the cordon is lifted.
source: https://kubernetes.io/docs/concepts/architecture/nodes/
role: scheduler
needs: {check: respects-cordon}
given:
  - node: {name: a, with: {spec: {unschedulable: true}}}
steps:
  - create: {pod: {name: p}}
  - expect: {pod: p, bound: true, never: 5s}
  - patch: {node: a, with: {spec: {unschedulable: false}}}
  - expect: {pod: p, bound: a, within: 45s}
