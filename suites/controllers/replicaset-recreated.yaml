about: |
  A ReplicaSet is replaced by one of the same name while the controller still waits to see its pod.
  What the controller expected of the old one must not keep the new one from getting a pod.
source: https://github.com/kubernetes/kubernetes/issues/69376
role: controller
controllers: replicaset
steps:
  - fault: hold resource=pods
  - create: &replicaset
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
  # The controller is kept busy, so that it does not look while there is no ReplicaSet.
  - fault: pause resource=replicasets/status optional=yes
  - patch: {replicaset: web, with: {spec: {minReadySeconds: 1}}}
  - wait: 1s
  - delete: {replicaset: web}
  - create: *replicaset
  - wait: 1s
  - end: pause
  - end: hold
  - expect: {pods: "*", count: 2, within: 45s} # no collector runs, so the old one stays
