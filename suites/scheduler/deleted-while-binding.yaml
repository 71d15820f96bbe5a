about: |
  A pod is deleted while its bind hangs.
  Its room can be given back at once. A scheduler that waits for the bind to end leaves the node
  unused until then.
source: https://github.com/kubernetes/kubernetes/issues/134157
role: scheduler
tags: [advisory]
given:
  - node: {name: a}
steps:
  - fault: pause resource=pods/binding name=p
  - create: {pod: {name: p}}
  - await: {request: resource=pods/binding name=p}
  - delete: {pod: p}
  - create: {pod: {name: probe}}
  - expect: {pod: probe, bound: a, within: 45s}
