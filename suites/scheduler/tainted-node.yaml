about: |
  The only node has a taint.
  A pod that tolerates another value of that key must wait, and one that tolerates the taint must be bound.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/taint-and-toleration/
role: scheduler
needs: {check: respects-taints}
given:
  - node: {name: a, cpu: 2, with: {spec: {taints: [{key: team, value: red, effect: NoSchedule}]}}}
steps:
  - create: {pod: {name: p, with: {spec: {tolerations: [{key: team, value: blue}]}}}}
  - create: {pod: {name: q, with: {spec: {tolerations: [{key: team, value: red}]}}}}
  - expect: {pod: q, bound: a, within: 45s}
  - expect: {pod: p, bound: true, never: 5s}
