about: |
  A quota is made for two waiting Jobs, and Kueue's first patch of a Workload's status is refused.
  The Job that still waits must not go on being called inadmissible.
source: https://github.com/kubernetes-sigs/kueue/issues/6789
role: controller
simulate: [gc]
given:
  - resourceflavor: {name: plain}
  - localqueue: {name: main, with: {spec: {clusterQueue: main}}}
steps:
  - sync: subject
  - create: {job: {name: first, labels: {kueue.x-k8s.io/queue-name: main}, with: {spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]}}}}}}
  - wait: 1500ms
  - sync: subject
  - create: {job: {name: second, labels: {kueue.x-k8s.io/queue-name: main}, with: {spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: main, image: pause, resources: {requests: {cpu: 1}}}]}}}}}}
  - sync: subject
  - fault: status verb=patch resource=workloads/status nth=1 code=500
  - create: {clusterqueue: {name: main, with: {spec: {namespaceSelector: {}, resourceGroups: [{coveredResources: [cpu], flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 1}]}]}]}}}}
  - sync: subject
  - heal: subject
