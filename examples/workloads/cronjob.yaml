about: A CronJob has missed its yearly run, starts it late, and hears of its end.
role: controller
controllers: cronjob
simulate: [gc]
steps:
  - create:
      cronjob:
        name: yearly
        with:
          spec:
            schedule: "0 0 1 1 *"
            concurrencyPolicy: Forbid
            jobTemplate:
              spec:
                template:
                  spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}
  - amend: {cronjob: yearly, with: {status: {lastScheduleTime: "2020-06-01T00:00:00Z"}}}
  - amend: {jobs: "*", with: {status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}}}
  - patch: {cronjob: yearly, with: {spec: {successfulJobsHistoryLimit: 0}}}
