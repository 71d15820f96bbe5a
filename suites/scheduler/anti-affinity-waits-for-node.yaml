about: |
  A pod shuns the only node's pod. A new node would do, but is tainted at first.
  The pod must be tried again when the taint goes, although it was refused for its anti-affinity. A
  scheduler that only tries again after minutes is slow and not wrong, which is why this is advisory.
source: https://github.com/kubernetes/kubernetes/pull/122292
role: scheduler
tags: [advisory]
poke: never
ready: watching # a canary's node is tainted, which would give the pod a second reason to wait
needs: {check: respects-anti-affinity}
given:
  - node: {name: a, cpu: 4}
  - pod: {name: first, node: a, labels: {app: db}}
steps:
  - create:
      pod:
        name: p
        with:
          spec:
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}
  - wait: 5s
  - create: {node: {name: b, with: {spec: {taints: [{key: example.com/starting, effect: NoSchedule}]}}}}
  - wait: 5s
  - patch: {node: b, with: {spec: {taints: []}}}
  - expect: {pod: p, bound: b, within: 45s}
