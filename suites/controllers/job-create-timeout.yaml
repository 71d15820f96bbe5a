about: |
  The creation of a Job's pod times out, and does not take effect.
  A controller that takes a timeout for a success never runs the Job.
source: https://github.com/kubernetes/kubernetes/issues/78796
role: controller
controllers: job
steps:
  - fault: status code=504 reason=Timeout verb=create resource=pods count=1
  - create:
      job:
        name: work
        with:
          spec:
            template:
              spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}
  - expect: {pods: "*", owner: job/work, within: 45s}
