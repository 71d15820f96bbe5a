about: |
  A ReplicaSet's new pod is deleted before the controller has seen it, and the next list has no trace.
  The controller waits for an event that will never come. It may wait five minutes, but must then make
  another pod.
source: https://github.com/kubernetes/kubernetes/issues/129795
role: controller
tags: [slow, advisory]
controllers: replicaset
steps:
  - fault: gap resource=pods
  - create:
      replicaset:
        name: web
        with:
          spec:
            replicas: 1
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: main, image: pause}]}
  - await: {pods: "*"}
  - delete: {pods: "*"}
  - end: gap
  - expect: {pods: "*", owner: replicaset/web, within: 6m}
