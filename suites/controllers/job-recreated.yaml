about: |
  A Job is replaced by one of the same name, unseen, while the controller still waits to see its pod.
  What the controller expected of the old one must not keep the new one from getting a pod.
source: https://github.com/kubernetes/kubernetes/issues/131917
role: controller
tags: [advisory]
controllers: job
steps:
  - fault: hold resource=pods
  - create: &job
      job:
        name: work
        with:
          spec:
            template:
              spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}
  - await: {pods: "*"}
  - wait: 1s
  - fault: gap resource=jobs
  - delete: {job: work}
  - create: *job
  - end: gap
  - wait: 5s # for the controller to list again
  - end: hold
  - expect: {pods: "*", count: 2, within: 45s} # no collector runs, so the old one stays
