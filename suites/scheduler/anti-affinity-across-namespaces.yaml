about: |
  A pod keeps away from the pods of other tenants, in whichever namespace a selector takes.
  It may share a zone with its own tenant, which `mismatchLabelKeys` leaves out.
source: https://kubernetes.io/docs/concepts/scheduling-eviction/assign-pod-node/
role: scheduler
needs: {check: respects-anti-affinity, release: "1.31"}
given:
  - node: {name: a, cpu: 4, labels: {zone: east}}
  - node: {name: b, labels: {zone: west}}
  - namespace: {name: shop, labels: {shared: "yes"}}
  - pod: {name: theirs, namespace: shop, node: a, labels: {tenant: red}}
  - pod: {name: ours, namespace: shop, node: b, labels: {tenant: blue}}
steps:
  - create:
      pod:
        name: p
        labels: {tenant: blue}
        with:
          spec:
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - topologyKey: zone
                    labelSelector: {}
                    mismatchLabelKeys: [tenant]
                    namespaceSelector: {matchLabels: {shared: "yes"}}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: c, labels: {zone: west}}}
  - expect: {pod: p, bound: c, within: 45s}
