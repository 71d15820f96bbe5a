about: |
  The pod watch lags for longer than the controller waits to see a pod that it has made.
  The pod is there all the same, and the ReplicaSet must not get a second.
source: https://github.com/kubernetes/kubernetes/issues/129795
role: controller
tags: [slow, advisory]
controllers: replicaset
invariants:
  - size(pods) <= 1
steps:
  - fault: hold resource=pods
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
  - wait: 305s
  - patch: {replicaset: web, annotations: {example.com/changed: "yes"}}
  - wait: 5s
