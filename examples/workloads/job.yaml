about: A Job is replaced, and then runs two pods to completion.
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
  - delete: {job: work}
  - create: *work
  - patch: {pods: "*", matches: {status: {phase: Pending}}, with: {status: {phase: Succeeded}}}
  - patch: {pods: "*", matches: {status: {phase: Pending}}, with: {status: {phase: Succeeded}}}
  - delete: {job: work}
