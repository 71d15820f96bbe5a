about: |
  A reference has its owner's UID and name, but the wrong kind.
  Whatever becomes of that object, the owner is alive, and its rightful dependent must stay. A collector
  that takes the first reference it sees for the truth about that UID deletes both.
source: https://github.com/crossplane/crossplane/issues/895
symptom: [expect, owned-objects-survive]
role: gc
given:
  - crd: {name: stacks.example.com, kind: Stack}
steps:
  - fault: hold resource=stacks
  - fault: pause verb=get resource=configmaps name=owner optional=yes # until it has heard of both
  - create: {stack: {name: owner, with: {metadata: {uid: &uid 11111111-1111-1111-1111-111111111111}}}}
  - create:
      secret:
        name: mistaken
        with: {metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: *uid}]}}
  - await: {delivered: resource=secrets name=mistaken}
  - create: {secret: {name: d, owners: [stack/owner]}}
  - sync: subject
  - end: pause
  - expect: {secret: d, for: 3s}
  - end: hold
  - expect: {secret: d, for: 3s}
