about: |
  A running Job's deadline is raised.
  The controller wakes at the old one, and finds time left. It must wake again at the new one.
source: https://github.com/kubernetes/kubernetes/pull/90728
role: controller
controllers: job
steps:
  - create:
      job:
        name: work
        with:
          spec:
            activeDeadlineSeconds: 10
            template:
              spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}
  - await: {job: work, matches: {status: {active: 1}}}
  - patch: {job: work, with: {spec: {activeDeadlineSeconds: 20}}}
  - expect: {request: verb=delete resource=pods, within: 60s}
