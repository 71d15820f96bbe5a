about: |
  The pod watch lags for over a minute just as a pod is bound.
  The scheduler was told that its bind succeeded. One that forgets a bound pod unless the watch
  confirms it in time gives the same room to a second pod.
source: https://github.com/kubernetes/kubernetes/issues/106361
symptom: [expect, no-overcommit]
role: scheduler
tags: [slow]
given:
  - node: {name: a, cpu: 1m}
steps:
  - create: {pod: {name: p, count: 2}}
  - sync: pods
  - fault: pause resource=pods/binding
  - patch: {node: a, with: {status: {capacity: {cpu: 1}, allocatable: {cpu: 1}}}}
  - await: {fired: pause}
  - fault: hold resource=pods
  - end: pause
  - await: {pods: "*", bound: true, count: 1}
  - expect: {pods: "*", bound: true, count: 2, never: 70s}
