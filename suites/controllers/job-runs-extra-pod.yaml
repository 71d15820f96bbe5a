about: |
  One of a Job's two pods succeeds while the controller's view of the Job lags.
  The controller records the success and releases the pod. Working from the old Job, it then finds one
  pod and no completion, and starts a third.
source: https://github.com/kubernetes/kubernetes/issues/130103
role: controller
controllers: job
invariants:
  - size(pods) <= 2
steps:
  - create:
      job:
        name: work
        with:
          spec:
            completions: 2
            parallelism: 2
            template:
              spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}
  - await: {job: work, matches: {status: {active: 2}}}
  - wait: 1500ms # the controller batches what it hears of the new pods
  - fault: hold resource=jobs
  - patch: {pods: "*", owner: job/work, count: 1, with: {status: {phase: Succeeded}}}
  - await: {request: resource=jobs/status}
  - wait: 8s
