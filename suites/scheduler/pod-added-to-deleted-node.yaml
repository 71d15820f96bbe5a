about: |
  Pods come and go on a node that has been deleted.
  Pods and nodes arrive on separate streams, so this order is always possible. A cache that keeps
  half an entry for the node crashes on it.
source: https://github.com/kubernetes/kubernetes/issues/97609
symptom: alive
role: scheduler
given:
  - node: {name: a}
  - pod: {name: p, node: a}
steps:
  - delete: {node: a}
  - sync: nodes
  - create: {pod: {name: q, node: a}}
  - delete: {pod: p}
  - sync: pods
  - sync: pods
