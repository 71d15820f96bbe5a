about: |
  A pod has an affinity to pods like itself, and there is none yet.
  It must be bound all the same, or no such group could ever start.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/
role: scheduler
needs: {check: respects-pod-affinity}
given:
  - node: {name: a, cpu: 4, labels: {zone: east}}
steps:
  - create:
      pod:
        name: p
        labels: {app: web}
        with:
          spec:
            affinity:
              podAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - topologyKey: zone
                    labelSelector: {matchLabels: {app: web}}
  - expect: {pod: p, bound: a, within: 45s}
