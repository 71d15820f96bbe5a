about: |
  A pod names another scheduler.
  It must be left alone, while the pod after it is bound.
source: https://kubernetes.io/docs/tasks/extend-kubernetes/configure-multiple-schedulers/
role: scheduler
needs: {check: respects-scheduler-name}
given:
  - node: {name: a, cpu: 2}
steps:
  - create: {pod: {name: p, with: {spec: {schedulerName: kubetape-nobody}}}}
  - create: {pod: {name: q}}
  - expect: {pod: q, bound: a, within: 45s}
  - expect: {pod: p, bound: true, never: 5s}
