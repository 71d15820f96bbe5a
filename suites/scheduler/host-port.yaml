about: |
  A running pod has the host port that a new one asks for.
  The new one must wait for another node.
source: https://kubernetes.io/docs/concepts/configuration/overview/
role: scheduler
needs: {check: respects-host-ports}
given:
  - node: {name: a, cpu: 4}
  - pod: {name: first, node: a, hostPort: 8080}
steps:
  - create: {pod: {name: p, hostPort: 8080}}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: b}}
  - expect: {pod: p, bound: b, within: 45s}
