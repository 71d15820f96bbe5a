about: |
  The controller restarts while a Job with a deadline is running.
  The timer that it set when the Job began is lost. The Job must still be stopped on time.
source: https://github.com/kubernetes/kubernetes/issues/62134
role: controller
controllers: job
steps:
  - create:
      job:
        name: work
        with:
          spec:
            activeDeadlineSeconds: 20
            template:
              spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}
  - await: {job: work, matches: {status: {active: 1}}}
  - restart: subject
  - expect: {request: verb=delete resource=pods, since: start, within: 60s}
