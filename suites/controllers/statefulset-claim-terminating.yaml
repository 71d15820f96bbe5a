about: |
  A StatefulSet's pod is deleted while its claim is being deleted, and a finalizer holds the claim.
  A pod that is made now can never start. Once the claim has gone, there must be a new pod and a new
  claim.
source: https://github.com/kubernetes/kubernetes/pull/93457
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
  - patch: {persistentvolumeclaim: data-web-0, finalizers: [example.com/held]}
  - delete: {persistentvolumeclaim: data-web-0}
  - wait: 1s # for the controller to see that
  - delete: {pod: web-0}
  - wait: 2s
  - patch: {persistentvolumeclaim: data-web-0, finalizers: []}
  - expect: {persistentvolumeclaim: data-web-0, within: 45s}
  - expect: {pod: web-0, within: 45s}
