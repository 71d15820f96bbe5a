about: |
  An extender keeps failing for the pods of one namespace.
  Those pods must wait their turn like any other. If they return to the head of the queue, no other
  namespace gets a pod scheduled.
source: https://github.com/pingcap/tidb-operator/issues/468
role: scheduler
needs: {extender: true}
given:
  - node: {name: a, cpu: 64}
steps:
  - fault: status code=500 resource=extender/filter namespace=stuck
  - create: {pod: {name: p, namespace: stuck, count: 3}}
  - await: {fired: status, count: 3}
  - create: {pod: {name: other}}
  - expect: {pod: other, bound: a, within: 45s}
