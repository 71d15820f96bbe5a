about: |
  An EndpointSlice is deleted while the answer to its update is on its way.
  The controller forgets the slice, and then notes it again from the answer. It waits for good to see
  that slice, and the Service gets no other.
source: https://github.com/kubernetes/kubernetes/pull/141593
role: controller
controllers: endpointslice
needs: {release: "1.18"}
given:
  - node: {name: a}
  - service: {name: web, with: {spec: {selector: {app: web}, ports: [{port: 80}]}}}
steps:
  - await: {endpointslices: "*", owner: service/web}
  - wait: 1s # for the controller to take in its own write
  - fault: pause verb=update,patch resource=endpointslices commit=yes
  - create:
      pod:
        name: p
        node: a
        labels: {app: web}
        with:
          status: {podIP: 10.1.0.1, podIPs: [{ip: 10.1.0.1}], conditions: [{type: Ready, status: "True"}]}
  - await: {fired: pause}
  - delete: {endpointslices: "*", owner: service/web}
  - wait: 1s
  - end: pause
  - expect: {endpointslices: "*", owner: service/web, within: 45s}
