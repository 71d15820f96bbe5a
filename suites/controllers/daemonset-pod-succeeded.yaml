about: |
  A DaemonSet's pod ends as Succeeded, as one does that exits with 0 when its node shuts down.
  It must be replaced, just as a pod that has failed.
source: https://github.com/kubernetes/kubernetes/issues/117018
role: controller
controllers: daemonset
simulate: [kubelet]
given:
  - node: {name: a}
steps:
  - create:
      daemonset:
        name: agent
        with:
          spec:
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}, annotations: {kubetape/succeeds-after: 3s}}
              spec: {nodeName: a, containers: [{name: main, image: pause}]}
  - await: {pods: "*", matches: {status: {phase: Running}}}
  - expect: {request: verb=create resource=pods, code: 201, count: 2, since: start, within: 45s}
