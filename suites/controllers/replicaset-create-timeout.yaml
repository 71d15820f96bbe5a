about: |
  The creation of a ReplicaSet's pod times out, and does not take effect.
  A controller that takes a timeout for a success waits for a pod that will never come.
source: https://github.com/kubernetes/kubernetes/issues/67662
role: controller
controllers: replicaset
steps:
  - fault: status code=504 reason=Timeout verb=create resource=pods count=1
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
  - expect: {pods: "*", owner: replicaset/web, within: 45s}
