about: |
  kube-batch, as it was when the project ended, with its default configuration. Put kube-batch on
  PATH, and give its definitions and its queue with --load config/crds --load config/queue.
command: [kube-batch, "--kubeconfig={kubeconfig}", "--listen-address=127.0.0.1:{port}"]
scheduler-name: kube-batch
api-version: "1.16"
