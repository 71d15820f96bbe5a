about: |
  The controller restarts, and its first list comes from a server that is behind.
  That list lacks the pod which it made before. It must not make a second.
source: https://github.com/kubernetes/kubernetes/issues/59848
role: controller
controllers: replicaset
invariants:
  - size(pods) <= 1
steps:
  - wait: 30s # so that there is a past to list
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
  - await: {replicaset: web, matches: {status: {replicas: 1}}}
  - fault: stale-list resource=pods behind=25s optional=yes
  - fault: delay resource=pods by=2s optional=yes
  - restart: subject
  - wait: 5s
