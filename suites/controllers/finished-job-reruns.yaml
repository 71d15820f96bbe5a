about: |
  A Job's only pod succeeds while the controller's view of the Job lags.
  The controller records the success and releases the pod. Working from the old Job, it then finds
  neither a pod nor a completion, and runs the Job again.
source: https://github.com/kubernetes/kubernetes/issues/130103
role: controller
controllers: job
steps:
  - create:
      job:
        name: once
        with:
          spec:
            template:
              spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}
  - await: {job: once, matches: {status: {active: 1}}}
  - wait: 1500ms # the controller batches what it hears of the new pod
  - fault: hold resource=jobs
  - patch: {pods: "*", with: {status: {phase: Succeeded}}}
  - await: {request: resource=jobs/status}
  - expect: {pods: "*", count: 2, never: 8s}
