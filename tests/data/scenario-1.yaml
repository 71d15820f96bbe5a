about: Every word of the first release's scenarios. Later releases must read it as that one did.
source: https://example.com/report
role: scheduler
tags: [slow, advisory]
needs: {extender: false, lists: [pods, nodes]}
controllers: garbagecollector
ready: canary
poke: true
lenient: false
deadline: 1m
given:
  - file: scenario-1.given.yaml
  - {tape: format-1.tape, at: end}
  - node: {name: b, cpu: 2, memory: 4Gi, pods: 20, labels: {zone: b}, annotations: {note: spare}}
  - pod: {name: resident, cpu: 1900m, memory: 1Gi, node: b, priority: 0}
  - pod: {name: foreign, cpu: 1m, claim: data, with: {spec: {schedulerName: another}}}
  - crd: {name: gadgets.example.com, kind: Gadget, scope: Cluster}
  - namespace: {name: other}
  - configmap: {name: parent, namespace: other, finalizers: [example.com/keep]}
  - configmap:
      name: child
      namespace: other
      count: 2
      owners: [configmap/parent, {object: configmap/lost, block: true, missing: true}]
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: whole}, data: {a: b}}

# Each kind with each of its keys. None of these ever starts.
faults:
  - hold name=n labels=a=b resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=0.5 optional=yes
  - delay by=1s name=n labels=a resource=pods,nodes namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=50% optional=true
  - reorder window=200ms name=n labels='a in (b, c)' resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - gap name=n labels=a!=b resource=deployments.apps namespace=n client=c for=1m at=9h30m every=1h nth=2 count=3 chance=1 optional=yes
  - disconnect resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - stale-list behind=1s resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - shuffle window=3 name=n labels=a resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - duplicate name=n labels=a resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - drop name=n labels=a resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - status code=429 reason=R message="two words" cause=C retry-after=1s commit=no verb=get,list,watch,create,update,patch,delete,deletecollection pinned=yes name=n labels=a resource=pods/binding namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - latency by=1s commit=yes verb=get pinned=no name=n labels=a resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - pause commit=false verb=get pinned=no name=n labels=a resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - reset commit=yes verb=get pinned=no name=n labels=a resource=pods namespace=n client=c for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - scope-error code=404 resource=pods name=n client=c verb=get for=1s at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - recreate-node name=n labels=a down=1s pods=delete at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - recreate-pod name=n namespace=n labels=a down=1s node=b at=9h every=2s nth=2 count=3 chance=1 optional=yes
  - restart at=9h every=2s nth=2 count=3 chance=1 optional=yes

steps:
  # What was given.
  - expect: {configmap: from-a-file, matches: {data: {a: b}, immutable: null}}
  - expect: {pod: first, bound: a}
  - expect: {configmaps: "other/*", count: 3}

  # Steps that write.
  - create: {gadget: {name: g, with: {spec: {size: 1}}}}
  - patch: {gadget: g, labels: {a: b}, annotations: {c: d}, with: {spec: {size: 2}}}
  - expect: {gadget: g, labels: a=b, matches: {metadata: {annotations: {c: d}}, spec: {size: 2}}}
  - patch: {configmap: other/child-1, finalizers: [example.com/keep], owners: [configmap/parent]}
  - expect: {configmap: other/child-1, matches: {metadata: {finalizers: [example.com/keep]}}}
  - amend: {pod: foreign, with: {spec: {hostname: amended}}}
  - bind: {pod: foreign, node: b}
  - expect: {pod: foreign, bound: true, matches: {spec: {hostname: amended}}}
  - delete: {pod: foreign, grace: 30s}
  - expect: {pod: foreign, matches: {metadata: {deletionGracePeriodSeconds: 30}}}
  - delete: {pod: foreign, propagation: Background}
  - expect: {pod: foreign, gone: true, for: 20ms}
  - delete: {configmap: whole, propagation: Foreground}
  - expect: {configmap: whole, matches: {metadata: {finalizers: [foregroundDeletion]}}}
  - delete: {configmap: from-a-file, propagation: Orphan}
  - expect: {configmap: from-a-file, matches: {metadata: {finalizers: [orphan]}}}

  # Delivery faults.
  - {fault: hold resource=pods, as: lag}
  - create: {pod: {name: held, cpu: 1m, count: 2}}
  - expect: {delivered: resource=pods name=held-1, never: 50ms}
  - deliver: lag
  - expect: {delivered: resource=pods name=held-1, type: ADDED}
  - expect: {request: verb=create resource=pods/binding name=held-1, code: 201, since: action}
  - expect: {pod: held-2, bound: false}
  - end: lag
  - fault: delay by=10ms resource=nodes count=1
  - fault: reorder window=10ms resource=nodes count=1
  - fault: duplicate resource=nodes name=b count=1
  - fault: shuffle window=2 resource=nodes name=b count=1
  - poke: b
  - await: {fired: shuffle}
  - sync: nodes
  - fault: drop resource=nodes name=b count=1
  - poke: b
  - await: {fired: drop}
  - fault: disconnect resource=nodes
  - await: {fired: disconnect}
  - sync: subject
  - fault: gap resource=pods
  - delete: {pod: held-1}
  - end: gap
  - await: {request: verb=list resource=pods, count: 2, since: start}
  - sync: pods

  # Request faults.
  - fault: latency by=10ms resource=pods/binding name=refused count=1
  - fault: status code=500 resource=pods/binding name=refused count=1
  - fault: reset resource=pods/binding name=refused count=1
  - create: {pod: {name: refused, cpu: 1m}}
  - expect: {request: resource=pods/binding name=refused, code: 500}
  - expect: {pod: refused, bound: true, within: 1m}
  - fault: pause resource=pods/binding name=paused
  - create: {pod: {name: paused, cpu: 1m}}
  - await: {fired: pause}
  - wait: 10ms
  - expect: {pod: paused, bound: false}
  - end: pause
  - expect: {pod: paused, bound: true}
  - fault: scope-error code=400

  # Actions.
  - fault: stale-list behind=1ms resource=nodes count=1 optional=yes
  - restart: subject
  - fault: recreate-pod name=paused
  - expect: {pod: paused, bound: true}
  - fault: recreate-node name=b pods=keep
  - sync: nodes
  - create: {pod: {name: large, cpu: 1500m}}
  - expect: {pod: large, unschedulable: true}
  - delete: {pod: large}
  - heal: subject
