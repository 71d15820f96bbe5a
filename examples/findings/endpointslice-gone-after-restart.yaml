about: |
  The controller restarts, and finds a Service's EndpointSlice as it should be. Later that is deleted.
  The Service must get another.
source: https://github.com/kubernetes/kubernetes/issues/112143
role: controller
controllers: endpointslice
simulate: [gc]
given:
  - node: {name: a}
steps:
  - sync: subject
  - create: {service: {name: web, with: {spec: {selector: {app: web}, ports: [{name: http, port: 80}]}}}}
  - sync: subject
  - fault: restart verb=update resource=endpointslices nth=1
  - create: {pod: {name: p, node: a, labels: {app: web}, with: {status: {podIP: "10.1.0.1", podIPs: [{ip: "10.1.0.1"}], conditions: [{type: Ready, status: "True"}]}}}}
  - sync: subject
  - heal: subject
  - delete: {endpointslices: "*"}
  - heal: subject
