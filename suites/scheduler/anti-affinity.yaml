about: |
  A pod must keep out of the zone of a database, which runs on another node.
  It must wait for a node in another zone.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/
role: scheduler
needs: {check: respects-anti-affinity}
given:
  - node: {name: a, cpu: 4, labels: {zone: east}}
  - node: {name: b, labels: {zone: east}}
  - pod: {name: db, node: b, labels: {app: db}}
steps:
  - create:
      pod:
        name: p
        with:
          spec:
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - topologyKey: zone
                    labelSelector: {matchLabels: {app: db}}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: c, labels: {zone: west}}}
  - expect: {pod: p, bound: c, within: 45s}
