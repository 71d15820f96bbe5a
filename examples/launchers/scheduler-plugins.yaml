about: |
  scheduler-plugins 0.34.7, with the plugins of its Helm chart. Put its build of kube-scheduler on
  PATH, and give its definitions with --load manifests/crds.
command: [kube-scheduler, "--config={folder}/scheduler.yaml", --secure-port=0]
files:
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    clientConnection: {kubeconfig: "{kubeconfig}"}
    leaderElection: {leaderElect: false}
    profiles:
      - schedulerName: scheduler-plugins-scheduler
        plugins:
          multiPoint:
            enabled:
              - name: Coscheduling
              - name: CapacityScheduling
              - name: NodeResourceTopologyMatch
              - name: NodeResourcesAllocatable
            disabled: [name: PrioritySort]
        pluginConfig:
          - {name: Coscheduling, args: {permitWaitingTimeSeconds: 10}}
scheduler-name: scheduler-plugins-scheduler
api-version: "1.34"
