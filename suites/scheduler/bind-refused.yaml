about: |
  A bind is refused, and the pod is then deleted.
  The room that the scheduler set aside for it must come free. If it does not, an empty node is
  reported as short of CPU for good.
source: https://github.com/kubernetes/kubernetes/issues/37232
role: scheduler
given:
  - node: {name: a}
steps:
  - fault: status code=500 resource=pods/binding name=p
  - create: {pod: {name: p}}
  - await: {fired: status}
  - sync: pods
  - delete: {pod: p}
  - end: status
  - create: {pod: {name: probe}}
  - expect: {pod: probe, bound: a, within: 45s}
