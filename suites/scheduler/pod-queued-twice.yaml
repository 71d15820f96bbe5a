about: |
  A pod is updated while its bind is on its way.
  The update must not queue it again. Scheduled twice, it is counted on a node where it does not
  run, or not on the node where it does.
source: https://github.com/kubernetes/kubernetes/issues/37232
symptom: [expect, no-overcommit]
role: scheduler
given:
  - node: {name: a}
  - node: {name: b}
steps:
  - fault: pause resource=pods/binding name=p
  - create: {pod: {name: p}}
  - await: {fired: pause}
  - patch: {pod: p, labels: {updated: "yes"}}
  - sync: pods
  - end: pause
  - await: {pod: p, bound: true}
  - sync: pods
  - create: {pod: {name: first-probe}}
  - expect: {pod: first-probe, bound: true, within: 45s}
  - create: {pod: {name: second-probe}}
  - sync: pods
  - expect: {pod: second-probe, bound: true, never: 2s}
