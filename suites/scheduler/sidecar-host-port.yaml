about: |
  A running pod's sidecar has the host port that a new pod's sidecar asks for.
  A sidecar is an init container that keeps running, so the new pod must wait for another node.
source: https://github.com/kubernetes/kubernetes/issues/132037
role: scheduler
needs: {check: respects-host-ports, release: "1.29"}
given:
  - node: {name: a, cpu: 4}
  - pod:
      name: first
      node: a
      with: &sidecar
        spec:
          initContainers:
            - {name: proxy, image: pause, restartPolicy: Always, ports: [{containerPort: 8080, hostPort: 8080}]}
steps:
  - create: {pod: {name: p, with: *sidecar}}
  - expect: {pod: p, bound: true, never: 5s}
  - create: {node: {name: b}}
  - expect: {pod: p, bound: b, within: 45s}
