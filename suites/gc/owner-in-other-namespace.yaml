about: |
  An object is copied into another namespace, with its reference to an owner that is not there.
  The copy is garbage. A collector that hears of it before the owner, and remembers by UID alone that
  the owner is absent, goes on to delete the owner's rightful dependent.
source: https://github.com/kubernetes/kubernetes/issues/65200
symptom: [expect, owned-objects-survive]
role: gc
given:
  - namespace: {name: other}
steps:
  - fault: hold resource=deployments
  - fault: pause verb=get resource=deployments optional=yes # until it has heard of both dependents
  - create:
      deployment:
        name: owner
        with:
          metadata: {uid: &uid 11111111-1111-1111-1111-111111111111}
          spec:
            selector: {matchLabels: {app: web}}
            template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: pause}]}}
  - create:
      secret:
        name: copy
        namespace: other
        with: {metadata: {ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: owner, uid: *uid}]}}
  - await: {delivered: resource=secrets name=copy}
  - create: {secret: {name: d, owners: [deployment/owner]}}
  - sync: subject
  - end: pause
  - expect: {secret: d, for: 3s}
  - end: hold
  - expect: {secret: d, for: 3s}
