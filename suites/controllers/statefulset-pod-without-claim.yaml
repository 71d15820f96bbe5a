about: |
  A StatefulSet's pod and its claim are deleted, and the claim's deletion is seen late.
  The new pod is made while the old claim still seems to be there. It must get a claim all the same.
source: https://github.com/kubernetes/kubernetes/issues/74374
role: controller
controllers: statefulset
steps:
  - create:
      statefulset:
        name: web
        with:
          spec:
            serviceName: web
            volumeClaimTemplates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
            selector: {matchLabels: {app: web}}
            template:
              metadata: {labels: {app: web}}
              spec: {containers: [{name: main, image: pause}]}
  - await: {pod: web-0}
  - wait: 1s # for the controller to take in its own writes
  - fault: hold resource=persistentvolumeclaims
  - patch: {persistentvolumeclaim: data-web-0, finalizers: []}
  - delete: {persistentvolumeclaim: data-web-0}
  - delete: {pod: web-0}
  - wait: 2s
  - end: hold
  - await: {pod: web-0, within: 45s}
  - wait: 1s
  - patch: # as a scheduler would
      pod: web-0
      with: {status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}}
  - expect: {persistentvolumeclaim: data-web-0, within: 45s}
