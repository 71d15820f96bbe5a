about: |
  A pod has preempted on one node, which is then tainted while its victim is still leaving.
  Waiting for that victim is now pointless, and the pod should preempt on the other node. A scheduler
  need not preempt, which is why this is advisory.
source: https://github.com/kubernetes/kubernetes/issues/92600
role: scheduler
tags: [advisory]
needs: {release: "1.11"}
given:
  - node: {name: a}
  - pod: {name: victim, node: a, finalizers: [example.com/slow-to-stop]}
steps:
  - create: {pod: {name: p, priority: 1000}}
  - await: {request: verb=delete resource=pods name=victim}
  - create: {pod: {name: other, node: b}}
  - sync: pods
  - create: {node: {name: b}}
  - patch: {node: a, with: {spec: {taints: [{key: example.com/broken, effect: NoSchedule}]}}}
  - expect: {request: verb=delete resource=pods name=other, since: start, within: 45s}
