about: |
  A Service changes unseen, and only the next list shows it.
  Two controllers share the informer, and only one asks for a periodic resync. An informer that takes
  the new list for a resync tells only that one.
source: https://github.com/kubernetes/kubernetes/pull/86015
role: controller
controllers: {"1.9": "service,endpoint", "1.31": endpoint}
given:
  - service: {name: web, with: {spec: {selector: {app: web}, ports: [{port: 80}]}}}
steps:
  - await: {endpoints: web}
  - wait: 32s # the service controller's resync
  - fault: gap resource=services
  - patch: {service: web, labels: {tier: new}}
  - end: gap
  - expect: {endpoints: web, labels: {tier: new}, within: 45s}
