about: |
  An extender takes a second to fail for each of fifteen urgent pods.
  By the time the last has failed, the first is due again. A queue ordered by priority alone never
  reaches the pods behind them.
source: https://github.com/pingcap/tidb-operator/issues/468
role: scheduler
tags: [advisory, slow]
needs: {extender: true}
given:
  - node: {name: a, cpu: 64}
steps:
  - fault: latency by=1s resource=extender/filter namespace=urgent
  - fault: status code=500 resource=extender/filter namespace=urgent
  - create: {pod: {name: p, namespace: urgent, count: 15, priority: 1000}}
  - await: {request: resource=extender/filter namespace=urgent, count: 2}
  - create: {pod: {name: humble}}
  - expect: {request: resource=extender/filter name=humble, within: 45s}
