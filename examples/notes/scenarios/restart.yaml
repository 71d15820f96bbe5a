about: The controller is killed in the middle of a deletion, and has not heard of other changes.
role: controller
given:
  - file: ../manifests.yaml
  - note: {name: edited, with: {spec: {text: one}}}
  - note: {name: deleted, with: {spec: {text: one}}}
  - note: {name: bereft, with: {spec: {text: one}}}
steps:
  - await: {notes: "*", matches: {status: {observedGeneration: 1}}}
  - fault: status code=500 verb=patch name=board
  - delete: {note: deleted}
  - await: {fired: status}
  - fault: hold resource=notes,configmaps
  - patch: {note: edited, with: {spec: {text: two}}}
  - delete: {configmap: note-bereft}
  - restart: subject
  - end: hold
  - end: status
  # A successor may have to wait until the dead leader's term is over.
  - expect: {note: deleted, gone: true, within: 40s}
  - expect: {configmap: board, matches: {data: {edited: two, deleted: null}}}
  - expect: {configmap: note-edited, matches: {data: {text: two}}}
  - expect: {configmap: note-bereft, matches: {data: {text: one}}}
