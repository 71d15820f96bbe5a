about: Two notes are published. One is edited, loses its child, and is deleted.
role: controller
simulate: [gc]
given:
  - file: manifests.yaml
steps:
  - create: {note: {name: a, with: {spec: {text: one}}}}
  - create: {note: {name: b, with: {spec: {text: other}}}}
  - patch: {note: a, with: {spec: {text: two}}}
  - delete: {configmap: note-a}
  - delete: {note: a}
  - create: {note: {name: a, with: {spec: {text: three}}}}
