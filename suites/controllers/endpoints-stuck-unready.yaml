about: |
  A pod turns unready and ready again while the controller's view of the Endpoints lags.
  Its old copy already says "ready", so the second change seems to need no write. Unless it looks
  again once the watch catches up, the Service stays without its pod.
source: https://github.com/kubernetes/kubernetes/issues/125638
role: controller
controllers: endpoint
given:
  - service:
      name: web
      with: {spec: {selector: {app: web}, ports: [{port: 80}]}}
  - pod:
      name: p
      node: a
      labels: {app: web}
      with:
        status:
          podIP: 10.1.0.1
          podIPs: [{ip: 10.1.0.1}]
          conditions: [{type: Ready, status: "True"}]
steps:
  - await: {endpoints: web, matches: {subsets: [{addresses: [{ip: 10.1.0.1}]}]}}
  - wait: 500ms # for the controller to take in its own write
  - fault: hold resource=endpoints
  - patch: {pod: p, with: {status: {conditions: [{type: Ready, status: "False"}]}}}
  - await: {endpoints: web, matches: {subsets: [{notReadyAddresses: [{ip: 10.1.0.1}]}]}}
  - patch: {pod: p, with: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - wait: 1s
  - end: hold
  - expect: {endpoints: web, matches: {subsets: [{addresses: [{ip: 10.1.0.1}]}]}, within: 45s}
