about: |
  Every pod of a DaemonSet is refused, as by a quota.
  Its status must still say that a pod is wanted. With all its numbers at 0, it looks rolled out.
source: https://github.com/kubernetes/kubernetes/issues/100683
role: controller
controllers: daemonset
given:
  - node: {name: a}
steps:
  - fault: status code=403 reason=Forbidden verb=create resource=pods
  - create:
      daemonset:
        name: agent
        with:
          spec:
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: main, image: pause}]}
  - expect: {daemonset: agent, matches: {status: {desiredNumberScheduled: 1}}, within: 45s}
