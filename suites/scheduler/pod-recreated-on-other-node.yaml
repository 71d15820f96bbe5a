about: |
  A pod is replaced by one of the same name on another node, unseen by the scheduler.
  After the gap, a new list makes that look like one pod that has moved. The scheduler must tell the
  two apart by UID. One that does not concludes that its cache is corrupt, and exits.
source: https://github.com/kubernetes/kubernetes/issues/141255
symptom: alive
role: scheduler
given:
  - node: {name: a}
  - node: {name: b}
  - pod: {name: p, node: a}
steps:
  - fault: gap resource=pods
  - delete: {pod: p}
  - create: {pod: {name: p, node: b}}
  - end: gap
  - sync: pods
  - sync: pods
