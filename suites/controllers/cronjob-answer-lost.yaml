about: |
  A CronJob's Job is created, and the answer is lost.
  The next try finds that the Job exists. It must be listed as active, or the CronJob's concurrency
  policy does not apply to it.
source: https://github.com/kubernetes/kubernetes/pull/136920
role: controller
tags: [slow, advisory]
controllers: cronjob
needs: {release: "1.21"} # the controller before that adopted no Job
invariants:
  - {rule: size(jobs) <= 1, message: the CronJob forbids a second Job while the first runs}
steps:
  - fault: status code=500 verb=create resource=jobs commit=yes count=1
  - create:
      cronjob:
        name: report
        with:
          spec:
            schedule: "* * * * *"
            concurrencyPolicy: Forbid
            jobTemplate:
              spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}}}
  - await: {job: "*", within: 90s}
  - expect: {cronjob: report, matches: {status: {active: [{kind: Job}]}}, within: 45s}
