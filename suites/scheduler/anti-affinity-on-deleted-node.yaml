about: |
  A node is deleted, and its pod, which has an anti-affinity, is not.
  That pod is in no zone and on no host any more. A scheduler that insists on finding its node refuses
  every pod that the anti-affinity is about.
source: https://github.com/kubernetes/kubernetes/issues/56057
role: scheduler
given:
  - node: {name: a}
  - node: {name: b}
  - pod:
      name: first
      node: a
      labels: {app: db}
      with: &apart
        spec:
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}
steps:
  - delete: {node: a}
  - sync: nodes
  - create: {pod: {name: p, labels: {app: db}, with: *apart}}
  - expect: {pod: p, bound: b, within: 45s}
