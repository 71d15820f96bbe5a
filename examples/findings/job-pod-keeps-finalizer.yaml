about: |
  A Job is replaced unseen, and the controller makes a pod for the old one. That pod must go.
role: controller
controllers: job
simulate: [gc]
steps:
  - create: &work
      job:
        name: work
        with:
          spec:
            completions: 2
            template:
              spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}
  - sync: subject
  - fault: gap resource=jobs
  - delete: {job: work}
  - sync: subject
  - create: *work
  - sync: subject
  - heal: subject
