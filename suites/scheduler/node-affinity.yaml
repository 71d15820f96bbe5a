about: |
  The only node meets half of each term of a pod's node affinity.
  All expressions of a term must hold, and one term is enough.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/
role: scheduler
needs: {check: respects-node-affinity}
given:
  - node: {name: a, labels: {zone: east, cores: "8"}}
steps:
  - create:
      pod:
        name: p
        with:
          spec:
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions:
                        - {key: zone, operator: In, values: [east]}
                        - {key: gpu, operator: Exists}
                    - matchExpressions:
                        - {key: zone, operator: NotIn, values: [east]}
                        - {key: cores, operator: Gt, values: ["4"]}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: b, labels: {zone: west, cores: "8"}}}
  - expect: {pod: p, bound: b, within: 45s}
