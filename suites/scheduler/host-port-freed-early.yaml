about: |
  A pod is put on a node whose host port 8080 is taken, and the kubelet rejects it.
  The port is still taken by the first pod. A scheduler that keeps a set of ports, and not a count,
  frees it along with the rejected pod.
source: https://kubernetes.io/docs/concepts/configuration/overview/
role: scheduler
needs: {check: respects-host-ports}
tags: [advisory]
given:
  - node: {name: a, cpu: 4}
  - pod: {name: first, node: a, hostPort: 8080}
steps:
  - create: {pod: {name: rejected, node: a, hostPort: 8080}}
  - patch: {pod: rejected, with: {status: {phase: Failed}}}
  - sync: pods
  - create: {pod: {name: p, hostPort: 8080}}
  - expect: {pod: p, bound: true, never: 5s}
