about: |
  Someone else binds a pod while the scheduler's own bind is on its way.
  The scheduler has assumed the pod onto node a, and now learns that it runs on b. It must move
  the pod's weight from a to b. Early releases kept the assumed node, and exited at the next update.
source: https://github.com/kubernetes/kubernetes/issues/50916
symptom: [expect, alive]
role: scheduler
given:
  - node: {name: a}
steps:
  - fault: pause resource=pods/binding name=p
  - create: {pod: {name: p}}
  - await: {fired: pause}
  - create: {node: {name: b}} # only now, so that the scheduler's choice is sure to be a
  - bind: {pod: p, node: b}
  - patch: {pod: p, labels: {updated: "yes"}}
  - sync: pods
  - end: pause
  - await: {request: resource=pods/binding name=p, code: 409}
  - create: {pod: {name: first-probe}}
  - expect: {pod: first-probe, bound: a, within: 45s}
  - delete: {pod: p}
  - create: {pod: {name: second-probe}}
  - expect: {pod: second-probe, bound: b, within: 45s}
