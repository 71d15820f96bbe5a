role: controller
given:
  - file: definition.yaml
steps:
  - create: {fleet: {name: web, with: {spec: {size: 1}}}}
  - patch: {fleet: web, with: {spec: {size: 3}}}
  - patch: {pod: web-1, annotations: {data: precious}}
  - patch: {fleet: web, with: {spec: {size: 2}}}
  - delete: {pod: web-0}
  - delete: {fleet: web}
