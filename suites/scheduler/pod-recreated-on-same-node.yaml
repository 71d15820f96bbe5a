about: |
  A pod is replaced by one of the same name on the same node, unseen by the scheduler.
  When the new pod goes, the node is empty. A cache that took the replacement for an update still
  counts the old pod.
source: https://github.com/kubernetes/kubernetes/issues/85726
role: scheduler
given:
  - node: {name: a}
  - pod: {name: p, node: a}
steps:
  - fault: gap resource=pods
  - fault: recreate-pod name=p node=a
  - end: gap
  - sync: pods
  - delete: {pod: p}
  - create: {pod: {name: probe}}
  - expect: {pod: probe, bound: a, within: 45s}
