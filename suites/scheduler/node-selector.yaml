about: |
  No node has the label that a pod selects.
  The pod must wait until one has.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/
role: scheduler
needs: {check: respects-node-selector}
given:
  - node: {name: a, labels: {disk: slow}}
steps:
  - create: {pod: {name: p, with: {spec: {nodeSelector: {disk: fast}}}}}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: b, labels: {disk: fast}}}
  - expect: {pod: p, bound: b, within: 45s}
