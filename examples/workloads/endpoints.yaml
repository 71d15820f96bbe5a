about: A Service's Endpoints follow its pod and its ports.
role: controller
controllers: {"1.9": "service,endpoint", "1.31": endpoint} # the two share a watch
simulate: [gc]
given:
  - node: {name: a}
steps:
  - create: {service: {name: web, with: {spec: {selector: {app: web}, ports: [{name: http, port: 80}]}}}}
  - wait: 32s # until the first resync
  - create:
      pod:
        name: p
        node: a
        labels: {app: web}
        with:
          status: {podIP: 10.1.0.1, podIPs: [ip: 10.1.0.1], conditions: [{type: Ready, status: "True"}]}
  - patch: {pod: p, with: {status: {conditions: [{type: Ready, status: "False"}]}}}
  - patch: {pod: p, with: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - patch: {service: web, with: {spec: {ports: [{name: https, port: 443}]}}}
  - delete: {service: web}
