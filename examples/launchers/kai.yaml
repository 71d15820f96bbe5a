about: |
  KAI Scheduler 0.13.0 with its default configuration. Put its scheduler, binder and podgrouper on
  PATH, and give its definitions with --load deployments/kai-scheduler/crds.
# The scheduler chooses a node and the binder binds, so the two together are the subject.
command: [bash, "{folder}/start"]
files:
  start: |
    binder --metrics-bind-address=0 --health-probe-bind-address=0 &
    scheduler --listen-address=127.0.0.1:{port} --plugin-server-port=0 &
    wait -n
companions:
  - [podgrouper, --metrics-bind-address=0, --health-probe-bind-address=0]
objects:
  - apiVersion: scheduling.run.ai/v2
    kind: Queue
    metadata: {name: default-parent-queue}
    spec:
      resources: &unlimited
        cpu: {quota: -1, limit: -1, overQuotaWeight: 1}
        memory: {quota: -1, limit: -1, overQuotaWeight: 1}
        gpu: {quota: -1, limit: -1, overQuotaWeight: 1}
  - apiVersion: scheduling.run.ai/v2
    kind: Queue
    metadata: {name: default-queue}
    spec: {parentQueue: default-parent-queue, resources: *unlimited}
scheduler-name: kai-scheduler
api-version: "1.34"
