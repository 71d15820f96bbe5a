"""fitting-pod-binds, with the test as a scheduler that binds nothing."""

import pytest

from harness import NODES, PODS, manifest, node, pod
from placing import (
    PREFERRED,
    REQUIRED,
    TERM,
    attracted,
    claimed,
    listening,
    repelled,
    spreading,
    volume,
    web,
    zoned,
)
from trial import counts

CHECK = "fitting-pod-binds"
REFUSABLE = "the pod fits only on nodes that some schedulers refuse"
TO_DNS = {"matchExpressions": [{"key": "app", "operator": "In", "values": ["dns"]}]}


def with_status(thing, **status):
    return {**thing, "status": {**thing["status"], **status}}


def with_condition(kind, status):
    conditions = [{"type": "Ready", "status": "True"}, {"type": kind, "status": status}]
    return with_status(zoned("a"), conditions=conditions[kind == "Ready" :])


def repelling(namespace="default", on="a", **term):
    affinity = {"podAntiAffinity": {REQUIRED: [{**TERM, **term}]}}
    return pod("resident", "1m", on=on, affinity=affinity, metadata={"namespace": namespace})


def requiring(*terms):
    return web(affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}})


def expression(key, operator, *values, of="matchExpressions"):
    return {of: [{"key": key, "operator": operator, "values": list(values)}]}


def asking(name, requests, **more):
    return pod(name, containers=[{"name": "c", "resources": {"requests": requests}}], **more)


def holding(wanted, **status):
    return with_status(pod("resident", wanted, on="a"), **status)


SHOP = manifest("Namespace", "shop", metadata={"labels": {"team": "shop"}})
DEFAULT = manifest("Namespace", "default", metadata={"labels": {"team": "web"}})
HELD = {"containerStatuses": [{"name": "main", "resources": {"requests": {"cpu": "900m"}}}]}
ALLOCATED = {"containerStatuses": [{"name": "main", "allocatedResources": {"cpu": "900m"}}]}
A = zoned("a")
FULL_WEST = [zoned("b", "west"), pod("filler", on="b")]
WEB_ON_A = web(name="resident", on="a")
DYING = {"deletionTimestamp": "2025-01-01T00:00:00Z"}

FITS = {
    "preferred-node": [A, web(affinity={"nodeAffinity": {PREFERRED: [{"weight": 1}]}})],
    "preferred-pod": [A, web(affinity={"podAntiAffinity": {PREFERRED: [{"weight": 1}]}})],
    "soft-spread": [A, web(**spreading(whenUnsatisfiable="ScheduleAnyway"))],
    "required-node": [
        A,
        requiring(expression("zone", "In", "west"), expression("rank", "Gt", "4")),
    ],
    "named-node": [A, requiring(expression("metadata.name", "In", "a", of="matchFields"))],
    "selected-node": [zoned("b", "west"), A, web(nodeSelector={"rank": "5", "zone": "east"})],
    "nfs": [A, web(volumes=[{"name": "v", "nfs": {"server": "s", "path": "/"}}])],
    "vendor-condition": [with_condition("KernelReady", "True"), web()],
    "repels-others": [A, repelling(labelSelector=TO_DNS), web()],
    "repels-nobody": [A, repelling(labelSelector=None), web()],
    "repels-in-its-namespace": [A, repelling("shop"), web()],
    "repels-in-listed": [A, repelling(namespaces=["shop"]), web()],
    "repels-in-selected": [
        *(SHOP, DEFAULT, A, web()),
        repelling("shop", namespaceSelector={"matchLabels": {"team": "shop"}}),
    ],
    "repels-in-its-zone": [zoned("a"), zoned("b", "west"), repelling(on="b"), web()],
    "beside-its-like": [A, WEB_ON_A, web(**attracted())],
    "first-of-its-like": [A, web(**attracted())],
    "away-from-its-like": [A, zoned("b", "west"), WEB_ON_A, web(**repelled())],
    "spread": [A, *FULL_WEST, web(**spreading())],
    "spread-over-its-nodes": [
        *(A, *FULL_WEST, WEB_ON_A),
        web(nodeSelector={"zone": "east"}, **spreading()),
    ],
    "other-port": [A, pod("resident", on="a", **listening(81)), web(**listening(80))],
    "bound-claim": [A, *volume("east"), web(**claimed())],
    "own-nomination": [A, with_status(web(), nominatedNodeName="a")],
    "beside-unlisted": [A, asking("resident", {"example.com/gpu": "1"}, on="a"), web()],
    "beside-shrinking": [A, holding("1m", resize="InProgress", **HELD), web("100m")],
}

FITS_NOWHERE = {
    "large": [A, web("2")],
    "large-and-constrained": [A, web("2", affinity={"podAffinity": {REQUIRED: [TERM]}})],
    "selector": [A, web(nodeSelector={"disk": "fast"})],
    "required-node": [A, requiring(expression("rank", "Lt", "5"), {})],
    "named-node": [A, requiring(expression("metadata.name", "NotIn", "a", of="matchFields"))],
    "gated": [A, web(schedulingGates=[{"name": "g"}])],
    "tainted": [{**A, "spec": {"taints": [{"key": "k", "effect": "NoSchedule"}]}}, web()],
    "cordoned": [{**A, "spec": {"unschedulable": True}}, web()],
    "repelled": [A, zoned("b"), repelling(), web()],
    "repelled-from-afar": [A, repelling("shop", namespaceSelector={}), web()],
    "drawn-to-none": [A, pod("p", **attracted())],
    "repels-all": [A, WEB_ON_A, web(**repelled())],
    "skewed": [A, *FULL_WEST, WEB_ON_A, web(**spreading())],
    "too-few-domains": [A, WEB_ON_A, web(**spreading(minDomains=2))],
    "port-taken": [A, pod("resident", on="a", **listening(80)), web(**listening(80))],
    "volume-elsewhere": [A, *volume("west"), web(**claimed())],
    "claim-taken": [
        *(A, *volume(mode="ReadWriteOncePod"), web(**claimed())),
        web(name="resident", on="a", **claimed()),
    ],
    "overfull": [A, asking("resident", {"memory": "1Ti"}, on="a"), web()],
    "unlisted": [A, asking("p", {"example.com/gpu": "1"})],
    "not-shrunk-yet": [A, holding("1m", **HELD), web("101m")],
    "still-allocated": [A, holding("1m", **ALLOCATED), web("101m")],
    "fractional-bytes": [
        *(A, asking("resident", {"memory": "15.3Gi"}, on="a")),
        asking("p", {"memory": "0.7Gi"}),
    ],
}

DOUBTFUL = {
    "unready": [with_condition("Ready", "Unknown"), web()],
    "pressure": [with_condition("DiskPressure", "True"), web()],
    "size-unknown": [A, holding("1m", resize="InProgress"), web()],
    "size-by-claim": [A, holding("1m", nodeAllocatableResourceClaimStatuses=[{}]), web()],
}

UNREADABLE = {"nodeAffinity": {PREFERRED: [{"preference": expression("rank", "Gt", "1.5")}]}}
UNKNOWN = {
    "the pod has a node affinity that a scheduler may be unable to read": [
        A,
        web(affinity=UNREADABLE),
    ],
    "the pod tolerates a cordon, which not every scheduler honours": [
        {**A, "spec": {"unschedulable": True}},
        web(tolerations=[{"operator": "Exists"}]),
    ],
    "schedulers differ about which pods satisfy the pod's affinity": [
        *(A, web(name="resident", on="a", metadata=DYING)),
        pod("p", "1m", **attracted()),
    ],
    "schedulers differ about which pods an anti-affinity keeps apart": [
        *(A, web(name="resident", on="a", metadata=DYING)),
        web(**repelled()),
    ],
    "schedulers differ about which pods and nodes a spread constraint counts": [
        *(A, *FULL_WEST, web(name="resident", on="a", metadata=DYING)),
        web(**spreading()),
    ],
    "the pod has a claim that is not bound, or whose volume's reach is unclear": [
        A,
        web(**claimed()),
    ],
    "the pod has a volume that a scheduler may limit, or may have to wait for": [
        A,
        web(volumes=[{"name": "v", "gcePersistentDisk": {"pdName": "d"}}]),
    ],
    "the pod is one of a gang": [A, web(schedulingGroup={"podGroupName": "g"})],
    "the pod is in a queue, which may have a quota": [
        A,
        pod("p", metadata={"labels": {"kai.scheduler/queue": "q"}}),
    ],
    "the pod has a field that kubetape does not know": [A, web(ofALaterRelease=True)],
    "the pod needs a feature that a node must declare": [A, web(hostNetwork=True, hostUsers=False)],
    'the pod names the scheduler "other"': [A, web(schedulerName="other")],
    "the cluster has no nodes": [web()],
}


@pytest.mark.parametrize("things", FITS.values(), ids=FITS)
def test_a_pod_that_fits_is_due(trial, things):
    verdict = trial("scheduler", things, paths=("/api/v1/pods", NODES)).verdict()
    assert "not yet overdue" in verdict["reason"]
    assert counts(verdict, CHECK) == (0, {"its deadline had not passed yet": 1})


@pytest.mark.parametrize("things", FITS_NOWHERE.values(), ids=FITS_NOWHERE)
def test_a_pod_that_is_rightly_left_waiting_has_been_judged(trial, things):
    verdict = trial("scheduler", things, paths=("/api/v1/pods", NODES)).verdict()
    assert (verdict["outcome"], counts(verdict, CHECK)) == ("pass", (1, {}))


@pytest.mark.parametrize("reason", UNKNOWN)
def test_a_pod_whose_fit_is_unknown_is_passed_over(trial, reason):
    verdict = trial("scheduler", UNKNOWN[reason]).verdict()
    assert (verdict["outcome"], counts(verdict, CHECK)) == ("inconclusive", (0, {reason: 1}))


@pytest.mark.parametrize("things", DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_pod_is_passed_over_where_schedulers_differ_about_the_node(trial, things):
    verdict = trial("scheduler", things).verdict()
    assert (verdict["outcome"], counts(verdict, CHECK)) == ("inconclusive", (0, {REFUSABLE: 1}))


@pytest.mark.parametrize(("refuses", "outcome"), [(False, "inconclusive"), (True, "pass")])
def test_a_subject_that_only_leaves_pods_waiting_must_have_looked_at_them(trial, refuses, outcome):
    run = trial("scheduler", [*UNKNOWN["the pod is one of a gang"], pod("large", "9")])
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    if refuses:
        run.client.call("PATCH", f"{PODS}/p/status", {"status": {"conditions": [refusal]}})
    assert run.verdict()["outcome"] == outcome


def test_room_may_be_kept_for_a_pod_that_waits_for_its_gang(trial):
    member = pod("member", schedulingGroup={"podGroupName": "g"})
    assert counts(trial("scheduler", [A, member, web()]).verdict(), CHECK)[1] == {
        "the pod is one of a gang": 1,
        "the room may be kept for a pod that waits for a volume or a gang": 1,
    }


def test_a_pod_is_not_due_while_its_volume_is_withheld(trial):
    paths = (PODS, NODES, "/api/v1/persistentvolumes")
    disk, claim = volume("east")
    things = [A, claim, web(**claimed())]
    run = trial("scheduler", things, "--fault", "hold resource=persistentvolumes", paths=paths)
    run.client.call("POST", paths[2], disk)
    reason = "the subject had not been shown all that it needed"
    assert counts(run.verdict(), CHECK) == (0, {reason: 1})


def test_a_pod_that_another_kept_out_may_sleep_past_the_deadline(trial):
    run = trial("scheduler", [A, repelling(), web()], "--deadline", "1ms")
    refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    run.client.call("PATCH", f"{PODS}/p/status", {"status": {"conditions": [refusal]}})
    run.running.client("kubectl").call("DELETE", f"{PODS}/resident?gracePeriodSeconds=0")
    run.comes_to_wait(True)
    assert run.outcome_past_the_deadline() == "inconclusive"


def test_a_pod_whose_node_is_gone_may_be_in_any_domain(trial):
    verdict = trial("scheduler", [A, web(name="resident", on="gone"), web(**repelled())]).verdict()
    reason = "schedulers differ about which pods an anti-affinity keeps apart"
    assert counts(verdict, CHECK) == (0, {reason: 1})


def test_a_brief_pod_that_fits_nowhere_is_no_work(trial):
    run = trial("scheduler", [A])
    run.client.call("POST", PODS, web("9"))
    run.client.call("DELETE", f"{PODS}/p")
    assert (run.verdict()["outcome"], counts(run.verdict(), CHECK)) == ("pass", (1, {}))


def test_a_node_is_kept_for_the_pod_that_is_nominated_to_it(trial):
    run = trial("scheduler", [A, with_status(pod("large", "9"), nominatedNodeName="a"), web()])
    run.client.call("PATCH", f"{PODS}/large/status", {"status": {"nominatedNodeName": "a"}})
    assert counts(run.verdict(), CHECK) == (1, {REFUSABLE: 1})


def test_a_pod_that_the_subject_chose_not_to_watch_must_be_bound(trial):
    paths = (f"{PODS}?labelSelector=app!=web", NODES)
    run = trial("scheduler", [A, web()], "--deadline", "1ms", paths=paths)
    run.running.says("fitting-pod-binds has failed")
    [failure] = run.verdict()["failures"]
    assert failure["message"].endswith("the subject's own selector leaves the pod out")
    assert [line["remark"] for line in failure["story"] if "pod" in line["text"]] == [
        "not delivered"
    ]


def test_a_subject_may_keep_to_some_nodes(trial):
    verdict = trial("scheduler", [A, web()], paths=(PODS, f"{NODES}?labelSelector=pool")).verdict()
    reason = "the pod fits only on nodes that the subject does not watch"
    assert counts(verdict, CHECK) == (0, {reason: 1})


def test_room_counts_from_when_it_is_freed(trial):
    run = trial("scheduler", [node("a"), pod("resident", on="a"), web()], "--deadline", "1ms")
    run.wait(2)
    assert "kubetape-poke" not in run.client.get(f"{NODES}/a")["metadata"].get("labels", {})
    run.client.call("DELETE", f"{PODS}/resident?gracePeriodSeconds=0")
    run.running.says("fitting-pod-binds has failed")


def test_room_counts_from_when_a_pod_has_shrunk(trial):
    run = trial("scheduler", [A, holding("1m", **HELD), web("500m")], "--deadline", "1h")
    run.wait(2)
    run.comes_to_wait(False)
    shrunk = [{"name": "main", "resources": {"requests": {"cpu": "1m"}}}]
    run.client.call("PATCH", f"{PODS}/resident/status", {"status": {"containerStatuses": shrunk}})
    run.comes_to_wait(True)


@pytest.mark.parametrize(
    "fault",
    [
        "hold resource=pods",
        "drop resource=pods",
        "duplicate count=1",
        "status code=500 resource=pods/binding",
    ],
)
def test_a_fault_that_turns_the_deadline_off_earns_neither_a_failure_nor_a_pass(trial, fault):
    run = trial("scheduler", [A, pod("large", "9")], "--deadline", "1ms", "--fault", fault)
    run.client.call("POST", PODS, web())
    if "status" in fault:
        assert run.bind("p", "a") == 500
    assert run.outcome_past_the_deadline() == "inconclusive"
    assert run.verdict()["reason"].startswith("a fault turned the deadline off, and pods")
