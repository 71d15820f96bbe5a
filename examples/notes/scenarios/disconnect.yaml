about: Every watch is cut, and objects change before the controller is back.
role: controller
given:
  - file: ../manifests.yaml
  - note: {name: edited, with: {spec: {text: one}}}
  - note: {name: deleted, with: {spec: {text: one}}}
  - note: {name: bereft, with: {spec: {text: one}}}
steps:
  - await: {notes: "*", matches: {status: {observedGeneration: 1}}}
  - fault: disconnect for=1m
  - patch: {note: edited, with: {spec: {text: two}}}
  - delete: {note: deleted}
  - delete: {configmap: note-bereft}
  # Its first try to come back is cut too.
  - await: {request: verb=watch resource=notes}
  - end: disconnect
  - expect: {note: deleted, gone: true}
  - expect: {configmap: board, matches: {data: {edited: two, deleted: null}}}
  - expect: {configmap: note-edited, matches: {data: {text: two}}}
  - expect: {configmap: note-bereft, matches: {data: {text: one}}}
