about: |
  The answer to the creation of a Job is slow, and the Job finishes meanwhile.
  The CronJob must not lose track of that run, delete its Job, and run it again.
role: controller
controllers: cronjob
simulate: [gc]
steps:
  - sync: subject
  - create: {cronjob: {name: yearly, with: {spec: {schedule: "0 0 1 1 *", concurrencyPolicy: Forbid, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}}}}}}}}
  - sync: subject
  - fault: pause verb=create resource=jobs nth=1 commit=yes
  - amend: {cronjob: yearly, with: {status: {lastScheduleTime: "2020-06-01T00:00:00Z"}}}
  - sync: subject
  - amend: {jobs: "*", with: {status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}}}
  - sync: subject
  - patch: {cronjob: yearly, with: {spec: {successfulJobsHistoryLimit: 0}}}
  - sync: subject
  - heal: subject
