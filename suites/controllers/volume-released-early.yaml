about: |
  A claim is replaced by one of the same name, unseen, and a volume is provisioned for the new one.
  The volume's claim seems to be gone. It must not be released, since that has its data deleted.
source: https://github.com/kubernetes/kubernetes/issues/105131
role: controller
controllers: persistentvolume-binder
given:
  - persistentvolumeclaim:
      name: data
      with: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
steps:
  - fault: hold resource=persistentvolumeclaims
  - patch: {persistentvolumeclaim: data, finalizers: []}
  - delete: {persistentvolumeclaim: data}
  - create:
      persistentvolumeclaim:
        name: data
        with:
          metadata: {uid: &uid 11111111-1111-1111-1111-111111111111}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - create:
      persistentvolume:
        name: disk
        with:
          spec:
            accessModes: [ReadWriteOnce]
            capacity: {storage: 1Gi}
            hostPath: {path: /mnt/disk}
            claimRef: {namespace: default, name: data, uid: *uid}
  - expect: {persistentvolume: disk, matches: {status: {phase: Released}}, never: 5s}
  - end: hold
  - expect: {persistentvolume: disk, matches: {status: {phase: Bound}}, within: 45s}
