about: |
  Scaling the old ReplicaSet down is refused. The rollout must not stand still until its progress deadline.
role: controller
controllers: deployment,replicaset
simulate: [gc, kubelet]
given:
  - node: {name: a}
steps:
  - sync: subject
  - create: {deployment: {name: web, with: {spec: {replicas: 1, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {nodeName: a, containers: [{name: main, image: "pause:1"}]}}}}}}
  - sync: subject
  - fault: status verb=update resource=replicasets code=500
  - patch: {deployment: web, with: {spec: {template: {spec: {containers: [{name: main, image: "pause:2"}]}}}}}
  - sync: subject
  - heal: subject
