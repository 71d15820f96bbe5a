about: Two Jobs wait for a quota that holds one. The first is admitted and deleted, and the second follows.
role: controller
simulate: [gc]
given:
  - resourceflavor: {name: plain}
  - localqueue: {name: main, with: {spec: {clusterQueue: main}}}
steps:
  - create:
      job:
        name: first
        labels: &queue {kueue.x-k8s.io/queue-name: main}
        with: &work
          spec:
            suspend: true
            template:
              spec: {restartPolicy: Never, containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]}
  - create: {job: {name: second, labels: *queue, with: *work}}
  - create:
      clusterqueue:
        name: main
        with:
          spec:
            namespaceSelector: {}
            resourceGroups:
              - coveredResources: [cpu]
                flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 1}]}]
  - delete: {job: first}
