about: |
  A running pod is deleted, unseen by the scheduler.
  Only its absence from the next list says so. The scheduler must give its room back.
source: https://github.com/kubernetes/kubernetes/issues/69926
role: scheduler
given:
  - node: {name: a}
  - pod: {name: p, node: a}
steps:
  - fault: gap resource=pods
  - delete: {pod: p}
  - end: gap
  - sync: pods
  - create: {pod: {name: probe}}
  - expect: {pod: probe, bound: a, within: 45s}
