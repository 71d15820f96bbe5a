about: |
  The controller crashes between creating a CronJob's Job and noting it in the status.
  After the restart it finds that the Job exists. It must list the Job as active.
source: https://github.com/kubernetes/kubernetes/pull/120649
role: controller
tags: [slow, advisory]
controllers: cronjob
needs: {release: "1.21"} # the controller before that adopted no Job
invariants:
  - {rule: size(jobs) <= 1, message: the CronJob forbids a second Job while the first runs}
steps:
  - fault: restart verb=create resource=jobs
  - create:
      cronjob:
        name: report
        with:
          spec:
            schedule: "* * * * *"
            concurrencyPolicy: Forbid
            jobTemplate:
              spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}}}
  - await: {jobs: "*", owner: cronjob/report, within: 90s}
  - expect: {cronjob: report, matches: {status: {active: [{kind: Job}]}}, within: 45s}
