about: |
  An Endpoints is replaced unseen, and the collector later deletes the slice that mirrored the old one.
  The new one must be mirrored.
source: https://github.com/kubernetes/kubernetes/issues/125354
role: controller
controllers: endpointslicemirroring
needs: {release: "1.19"}
given:
  - service: {name: web, with: {spec: {ports: [{port: 80}]}}}
  - &endpoints
    endpoints: {name: web, with: {subsets: [{addresses: [{ip: 10.1.0.1}], ports: [{port: 80}]}]}}
steps:
  - await: {endpointslices: "*", owner: endpoints/web}
  - fault: gap resource=endpoints
  - delete: {endpoints: web}
  - create: *endpoints
  - restart: subject
  - end: gap
  - wait: 5s
  - delete: {endpointslices: "*", owner: endpoints/web}
  - expect: {endpointslices: "*", owner: endpoints/web, within: 45s}
