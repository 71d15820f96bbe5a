about: |
  A running pod keeps web pods off its node.
  That binds a new web pod too, although it has no anti-affinity of its own.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/
role: scheduler
needs: {check: respects-anti-affinity}
given:
  - node: {name: a, cpu: 4}
  - pod:
      name: db
      node: a
      with:
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - topologyKey: kubernetes.io/hostname
                  labelSelector: {matchLabels: {app: web}}
steps:
  - create: {pod: {name: p, labels: {app: web}}}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: b}}
  - expect: {pod: p, bound: b, within: 45s}
