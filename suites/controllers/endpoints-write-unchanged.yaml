about: |
  One write of an Endpoints changes nothing, as when the server finds it the same as what is stored.
  A controller that waits to see a newer version than the one it wrote over never writes again.
source: https://github.com/kubernetes/kubernetes/issues/126578
role: controller
controllers: endpoint
given:
  - service: {name: web, with: {spec: {selector: {app: web}, ports: [{port: 80}]}}}
steps:
  - await: {endpoints: web}
  - wait: 500ms # for the controller to take in its own write
  - fault: unchanged resource=endpoints count=1
  - create:
      pod:
        name: p
        node: a
        labels: {app: web}
        with:
          status: {podIP: 10.1.0.1, podIPs: [{ip: 10.1.0.1}], conditions: [{type: Ready, status: "True"}]}
  - wait: 1s
  - create:
      pod:
        name: q
        node: a
        labels: {app: web}
        with:
          status: {podIP: 10.1.0.2, podIPs: [{ip: 10.1.0.2}], conditions: [{type: Ready, status: "True"}]}
  - expect: {endpoints: web, matches: {subsets: [{addresses: [{ip: 10.1.0.1}, {ip: 10.1.0.2}]}]}, within: 45s}
