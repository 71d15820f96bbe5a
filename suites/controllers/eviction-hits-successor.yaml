about: |
  A pod is made again on a healthy node while its eviction from a tainted one is on its way.
  The deletion must name the UID that it was decided on, so that the new pod stays.
source: https://github.com/kubernetes/kubernetes/issues/29522
symptom: [expect, successors-survive]
role: controller
tags: [advisory]
controllers: {"1.9": node, "1.10": nodelifecycle, "1.29": "nodelifecycle,taint-eviction-controller"}
given:
  - node: {name: a}
  - node: {name: b}
  - pod: {name: p, node: a}
steps:
  - fault: pause verb=delete resource=pods
  - patch: {node: a, with: {spec: {taints: [{key: example.com/leave, effect: NoExecute}]}}}
  - await: {request: verb=delete resource=pods name=p}
  - delete: {pod: p}
  - create: {pod: {name: p, node: b}}
  - end: pause
  - expect: {pod: p, matches: {metadata: {deletionTimestamp: null}}, for: 3s}
