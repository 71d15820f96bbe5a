about: |
  A pod is bound, deleted and created again before the scheduler has seen the bind.
  The next list shows a pending pod of the same name. The scheduler still holds the node's room for
  the old one, and nothing will ever confirm or remove it. There is no upstream report of its own;
  the source has the same symptom.
source: https://github.com/kubernetes/kubernetes/issues/37232
role: scheduler
tags: [slow]
deadline: 2m
given:
  - node: {name: a}
steps:
  - fault: pause resource=pods/binding name=p
  - create: {pod: {name: p}}
  - await: {fired: pause}
  - fault: gap resource=pods
  - end: pause
  - await: {pod: p, bound: a}
  - fault: recreate-pod name=p
  - end: gap
  - expect: {pod: p, bound: a, within: 75s}
