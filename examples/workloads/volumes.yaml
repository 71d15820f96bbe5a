about: A claim is replaced, and a volume arrives that is reserved for the new one.
role: controller
controllers: persistentvolume-binder
given:
  - pvc: {name: data, with: {spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
steps:
  - patch: {pvc: data, finalizers: []}
  - delete: {pvc: data}
  - create: {pvc: {name: data, with: {metadata: {uid: &uid 22222222-2222-2222-2222-222222222222}, spec: *claim}}}
  - create:
      pv:
        name: disk
        with:
          spec:
            accessModes: [ReadWriteOnce]
            capacity: {storage: 1Gi}
            hostPath: {path: /disk}
            claimRef: {namespace: default, name: data, uid: *uid}
