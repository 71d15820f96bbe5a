about: |
  After a gap, the scheduler reaches a server that is behind the version it asks for.
  Servers before 1.17 said so with a cause that has a message and no reason. The scheduler must then
  list without naming a version. One that insists never sees another pod.
source: https://github.com/kubernetes/kubernetes/issues/94315
role: scheduler
given:
  - node: {name: a}
steps:
  - fault: >-
      status code=504 reason=Timeout cause="Too large resource version" resource=pods verb=list
      pinned=yes optional=yes
  - fault: gap resource=pods
  - end: gap
  - create: {pod: {name: p}}
  - expect: {pod: p, bound: a, within: 45s}
