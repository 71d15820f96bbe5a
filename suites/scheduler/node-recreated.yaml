about: |
  A node is deleted and registers again while its pod keeps running.
  The pod still takes its room. A scheduler that dropped the node's pods along with the node sees an
  empty one, and overfills it.
source: https://github.com/kubernetes/kubernetes/pull/93938
symptom: no-overcommit
role: scheduler
given:
  - node: {name: a}
  - node: {name: b, cpu: 850m} # too small, but a queue's share of the cluster now covers both pods
  - pod: {name: p, cpu: 900m, node: a}
steps:
  - fault: recreate-node name=a
  - sync: nodes
  - create: {pod: {name: probe, cpu: 900m}}
  - sync: pods
  - expect: {pod: probe, bound: true, never: 2s}
