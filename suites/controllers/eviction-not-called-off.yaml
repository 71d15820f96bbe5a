about: |
  The taint that started a pod's countdown goes, and one that it tolerates for good stays.
  The countdown must be called off.
source: https://github.com/kubernetes/kubernetes/issues/90794
role: controller
controllers: {"1.9": node, "1.10": nodelifecycle, "1.29": "nodelifecycle,taint-eviction-controller"}
given:
  - node: {name: a, with: {spec: {taints: [&lasting {key: example.com/team, effect: NoExecute}]}}}
  - pod:
      name: p
      node: a
      with:
        spec:
          tolerations:
            - {key: example.com/team, operator: Exists}
            - {key: example.com/brief, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
steps:
  - patch: {node: a, with: {spec: {taints: [*lasting, {key: example.com/brief, effect: NoExecute}]}}}
  - wait: 3s
  - patch: {node: a, with: {spec: {taints: [*lasting]}}}
  - expect: {request: verb=delete resource=pods, never: 12s}
  # A controller that evicts nothing does not pass.
  - patch: {node: a, with: {spec: {taints: [{key: example.com/leave, effect: NoExecute}]}}}
  - await: {request: verb=delete resource=pods name=p}
