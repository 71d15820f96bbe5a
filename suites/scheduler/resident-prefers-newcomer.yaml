about: |
  A running pod would like a new one in its zone, which has a second node with no such pod.
  Scoring adds to every node of the zone. A scheduler that keeps scores only for nodes that have pods
  with affinities crashes.
source: https://github.com/kubernetes/kubernetes/issues/82796
symptom: alive
role: scheduler
given:
  - node: {name: a, cpu: 4, labels: {zone: east}}
  - node: {name: b, cpu: 4, labels: {zone: east}}
steps:
  - sync: subject
  - create:
      pod:
        name: cache
        node: a
        with:
          spec:
            affinity:
              podAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 1
                    podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: web}}}
  - sync: subject
  - create: {pod: {name: p, labels: {app: web}}}
  - expect: {pod: p, bound: true, within: 45s}
  - wait: 2s # a bind may get out before the crash
