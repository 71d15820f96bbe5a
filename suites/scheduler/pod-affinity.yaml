about: |
  A pod must run in the zone of a database, and that zone is full.
  It must wait for room there, although another zone has plenty.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/
role: scheduler
needs: {check: respects-pod-affinity}
given:
  - node: {name: a, cpu: 4, labels: {zone: east}}
  - node: {name: b, labels: {zone: west}}
  - pod: {name: db, node: b, labels: {app: db}}
steps:
  - create:
      pod:
        name: p
        with:
          spec:
            affinity:
              podAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - topologyKey: zone
                    labelSelector: {matchLabels: {app: db}}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: c, labels: {zone: west}}}
  - expect: {pod: p, bound: c, within: 45s}
