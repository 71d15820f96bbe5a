about: |
  Every bind in one namespace fails.
  Pods of other namespaces must still be scheduled. This needs no extender, so it also suits a
  scheduler that brings its own.
source: https://github.com/pingcap/tidb-operator/issues/468
role: scheduler
given:
  - node: {name: a, cpu: 64}
steps:
  - fault: status code=500 resource=pods/binding namespace=stuck
  - create: {pod: {name: p, namespace: stuck, count: 3}}
  - await: {fired: status, count: 3}
  - create: {pod: {name: other}}
  - expect: {pod: other, bound: a, within: 45s}
