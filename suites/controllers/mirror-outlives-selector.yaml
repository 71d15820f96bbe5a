about: |
  A Service with Endpoints of its own gets a selector.
  The EndpointSlice that mirrored those Endpoints must go, or its addresses get traffic for good.
source: https://github.com/kubernetes/kubernetes/issues/105987
role: controller
controllers: endpointslicemirroring
needs: {release: "1.19"}
given:
  - service: {name: web, with: {spec: {ports: [{port: 80}]}}}
  - endpoints: {name: web, with: {subsets: [{addresses: [{ip: 10.1.0.1}], ports: [{port: 80}]}]}}
steps:
  - await: {endpointslices: "*", owner: endpoints/web}
  - patch: {service: web, with: {spec: {selector: {app: web}}}}
  - expect: {endpointslices: "*", owner: endpoints/web, gone: true, within: 45s}
