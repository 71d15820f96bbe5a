about: |
  One write of a JobSet's status is refused, just as a Job has failed. The JobSet must still restart.
role: controller
simulate: [gc]
steps:
  - sync: subject
  - create: {jobset: {name: train, with: {spec: {failurePolicy: {maxRestarts: 3}, replicatedJobs: [{name: work, replicas: 2, template: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: pause}]}}}}}]}}}}
  - sync: subject
  - fault: status verb=update resource=jobsets/status nth=1 code=500
  - amend: {job: train-work-0, with: {status: {failed: 1, conditions: [{type: Failed, status: "True", lastTransitionTime: "2025-01-01T00:00:00Z"}]}}}
  - sync: subject
  - heal: subject
