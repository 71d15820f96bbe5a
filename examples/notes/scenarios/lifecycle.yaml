about: A note is published, follows an edit, keeps its child, and leaves the board when it goes.
role: controller
given:
  - file: ../manifests.yaml
steps:
  - create: {note: {name: a, with: {spec: {text: one}}}}
  - expect:
      note: a
      matches: {metadata: {finalizers: [example.com/board]}, status: {observedGeneration: 1}}
  - expect:
      configmap: note-a
      matches: {data: {text: one}, metadata: {ownerReferences: [{kind: Note, name: a}]}}
  - expect: {configmap: board, matches: {data: {a: one}}}

  - patch: {note: a, with: {spec: {text: two}}}
  - expect: {note: a, matches: {status: {observedGeneration: 2}}}
  - expect: {configmap: note-a, matches: {data: {text: two}}}
  - expect: {configmap: board, matches: {data: {a: two}}}

  # Once it has dealt with b it has finished with a, and cannot mend a's child by accident.
  - create: {note: {name: b, with: {spec: {text: other}}}}
  - expect: {note: b, matches: {status: {observedGeneration: 1}}}
  - delete: {configmap: note-a}
  - expect: {configmap: note-a, matches: {data: {text: two}}}
  - patch: {configmap: note-a, with: {data: {text: scribble}}}
  - expect: {configmap: note-a, matches: {data: {text: two}}}

  - delete: {note: a}
  - expect: {note: a, gone: true}
  - expect: {configmap: board, matches: {data: {a: null, b: other}}}
