about: |
  Volcano 1.7.0 with its default configuration. Put vc-scheduler and vc-controller-manager on PATH,
  and give its definitions with --load config/crd/bases.
command: [vc-scheduler, "--kubeconfig={kubeconfig}"]
companions:
  # It makes the PodGroup without which the scheduler leaves a pod alone.
  - [vc-controller-manager, "--kubeconfig={kubeconfig}"]
scheduler-name: volcano
api-version: "1.25"
