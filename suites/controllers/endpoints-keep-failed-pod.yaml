about: |
  A Service's pod fails for good, as one does that is evicted.
  Its address may be given to any other pod, and must leave the Endpoints, even for a Service that
  publishes addresses which are not ready.
source: https://github.com/kubernetes/kubernetes/issues/109414
role: controller
controllers: endpoint
needs: {release: "1.11"}
given:
  - service:
      name: web
      with: {spec: {selector: {app: web}, ports: [{port: 80}], publishNotReadyAddresses: true}}
steps:
  - create:
      pod:
        name: p
        node: a
        labels: {app: web}
        with:
          status: {podIP: 10.1.0.1, podIPs: [{ip: 10.1.0.1}], conditions: [{type: Ready, status: "True"}]}
  - await: {endpoints: web, matches: {subsets: [{addresses: [{ip: 10.1.0.1}]}]}}
  - patch: {pod: p, with: {status: {phase: Failed, conditions: [{type: Ready, status: "False"}]}}}
  - expect: {endpoints: web, matches: {subsets: []}, within: 45s}
