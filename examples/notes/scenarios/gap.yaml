about: Objects change while a watch has fallen behind. The controller must list again and catch up.
role: controller
given:
  - file: ../manifests.yaml
  - note: {name: edited, with: {spec: {text: one}}}
  - note: {name: deleted, with: {spec: {text: one}}}
steps:
  - await: {notes: "*", matches: {status: {observedGeneration: 1}}}
  - fault: gap resource=notes
  - patch: {note: edited, with: {spec: {text: two}}}
  - delete: {note: deleted}
  - create: {note: {name: new, with: {spec: {text: one}}}}
  - end: gap
  - expect: {note: deleted, gone: true}
  - expect: {configmap: board, matches: {data: {edited: two, deleted: null, new: one}}}
  - expect: {note: edited, matches: {status: {observedGeneration: 2}}}

  # Once it has dealt with this one, it cannot mend another's child by accident.
  - create: {note: {name: last, with: {spec: {text: one}}}}
  - expect: {note: last, matches: {status: {observedGeneration: 1}}}
  # No event will tell of this deletion. A controller that polls has no watch for the gap to act on.
  - {fault: gap resource=configmaps optional=yes, as: children}
  - delete: {configmap: note-edited}
  - end: children
  - expect: {configmap: note-edited, matches: {data: {text: two}}}
