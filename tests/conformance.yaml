# Which releases fail each scenario, by which check, and why. No tool writes this file: tools/matrix
# and test_conformance.py compare kubetape's verdicts with it. When they differ, suspect kubetape
# first, and change an entry only with a reason that lies in the release.
#
#   releases  "all", or spans of RELEASES in tools/lib/releases.py. Any other release must pass
#   check     the check that fails, or "skipped"
#   saying    part of the failure's message, which tells one expectation from another
#   why       what the release does. k#N is an issue or pull request of kubernetes/kubernetes

scheduler/anti-affinity: []
scheduler/anti-affinity-across-namespaces:
  - releases: 1.9.8 to 1.30.3
    check: skipped
    saying: Kubernetes 1.31
    why: mismatchLabelKeys is on by default from 1.31.
scheduler/anti-affinity-of-resident: []
scheduler/assumed-pod-recreated:
  - releases: 1.23.5 to 1.34.3
    check: expect
    saying: pod default/p to be bound to a
    why: >-
      Only expiry frees the room of an assumed pod that the watch never shows. From 1.23 that takes
      15 minutes and not 30 s (k#106412), and later it never comes (k#106361).
scheduler/bind-answer-lost:
  - releases: all
    check: expect
    saying: 2 of pods default/* to be bound
    why: The scheduler forgets an assumed pod after any error from its bind, even a timeout.
scheduler/bind-refused: []
scheduler/bound-elsewhere: []
scheduler/claim-changed-while-filtering:
  - releases: 1.9.8
    check: skipped
    saying: storageclasses
    why: It does not list storage classes, so it cannot choose a node for a claim.
scheduler/cordoned-node: []
scheduler/deleted-while-binding:
  - releases: all
    check: expect
    saying: pod default/probe to be bound to a
    why: A deleted pod stays assumed until its bind returns (k#134157).
scheduler/extender-error: []
scheduler/first-of-group: []
scheduler/host-port: []
scheduler/host-port-freed-early:
  - releases: all
    check: respects-host-ports
    saying: default/first has the host port 8080
    why: The cache keeps a set of each node's ports, and removes a port along with any pod that has it.
scheduler/lagging-watch:
  - releases: 1.9.8 to 1.22.4
    check: no-overcommit
    saying: to node a
    why: >-
      An assumed pod expires 30 s after its bind (k#106361). k#106412 made that longer in 1.23, and
      was picked for 1.22 after 1.22.4.
scheduler/missed-delete:
  - releases: 1.9.8
    check: expect
    saying: pod default/probe to be bound to a
    why: A pod whose deletion shows only in a new list stays in the cache (k#69926).
scheduler/namespace-stuck: []
scheduler/node-affinity: []
scheduler/node-deleted-before-pods: []
scheduler/node-recreated:
  - releases: 1.18.2 to 1.18.8
    check: no-overcommit
    saying: default/probe was bound to node a
    why: The cache drops a deleted node together with its pods. Fixed by k#93938.
scheduler/node-selector: []
scheduler/other-scheduler: []
scheduler/pod-added-to-deleted-node:
  - releases: 1.18.2 to 1.18.8
    check: alive
    saying: code 2
    why: It panics on a cache entry that has pods and no node (k#97609).
scheduler/pod-affinity: []
scheduler/pod-queued-twice: []
scheduler/pod-recreated-on-other-node:
  - releases: 1.9.8 to 1.18.8
    check: alive
    saying: code 255
    why: The cache takes the new pod for the old one on another node, and calls that fatal.
  - releases: 1.24.3 to 1.34.3
    check: alive
    saying: exited
    why: The same exit, which 1.20 to 1.23 do not take (k#141255).
scheduler/pod-recreated-on-same-node:
  - releases: 1.9.8 to 1.18.8
    check: expect
    saying: pod default/probe to be bound to a
    why: The replacement arrives as an update, and the old pod's room is never freed (k#85726).
scheduler/preempt-higher-priority: []
scheduler/preempt-too-many: []
scheduler/preemption-policy-never:
  - releases: 1.9.8 to 1.18.8
    check: skipped
    saying: Kubernetes 1.19
    why: The policy is on by default from 1.19.
scheduler/relist-too-large:
  - releases: 1.18.2 to 1.18.8
    check: expect
    saying: pod default/p to be bound to a
    why: >-
      The reflector lists again from its last version, and does not recognise this form of "Too large
      resource version". Fixed by k#94316.
scheduler/scheduling-gate:
  - releases: 1.9.8 to 1.25.3
    check: skipped
    saying: Kubernetes 1.27
    why: Scheduling gates are on by default from 1.27.
scheduler/single-pod-claim:
  - releases: 1.9.8 to 1.25.3
    check: skipped
    saying: Kubernetes 1.27
    why: ReadWriteOncePod is on by default from 1.27.
scheduler/slow-extender:
  - releases: 1.15.0 to 1.34.3
    check: expect
    saying: name=humble
    why: The queue is ordered by priority, and a pod backs off for at most 10 s. 1.9 has a plain queue.
scheduler/tainted-node: []
scheduler/topology-spread:
  - releases: 1.9.8 to 1.17.5
    check: skipped
    saying: Kubernetes 1.18
    why: Spread constraints are on by default from 1.18.
scheduler/volume-affinity:
  - releases: 1.9.8
    check: skipped
    saying: Kubernetes 1.10
    why: A volume has a node affinity from 1.10.

gc/cascade: []
gc/orphaned-too-early:
  - releases: all
    check: expect
    saying: secret default/d to be there
    why: The collector orphans only the dependents that it has seen (k#26120).
gc/reparented:
  - releases: 1.9.8 to 1.33.4
    check: expect
    saying: secret default/d to be there
    why: The collector's deletion names a UID and no resourceVersion (k#114603).
gc/unlistable-kind:
  - releases: 1.9.8 to 1.31.4
    check: expect
    saying: secret default/d to be gone
    why: The collector does nothing until every kind has been listed. Fixed by k#125796.
gc/wrong-scope-400:
  - releases: 1.9.8
    check: expect
    saying: framework default/f to be gone
    why: The owner is filed under no namespace, so its finalizer is never removed. Fixed by k#92743.
  - releases: 1.15.0 to 1.18.8
    check: no-retry-loop
    saying: /apis/example.com/v1/frameworks/f
    why: The owner is filed under no namespace, and asked for there without end. Fixed by k#92743.
gc/wrong-scope-404:
  - releases: 1.9.8 to 1.18.8
    check: owned-objects-survive
    saying: clusterrole p
    why: A namespaced owner is looked up with no namespace, and taken for absent. Fixed by k#92743.

controllers/endpoints-stuck-unready:
  - releases: 1.24.3 to 1.29.4
    check: expect
    saying: endpoints default/web
    why: The controller compares with its stale copy, and skips the write. Fixed by k#125675.
controllers/finished-job-reruns:
  - releases: 1.25.3 to 1.33.4
    check: expect
    saying: 2 of pods default/*
    why: The controller syncs a stale Job after it has released the finished pod (k#130103).
