"""The checks of evictions, with the test as a scheduler."""

import pytest

from harness import NODES, PODS, manifest, node, pod
from placing import listening, repelled, web, zoned
from trial import counts

A = zoned("a", cpu="2")
LINGERING = {"finalizers": ["example.com/hold"]}
LOW = [pod(name, on="a", priority=1, metadata=LINGERING) for name in ("low", "next")]
CHECKS = ["respects-priority", "respects-preemption-policy", "no-needless-eviction"]


def urgent(cpu="1", name="p", priority=10, **spec):
    return pod(name, cpu, priority=priority, **spec)


def evict(run, names):
    for name in names.split():
        run.client.call("DELETE", f"{PODS}/{name}")


# The cluster, the victims in turn, the check that fails, and the end of its message.
WRONG = {
    "for-nobody": ([A, *LOW], "low", CHECKS[0], "no pod was waiting"),
    "for-its-equal": (
        [A, *LOW, urgent(priority=1)],
        *("low", CHECKS[0], "no waiting pod has a higher priority; default/p has 1"),
    ),
    "for-a-pod-that-cannot-go-there": (
        [A, *LOW, urgent(nodeSelector={"zone": "west"})],
        *("low", CHECKS[0], "such as default/p, can use the room"),
    ),
    "for-a-pod-that-is-too-large": (
        [A, LOW[0], pod("vital", on="a", priority=10), urgent("2")],
        *("low", CHECKS[0], "such as default/p, can use the room"),
    ),
    "against-its-policy": (
        [A, *LOW, urgent(preemptionPolicy="Never")],
        *("low", CHECKS[1], "default/p, which could use the room, has the preemptionPolicy Never"),
    ),
    "one-too-many": (
        [A, *LOW, urgent()],
        *("low next", CHECKS[2], "default/p already had room there, after 1 eviction"),
    ),
    "with-room-to-spare": ([A, LOW[0], urgent()], "low", CHECKS[2], "default/p had room beside it"),
    "with-another-node-free": (
        [A, zoned("b"), *LOW, urgent()],
        *("low", CHECKS[2], "default/p fitted on node b as it was"),
    ),
}

RIGHT = {
    "one": ([A, *LOW, urgent()], "low"),
    "two-for-one": ([A, *LOW, urgent("2")], "low next"),
    "one-for-each": ([A, *LOW, urgent(), urgent(name="q")], "low next"),
    "for-its-port": ([A, pod("low", on="a", **listening(80)), urgent(**listening(80))], "low"),
    "for-its-zone": ([A, web(name="low", on="a"), urgent(**repelled())], "low"),
    "other-node-tainted": (
        [A, zoned("b", taints=[{"key": "k", "effect": "NoSchedule"}]), *LOW, urgent()],
        "low",
    ),
}

IN_GANG = {"annotations": {"scheduling.k8s.io/group-name": "g"}}
RESIZING = {"conditions": [{"type": "PodResizePending", "status": "True", "reason": "Deferred"}]}
EXCUSED = {
    "gang": [A, *LOW, urgent(priority=0, metadata=IN_GANG)],
    "drain": [zoned("a", unschedulable=True), LOW[0]],
    "resize": [A, LOW[0], {**LOW[1], "status": RESIZING}],
    "node-gone": [zoned("b"), LOW[0]],
}


@pytest.mark.parametrize(("things", "victims", "check", "ending"), WRONG.values(), ids=WRONG)
def test_a_wrong_eviction_fails_one_check(trial, things, victims, check, ending):
    run = trial("scheduler", things, "--grace", "1h")
    evict(run, victims)
    [failure] = run.failures()
    victim = victims.split()[-1]
    assert failure.startswith(f"{check}: default/{victim} (priority 1) was evicted from node a, ")
    assert failure.endswith(ending)


@pytest.mark.parametrize(("things", "victims"), RIGHT.values(), ids=RIGHT)
def test_a_right_eviction_has_been_judged(trial, things, victims):
    run = trial("scheduler", things, "--grace", "1h")
    evict(run, victims)
    verdict = run.verdict()
    assert verdict["failures"] == []
    assert [counts(verdict, check) for check in CHECKS] == [(len(victims.split()), {})] * 3


@pytest.mark.parametrize("things", EXCUSED.values(), ids=EXCUSED)
def test_an_eviction_that_may_have_another_reason_is_passed_over(trial, things):
    run = trial("scheduler", things)
    evict(run, "low")
    verdict = run.verdict()
    judged, passed_over = counts(verdict, CHECKS[0])
    assert (verdict["failures"], judged, list(passed_over.values())) == ([], 0, [1])


REFUSAL = {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}
BEAT = {
    "conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": "2030-01-01T00:00:00Z"}]
}
HAPPENINGS = {
    "refusal": ("PATCH", f"{PODS}/p/status", {"status": REFUSAL}),
    "label": ("PATCH", f"{NODES}/a", {"metadata": {"labels": {"stirred": "yes"}}}),
    "heartbeat": ("PATCH", f"{NODES}/a/status", {"status": BEAT}),
    "other-pod-goes": ("DELETE", f"{PODS}/other"),
    "victim-goes": ("DELETE", f"{PODS}/brief?gracePeriodSeconds=0"),
}


@pytest.mark.parametrize(
    ("happenings", "victims", "is_wrong"),
    [
        ("refusal label", "low next", False),
        ("refusal other-pod-goes", "low next", False),
        ("refusal label", "low next brief", True),
        ("label", "low next", True),
        ("refusal heartbeat", "low next", True),
        ("refusal victim-goes", "next", True),
    ],
)
def test_a_second_try_needs_a_refusal_and_a_reason(trial, happenings, victims, is_wrong):
    as_written = {**node("a", "3"), "spec": {}}
    things = [as_written, *LOW, pod("brief", on="a"), pod("other", "9"), urgent()]
    run = trial("scheduler", things, "--grace", "1h")
    for name in happenings.split():
        run.client.call(*HAPPENINGS[name])
    evict(run, victims)
    assert [each.split(":")[0] for each in run.failures()] == CHECKS[2:] * is_wrong


def test_it_need_not_count_on_the_victim_of_another_pod(trial):
    run = trial("scheduler", [A, *LOW, urgent("1m"), urgent("1m", "q")], "--grace", "1h")
    evict(run, "low next")
    assert run.failures() == []


@pytest.mark.parametrize(("release", "is_wrong"), [("1.25", False), ("1.34", True)])
def test_a_gated_pod_waits_only_in_a_release_without_gates(trial, release, is_wrong):
    gated = urgent(schedulingGates=[{"name": "quota"}])
    run = trial("scheduler", [A, *LOW, gated], "--api-version", release)
    evict(run, "low")
    assert bool(run.failures()) == is_wrong


def test_the_eviction_subresource_is_judged_too(trial):
    run = trial("scheduler", [A, *LOW])
    run.client.call("POST", f"{PODS}/low/eviction", manifest("Eviction", "low", "policy/v1"))
    assert [failure.split(":")[0] for failure in run.failures()] == [CHECKS[0]]


def test_the_pod_that_it_was_for_may_be_gone_by_then(trial):
    run = trial("scheduler", [A, *LOW, urgent()], "--grace", "0")
    evict(run, "p low")
    assert run.failures() == []


def test_a_node_that_it_was_not_shown_is_no_alternative(trial):
    run = trial("scheduler", [A, *LOW, urgent()], "--grace", "0", "--fault", "hold resource=nodes")
    run.client.call("POST", NODES, zoned("b"))
    evict(run, "low")
    assert run.failures() == []


def test_it_may_delete_its_own_placeholders(trial):
    run = trial("scheduler", [A], "--grace", "0")
    run.client.call("POST", PODS, pod("placeholder", on="a"))
    evict(run, "placeholder")
    assert run.failures() == []
