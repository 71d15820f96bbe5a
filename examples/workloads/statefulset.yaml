about: A StatefulSet loses a pod together with its claim, grows, and shrinks again.
role: controller
controllers: statefulset
simulate: [gc, kubelet]
given:
  - node: {name: a}
steps:
  - create:
      statefulset:
        name: db
        with:
          spec:
            serviceName: db
            selector: {matchLabels: {app: db}}
            template:
              metadata: {labels: {app: db}}
              spec: {nodeName: a, containers: [{name: main, image: "pause:1"}]}
            volumeClaimTemplates:
              - metadata: {name: data}
                spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - patch: {pvc: data-db-0, finalizers: []}
  - delete: {pvc: data-db-0}
  - delete: {pod: db-0}
  - patch: {statefulset: db, with: {spec: {replicas: 2}}}
  - patch: {statefulset: db, with: {spec: {template: {spec: {containers: [{name: main, image: "pause:2"}]}}}}}
  - patch: {statefulset: db, with: {spec: {replicas: 1}}}
