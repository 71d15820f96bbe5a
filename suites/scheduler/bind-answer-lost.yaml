about: |
  A bind takes effect but is answered 504, while the pod watch lags.
  A timeout does not mean that nothing happened. A scheduler that frees the room without asking gives
  it to a second pod.
source: https://github.com/kubernetes/kubernetes/issues/106361
symptom: [expect, no-overcommit]
role: scheduler
tags: [advisory]
given:
  - node: {name: a, cpu: 1m}
steps:
  - create: {pod: {name: p, count: 2}}
  - sync: pods
  - fault: hold resource=pods
  - fault: status code=504 resource=pods/binding commit=yes count=1
  - patch: {node: a, with: {status: {capacity: {cpu: 1}, allocatable: {cpu: 1}}}}
  - await: {pods: "*", bound: true, count: 1}
  - expect: {pods: "*", bound: true, count: 2, never: 12s}
