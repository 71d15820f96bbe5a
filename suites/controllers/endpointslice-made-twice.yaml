about: |
  A Service changes before the controller has seen the EndpointSlice that it made for it.
  The Service must not get a second.
source: https://github.com/kubernetes/kubernetes/issues/100033
role: controller
controllers: endpointslice
needs: {release: "1.18"}
invariants:
  - size(endpointslices.filter(s, s.metadata.name.startsWith("web"))) <= 1
steps:
  - fault: hold resource=endpointslices
  - create: {service: {name: web, with: {spec: {selector: {app: web}, ports: [{port: 80}]}}}}
  - await: {endpointslices: "*", owner: service/web}
  - patch: {service: web, annotations: {example.com/changed: "yes"}}
  - wait: 5s
