about: |
  A node is filled by a pod that another scheduler placed.
  A scheduler that watches only its own pods sees an empty node, and overfills it.
source: https://github.com/kubernetes/kubernetes/issues/63002
symptom: no-overcommit
role: scheduler
given:
  - node: {name: a}
  - node: {name: b, cpu: 850m} # too small, but a queue's share of the cluster now covers both pods
  - pod: {name: theirs, cpu: 900m, node: a, with: {spec: {schedulerName: kubetape-nobody}}}
steps:
  - create: {pod: {name: p, cpu: 900m}}
  - expect: {pod: p, bound: true, never: 5s}
  - delete: {pod: theirs}
  - expect: {pod: p, bound: a, within: 45s}
