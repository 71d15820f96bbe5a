about: Each kind of request is refused. Nothing else happens, so the controller must try again.
role: controller
given:
  - file: ../manifests.yaml
steps:
  - fault: status code=500 verb=patch name=board count=2
  - create: {note: {name: a, with: {spec: {text: one}}}}
  - expect: {configmap: board, matches: {data: {a: one}}}
  - expect: {note: a, matches: {status: {observedGeneration: 1}}}

  - fault: status code=429 retry-after=1 verb=update,patch name=note-a count=1
  - fault: status code=409 resource=notes/status count=1
  - patch: {note: a, with: {spec: {text: two}}}
  - expect: {configmap: note-a, matches: {data: {text: two}}}
  - expect: {note: a, matches: {status: {observedGeneration: 2}}}

  # The finalizer is added, but the controller is told that it was not.
  - fault: status code=504 verb=update,patch resource=notes commit=yes count=1
  - create: {note: {name: b, with: {spec: {text: one}}}}
  - expect: {note: b, matches: {status: {observedGeneration: 1}}}

  # The cut makes it open a watch, and that is refused.
  - fault: status code=503 verb=watch resource=notes count=1
  - fault: disconnect resource=notes
  - delete: {note: b}
  - expect: {note: b, gone: true}

  # A note must stay for as long as its line cannot be removed.
  - {fault: status code=500 verb=patch name=board, as: outage}
  - delete: {note: a}
  - await: {fired: outage}
  - expect: {note: a, for: 1s}
  - end: outage
  - expect: {note: a, gone: true}
  - expect: {configmap: board, matches: {data: {a: null, b: null}}}
