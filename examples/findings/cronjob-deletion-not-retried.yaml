about: |
  The deletion of a finished Job is refused once. The CronJob must still come down to its history limit.
source: https://github.com/kubernetes/kubernetes/pull/80964
role: controller
controllers: cronjob
simulate: [gc]
steps:
  - sync: subject
  - create: {cronjob: {name: yearly, with: {spec: {schedule: "0 0 1 1 *", concurrencyPolicy: Forbid, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}}}}}}}}
  - sync: subject
  - amend: {cronjob: yearly, with: {status: {lastScheduleTime: "2020-06-01T00:00:00Z"}}}
  - sync: subject
  - amend: {jobs: "*", with: {status: {succeeded: 1, conditions: [{type: Complete, status: "True"}]}}}
  - sync: subject
  - fault: status verb=delete resource=jobs nth=1 code=500
  - patch: {cronjob: yearly, with: {spec: {successfulJobsHistoryLimit: 0}}}
  - sync: subject
  - heal: subject
