about: |
  One zone has a web pod, and the other has none and is full.
  A second in the first zone would make the skew 2, so it must wait for room in the other.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/topology-spread-constraints/
role: scheduler
needs: {check: respects-topology-spread, release: "1.18"}
given:
  - node: {name: a, cpu: 4, labels: {zone: east}}
  - node: {name: b, labels: {zone: west}}
  - pod: {name: first, node: a, labels: {app: web}}
  - pod: {name: filler, node: b}
steps:
  - create:
      pod:
        name: p
        labels: {app: web}
        with:
          spec:
            topologySpreadConstraints:
              - maxSkew: 1
                topologyKey: zone
                whenUnsatisfiable: DoNotSchedule
                labelSelector: {matchLabels: {app: web}}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: c, labels: {zone: west}}}
  - expect: {pod: p, bound: c, within: 45s}
