about: A JobSet makes its Jobs and its Service, is suspended and resumed, and starts again after a failure.
role: controller
simulate: [gc]
steps:
  - create:
      jobset:
        name: train
        with:
          spec:
            failurePolicy: {maxRestarts: 3}
            replicatedJobs:
              - name: work
                replicas: 2
                template:
                  spec:
                    template:
                      spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}
  - patch: {jobset: train, with: {spec: {suspend: true}}}
  - patch: {jobset: train, with: {spec: {suspend: false}}}
  - amend: {job: train-work-0, with: {status: {failed: 1, conditions: [{type: Failed, status: "True", lastTransitionTime: "2025-01-01T00:00:00Z"}]}}}
  - delete: {service: train}
  - delete: {jobset: train}
