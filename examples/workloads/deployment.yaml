about: A Deployment rolls out a new image, is scaled, and goes back to the old one.
role: controller
controllers: deployment,replicaset
simulate: [gc, kubelet]
given:
  - node: {name: a}
steps:
  - create:
      deployment:
        name: web
        with:
          spec:
            replicas: 1
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {nodeName: a, containers: [{name: main, image: "pause:1"}]}
  - patch: {deployment: web, with: {spec: {template: {spec: {containers: [{name: main, image: "pause:2"}]}}}}}
  - patch: {deployment: web, with: {spec: {replicas: 2}}}
  - patch: {deployment: web, with: {spec: {template: {spec: {containers: [{name: main, image: "pause:1"}]}}}}}
  - delete: {deployment: web}
