about: A DaemonSet follows nodes that come, go and are tainted, and is replaced.
role: controller
controllers: daemonset
simulate: [gc]
given:
  - node: {name: a}
steps:
  - create: &agent
      daemonset:
        name: agent
        with:
          spec:
            selector: {matchLabels: {app: agent}}
            template:
              metadata: {labels: {app: agent}}
              spec: {containers: [{name: main, image: "pause:1"}]}
  - delete: {daemonset: agent}
  - create: *agent
  - create: {node: {name: b}}
  - patch: {node: a, with: {spec: {taints: [{key: leave, effect: NoExecute}]}}}
  - delete: {pods: "*"}
  - delete: {node: b}
