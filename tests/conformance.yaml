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
scheduler/anti-affinity-on-deleted-node:
  - releases: 1.9.8
    check: expect
    saying: pod default/p to be bound to b
    why: >-
      The predicate returns an error for every node when it cannot find a matching pod's node (k#56057).
scheduler/anti-affinity-waits-for-node:
  - releases: 1.22.4 to 1.29.4
    check: expect
    saying: pod default/p to be bound to b
    why: >-
      A pod that was refused for its anti-affinity is woken by a node's labels, and not by its taints.
      Fixed by k#122292.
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
scheduler/hostname-is-not-node-name:
  - releases: 1.9.8
    check: skipped
    saying: Kubernetes 1.10
    why: A volume has a node affinity from 1.10.
  - releases: 1.29.4 to 1.30.3
    check: expect
    saying: to be bound to a.example.com
    why: >-
      From 1.27 the volume's hostnames are taken for the names of the nodes to try. Fixed by k#125398.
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
scheduler/node-joins-tainted:
  - releases: 1.22.4 to 1.23.5
    check: expect
    saying: pod default/p to be bound to b
    why: >-
      A pod that was refused for room is woken by a node's allocatable resources, and not by its taints.
      Fixed by k#109442.
scheduler/node-recreated:
  - releases: 1.18.2 to 1.18.8
    check: no-overcommit
    saying: default/probe was bound to node a
    why: The cache drops a deleted node together with its pods. Fixed by k#93938.
scheduler/node-selector: []
scheduler/nominated-node-tainted:
  - releases: 1.9.8
    check: skipped
    saying: Kubernetes 1.11
    why: Preemption is on by default from 1.11.
  - releases: 1.15.0 to 1.18.8
    check: expect
    saying: name=other
    why: A pod does not preempt again while a lesser pod is leaving its nominated node (k#92600).
scheduler/nominated-pod-deleted:
  - releases: 1.15.0 to 1.32.3
    check: expect
    saying: pod default/small to be bound to a
    why: The deletion of a pod that is not bound wakes no other. Fixed by k#129058.
scheduler/nomination-outlives-its-chance:
  - releases: 1.15.0 to 1.22.4
    check: expect
    saying: pod default/small to be bound to a
    why: A nomination stays although preemption no longer helps. Fixed by k#106816.
scheduler/other-scheduler: []
scheduler/overfull-of-what-is-not-asked:
  - releases: 1.9.8 to 1.25.3
    check: expect
    saying: pod default/p to be bound to a
    why: A request of 0 is compared with what is left, which is below 0. Fixed by k#116408.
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
scheduler/resident-prefers-newcomer:
  - releases: 1.15.0 to 1.15.4
    check: alive
    saying: code 2
    why: It panics on the missing score of a node that has no pod with an affinity. Fixed by k#82841.
scheduler/room-of-other-scheduler:
  - releases: 1.9.8
    check: no-overcommit
    saying: default/p was bound to node a
    why: It watches only the pods that name it. Fixed by k#63003.
scheduler/scheduling-gate:
  - releases: 1.9.8 to 1.25.3
    check: skipped
    saying: Kubernetes 1.27
    why: Scheduling gates are on by default from 1.27.
scheduler/sidecar-host-port:
  - releases: 1.9.8 to 1.25.3
    check: skipped
    saying: Kubernetes 1.29
    why: Sidecars are on by default from 1.29.
  - releases: 1.29.4 to 1.33.4
    check: expect
    saying: never expected pod default/p to be bound
    why: The ports of init containers are not read. Fixed by k#132040.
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
scheduler/status-write-refused:
  - releases: 1.15.0 to 1.25.3
    check: expect
    saying: pod default/p to be unschedulable
    why: >-
      The write is not tried again until the pod is. k#109832 added retries. 1.9 soon tries every pod
      again.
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
gc/cluster-scoped-owner: []
gc/foreground-deleted-twice:
  - releases: 1.9.8 to 1.15.4
    check: expect
    saying: exactly 0 of configmap default/held
    why: The collector looks at its finalizer only when the deletion begins (k#77081).
gc/orphaned-custom-resource:
  - releases: 1.9.8
    check: expect
    saying: configmap default/owner to be gone
    why: It removes a reference only by a strategic merge patch, which gets 415. Fixed by k#63386.
gc/orphaned-too-early:
  - releases: all
    check: expect
    saying: secret default/d to be there
    why: The collector orphans only the dependents that it has seen (k#26120).
gc/owner-came-and-went: []
gc/owner-in-other-namespace:
  - releases: 1.9.8 to 1.18.8
    check: owned-objects-survive
    saying: secret default/d
    why: >-
      The owner is looked up in the copy's namespace, and remembered as absent by its UID. Fixed by
      k#92743.
gc/owner-of-wrong-kind:
  - releases: 1.9.8 to 1.18.8
    check: owned-objects-survive
    saying: secret default/d
    why: >-
      The owner is looked up as the wrong kind, and remembered as absent by its UID. Fixed by k#92743.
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

controllers/claim-held-by-replaced-pod:
  - releases: 1.9.8
    check: skipped
    saying: Kubernetes 1.10
    why: Claims are protected by default from 1.10.
  - releases: 1.15.0 to 1.15.4
    check: expect
    saying: default/data to be gone
    why: On an update it looks only at the new pod's claims. Fixed by k#80476.
controllers/cronjob-answer-lost:
  - releases: 1.9.8 to 1.20.3
    check: skipped
    saying: Kubernetes 1.21
    why: The controller before 1.21 polls, and adopts no Job.
  - releases: 1.21.2 to 1.34.3
    check: expect
    saying: cronjob default/report
    why: >-
      It does not note a Job that already exists. k#120649 was to mend that, but asks for the Job in no
      namespace. Fixed by k#136920, after 1.34.3.
controllers/cronjob-crash-after-create:
  - releases: 1.9.8 to 1.20.3
    check: skipped
    saying: Kubernetes 1.21
    why: The controller before 1.21 polls, and adopts no Job.
  - releases: 1.21.2 to 1.34.3
    check: expect
    saying: cronjob default/report
    why: As for cronjob-answer-lost.
controllers/daemonset-pod-succeeded:
  - releases: 1.9.8 to 1.25.3
    check: expect
    saying: answered 201 2 times
    why: Only a pod that has failed is replaced. Fixed by k#117073.
controllers/daemonset-pods-refused:
  - releases: 1.9.8 to 1.25.3
    check: expect
    saying: desiredNumberScheduled
    why: A sync that fails ends before it writes the status. Fixed by k#113787.
controllers/endpoints-change-in-gap:
  - releases: 1.9.8 to 1.17.5
    check: expect
    saying: with the labels tier=new
    why: A new list reaches only the handlers whose resync is due. Fixed by k#86015.
controllers/endpoints-keep-failed-pod:
  - releases: 1.9.8
    check: skipped
    saying: Kubernetes 1.11
    why: The controller reads publishNotReadyAddresses from 1.11.
  - releases: 1.15.0 to 1.23.5
    check: expect
    saying: '{"subsets":[]}'
    why: >-
      A pod's phase is not looked at if addresses that are not ready are published. Fixed by k#110255.
controllers/endpoints-stuck-unready:
  - releases: 1.24.3 to 1.29.4
    check: expect
    saying: endpoints default/web
    why: The controller compares with its stale copy, and skips the write. Fixed by k#125675.
controllers/endpoints-write-unchanged:
  - releases: 1.30.3
    check: expect
    saying: endpoints default/web
    why: >-
      k#125675 marks the version that was written over as stale, even if the write left it as it was.
      Fixed by k#127417.
controllers/endpointslice-deleted-while-updating:
  - releases: 1.9.8 to 1.17.5
    check: skipped
    saying: Kubernetes 1.18
    why: EndpointSlices are on by default from 1.18.
  - releases: 1.21.2 to 1.34.3
    check: expect
    saying: of service/web to be there
    why: Since k#100103 it waits to see each slice that it has noted. Fixed by k#141593, after 1.34.3.
controllers/endpointslice-made-twice:
  - releases: 1.9.8 to 1.17.5
    check: skipped
    saying: Kubernetes 1.18
    why: EndpointSlices are on by default from 1.18.
  - releases: 1.18.2 to 1.20.3
    check: expect
    saying: POST endpointslices broke an invariant
    why: It does not wait to see its own writes. Fixed by k#99345 and k#100103.
controllers/eviction-hits-successor:
  - releases: all
    check: successors-survive
    saying: deleted pod default/p
    why: The deletion names no UID (k#29522).
controllers/eviction-not-called-off:
  - releases: 1.9.8 to 1.18.8
    check: expect
    saying: never expected a request
    why: A countdown is called off only when the last NoExecute taint goes. Fixed by k#93722.
controllers/finished-job-reruns:
  - releases: 1.25.3 to 1.33.4
    check: expect
    saying: 2 of pods default/*
    why: The controller syncs a stale Job after it has released the finished pod (k#130103).
controllers/job-create-timeout:
  - releases: 1.9.8 to 1.16.4
    check: expect
    saying: of job/work to be there
    why: A timeout is taken to mean that the pod was created (k#78796).
controllers/job-deadline-after-restart:
  - releases: 1.9.8 to 1.23.5
    check: expect
    saying: verb=delete resource=pods
    why: The timer is set only when the Job begins. Fixed by k#110294.
controllers/job-deadline-raised:
  - releases: 1.9.8 to 1.23.5
    check: expect
    saying: verb=delete resource=pods
    why: The queue keeps only the earlier of two timers for a Job. Fixed by k#110294.
controllers/job-recreated:
  - releases: all
    check: expect
    saying: 2 of pods default/*
    why: Expectations are kept by name, and dropped only by a sync that finds no Job (k#131917).
controllers/job-runs-extra-pod:
  - releases: 1.25.3 to 1.34.3
    check: expect
    saying: POST pods broke an invariant
    why: As for finished-job-reruns. 1.34 guards only a Job that has finished.
controllers/mirror-of-recreated-endpoints:
  - releases: 1.9.8 to 1.18.8
    check: skipped
    saying: Kubernetes 1.19
    why: Endpoints are mirrored from 1.19.
  - releases: 1.20.3 to 1.30.3
    check: expect
    saying: of endpoints/web to be there
    why: >-
      The old slice looks right, so it is neither given the new owner nor noted, and its deletion is
      ignored (k#125354).
controllers/mirror-outlives-selector:
  - releases: 1.9.8 to 1.18.8
    check: skipped
    saying: Kubernetes 1.19
    why: Endpoints are mirrored from 1.19.
  - releases: 1.20.3 to 1.21.2
    check: expect
    saying: of endpoints/web to be gone
    why: A Service with a selector is passed over, and its slices are left. Fixed by k#105997.
controllers/replicaset-create-timeout:
  - releases: 1.9.8 to 1.16.4
    check: expect
    saying: of replicaset/web to be there
    why: A timeout is taken to mean that the pod was created. Fixed by k#86140.
controllers/replicaset-long-lag:
  - releases: all
    check: expect
    saying: POST pods broke an invariant
    why: Expectations expire after five minutes, and it then trusts its cache (k#129795).
controllers/replicaset-pod-came-and-went:
  - releases: all
    check: expect
    saying: of replicaset/web to be there
    why: Expectations expire after five minutes, but no timer makes it look again then (k#129795).
controllers/replicaset-recreated:
  - releases: 1.9.8 to 1.16.4
    check: expect
    saying: 2 of pods default/*
    why: >-
      Expectations are kept by name, and dropped only by a sync that finds no ReplicaSet. Fixed by
      k#82572.
controllers/replicaset-stale-list:
  - releases: 1.9.8 to 1.31.4, 1.33.4
    check: expect
    saying: POST pods broke an invariant
    why: >-
      Its first list is at resourceVersion 0 (k#59848). 1.32 and 1.34 begin with a streaming list, which
      is never stale.
controllers/statefulset-claim-terminating:
  - releases: 1.9.8 to 1.18.8
    check: expect
    saying: default/data-web-0 to be there
    why: >-
      It makes a pod for a claim that is being deleted, and makes claims only along with a pod. Fixed by
      k#93457.
controllers/statefulset-pod-succeeded:
  - releases: 1.9.8 to 1.25.3
    check: expect
    saying: answered 201 2 times
    why: Only a pod that has failed is replaced. Fixed by k#121389.
controllers/statefulset-pod-without-claim:
  - releases: 1.9.8 to 1.25.3
    check: expect
    saying: default/data-web-0 to be there
    why: It makes claims only along with a pod (k#74374, k#113139).
controllers/volume-released-early:
  - releases: 1.9.8 to 1.22.4
    check: expect
    saying: never expected persistentvolume disk
    why: It takes its cache's word that the claim has another UID. Fixed by k#105211.
