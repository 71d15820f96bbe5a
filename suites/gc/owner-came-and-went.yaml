about: |
  An owner is created and deleted inside a gap, while the collector does see its dependent.
  The collector asks for the owner and finds it, and no event will ever say that it has gone. It must
  ask again about an owner that its watch has not shown.
source: https://github.com/kubernetes/kubernetes/pull/57503
role: gc
given:
  - crd: {name: widgets.example.com, kind: Widget}
steps:
  - fault: gap resource=widgets
  - create: {widget: {name: owner}}
  - create: {secret: {name: d, owners: [widget/owner]}}
  - await: {delivered: resource=secrets name=d}
  - sync: subject
  - delete: {widget: owner}
  - end: gap
  - expect: {secret: d, gone: true, within: 45s}
