"""fitting-pod-binds on gangs, with the test as a scheduler that binds nothing."""

import pytest

from harness import NODES, PODS, definition, manifest, pod
from placing import listening, zoned
from trial import counts

CHECK = "fitting-pod-binds"
VOLCANO, PLUGINS, KAI = "scheduling.volcano.sh", "scheduling.x-k8s.io", "scheduling.run.ai"
MARKS = {
    VOLCANO: ("annotations", "scheduling.k8s.io/group-name"),
    PLUGINS: ("labels", "scheduling.x-k8s.io/pod-group"),
    KAI: ("annotations", "pod-group-name"),
}
KINDS = [
    *(("podgroups", "PodGroup", "Namespaced", api) for api in MARKS),
    *(("queues", "Queue", "Cluster", api) for api in (VOLCANO, KAI)),
    ("elasticquotas", "ElasticQuota", "Namespaced", PLUGINS),
]
PATHS = (PODS, NODES, *(f"/apis/{api}/v1/{plural}" for plural, _, _, api in KINDS))


def defined(plural, kind, scope, api):
    made = definition(plural, kind, scope)
    made["metadata"]["name"] = f"{plural}.{api}"
    made["spec"]["group"] = api
    return made


def group(least=1, name="g", api=VOLCANO, phase="Pending", **spec):
    spec, metadata = {"minMember": least, **spec}, {"namespace": "default"}
    status = {"phase": phase}
    return manifest("PodGroup", name, f"{api}/v1", metadata=metadata, spec=spec, status=status)


def queue(name="default", api=VOLCANO, state="Open", **spec):
    return manifest("Queue", name, f"{api}/v1", spec=spec, status={"state": state})


def kai_queue(limit):
    shares = {name: {"quota": -1, "limit": limit} for name in ("cpu", "memory", "gpu")}
    return queue(api=KAI, resources=shares)


def members(names, cpu="1", api=VOLCANO, of="g", **spec):
    place, key = MARKS[api]
    return [pod(name, cpu, metadata={place: {key: of}}, **spec) for name in names]


A, B, QUEUE = zoned("a"), zoned("b", "west"), queue()
SMALL = [zoned(name, cpu="500m") for name in "bc"]
DUE = "its deadline had not passed yet"
IN_QUEUE = "the pod is in a queue, which may have a quota"
IN_GANG = "the pod is one of a gang"
NO_SHARE = "the pod's group may need more than the cluster has left for it"
QUOTA = manifest("ElasticQuota", "q", f"{PLUGINS}/v1", metadata={"namespace": "default"})

# The cluster, how many pods are rightly left waiting, and how many are passed over for each reason.
CASES = {
    "of-one": ([A, QUEUE, group(minResources={"requests.cpu": 9}), *members("p")], 0, {DUE: 1}),
    "of-one-for-kai": ([A, kai_queue(-1), group(api=KAI), *members("p", api=KAI)], 0, {DUE: 1}),
    "on-two-nodes": ([A, B, QUEUE, group(2), *members("pq")], 0, {DUE: 2}),
    "on-one-node": ([A, group(2, api=PLUGINS), *members("pq", "500m", PLUGINS)], 0, {DUE: 2}),
    "more-than-it-needs": ([A, B, QUEUE, group(2), *members("pqr")], 0, {DUE: 3}),
    "the-last": ([A, B, QUEUE, group(2), *members("p"), *members("q", on="a")], 0, {DUE: 1}),
    "unlike": ([A, B, QUEUE, group(2), *members("p"), *members("q", "1m")], 0, {DUE: 2}),
    "too-few-pods": ([A, B, QUEUE, group(3), *members("pq", "1m")], 2, {}),
    "too-few-places": ([A, B, QUEUE, group(3), *members("pqr", "600m")], 3, {}),
    "too-few-suit": (
        [A, B, QUEUE, group(2), *members("pq", nodeSelector={"zone": "east"})],
        *(2, {}),
    ),
    "fits-in-one-order": (
        [A, *SMALL, QUEUE, group(2), *members("p"), *members("q", "500m")],
        *(0, {"the pod's gang may not fit whole": 2}),
    ),
    "behind-a-misfit": (
        [A, QUEUE, group(), *members("p"), *members("q", "9")],
        *(1, {NO_SHARE: 1}),
    ),
    "beside-another-gang": (
        [
            *(A, B, QUEUE, group(2), group(2, "h")),
            *members("pq", "600m"),
            *members("rs", "600m", of="h"),
        ],
        *(0, {"the pod's gang may not fit whole": 4}),
    ),
    "with-ports": (
        [A, QUEUE, group(2), *members("pq", **listening(80))],
        *(0, {"the pods of the gang may be in each other's way": 2}),
    ),
    "one-is-gated": (
        [A, B, QUEUE, group(2), *members("p"), *members("q", schedulingGates=[{"name": "g"}])],
        *(1, {"another pod of the gang may have to wait": 1}),
    ),
    "no-group": ([A, QUEUE, *members("p")], 0, {IN_GANG: 1}),
    "strange-group": (
        [A, QUEUE, group(minTaskMember={"ps": 2}), *members("p")],
        *(0, {"the pod's PodGroup has a field that kubetape does not know": 1}),
    ),
    "ended-group": (
        [A, QUEUE, group(phase="Completed"), *members("p")],
        *(0, {"the pod's PodGroup has ended": 1}),
    ),
    "asks-for-more": ([A, QUEUE, group(minResources={"cpu": 2}), *members("p")], 0, {NO_SHARE: 1}),
    "promised-to-another": (
        [A, QUEUE, group(), group(1, "h", phase="Inqueue", minResources={"cpu": 1}), *members("p")],
        *(0, {NO_SHARE: 1}),
    ),
    "promised-to-itself": (
        [A, QUEUE, group(phase="Inqueue", minResources={"cpu": 1}), *members("p")],
        *(0, {DUE: 1}),
    ),
    "taken-on-a-lost-node": (
        [A, QUEUE, group(), *members("p"), pod("lost", on="gone")],
        *(0, {NO_SHARE: 1}),
    ),
    "no-queue": ([A, group(), *members("p")], 0, {IN_QUEUE: 1}),
    "closed-queue": ([A, queue(state="Closed"), group(), *members("p")], 0, {IN_QUEUE: 1}),
    "limit": ([A, queue(capability={"cpu": 9}), group(), *members("p")], 0, {IN_QUEUE: 1}),
    "kai-limit": ([A, kai_queue(5), group(api=KAI), *members("p", api=KAI)], 0, {IN_QUEUE: 1}),
    "two-queues": (
        [A, QUEUE, queue("other"), group(), group(1, "h", queue="other"), *members("p")],
        *(0, {IN_QUEUE: 1}),
    ),
    "quota-of-the-namespace": ([A, QUOTA, pod("p")], 0, {IN_QUEUE: 1}),
}


def begin(trial, things, *options, paths=PATHS):
    return trial("scheduler", [*(defined(*kind) for kind in KINDS), *things], *options, paths=paths)


@pytest.mark.parametrize(("things", "rightly", "others"), CASES.values(), ids=CASES)
def test_a_pod_is_judged_with_its_group(trial, things, rightly, others):
    assert counts(begin(trial, things).verdict(), CHECK) == (rightly, others)


def test_a_group_means_nothing_to_a_subject_that_does_not_watch_it(trial):
    run = begin(trial, CASES["of-one"][0], paths=(PODS, NODES))
    assert counts(run.verdict(), CHECK) == (0, {IN_GANG: 1})


def test_a_gang_is_not_due_while_its_group_is_withheld(trial):
    run = begin(trial, [A, QUEUE, *members("p")], "--fault", "hold resource=podgroups")
    run.client.call("POST", f"/apis/{VOLCANO}/v1/namespaces/default/podgroups", group())
    reason = "the subject had not been shown all that it needed"
    assert counts(run.verdict(), CHECK) == (0, {reason: 1})


def test_a_gang_that_fits_and_is_left_fails(trial):
    run = begin(trial, CASES["on-two-nodes"][0], "--deadline", "1ms")
    run.running.says("fitting-pod-binds has failed")
    [failure] = run.failures()
    assert failure.endswith("with room for the 2 pods that its PodGroup g needs")


def test_an_eviction_may_be_for_the_quota_of_a_namespace(trial):
    run = begin(trial, [A, QUOTA, pod("borrower", on="a", priority=9), pod("p")])
    run.client.call("DELETE", f"{PODS}/borrower")
    reason = "a gang or a queue may have had a claim to the room"
    assert counts(run.verdict(), "respects-priority") == (0, {reason: 1})
