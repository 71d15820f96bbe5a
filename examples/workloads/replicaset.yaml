about: A ReplicaSet grows, loses a pod, shrinks, and is replaced.
role: controller
controllers: replicaset
simulate: [gc]
steps:
  - create: &web
      replicaset:
        name: web
        with:
          spec:
            replicas: 1
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: main, image: pause}]}
  - delete: {replicaset: web}
  - create: *web
  - patch: {replicaset: web, with: {spec: {replicas: 2}}}
  - delete: {pods: "*"}
  - patch: {replicaset: web, with: {spec: {replicas: 1}}}
