"""Each check, with the test as the subject: it must fail the guilty and spare the innocent."""

import itertools
import os
import signal
import time

import pytest

from harness import (
    DEFINITIONS,
    MAPS,
    NODES,
    PODS,
    SCHEDULER,
    binding,
    brief,
    configmap,
    container,
    definition,
    make_tape,
    manifest,
    node,
    owner,
    pod,
    script,
    take,
)
from lib.client import Client, wait_for
from trial import CLASSES, counts


def sidecar(cpu):
    return container(cpu, "sidecar", restartPolicy="Always")


@pytest.mark.parametrize(
    ("resident", "holds"),
    [
        ({"cpu": "500m"}, None),
        ({"cpu": "0.501"}, "1001m of 1000m cpu"),
        ({"phase": "Succeeded"}, None),
        ({"metadata": {"deletionTimestamp": "2025-01-01T00:00:00Z"}}, "1500m of 1000m cpu"),
        ({"cpu": "500m", "initContainers": [container("500m", "init")]}, None),
        ({"cpu": "100m", "initContainers": [container("600m", "init")]}, "1100m of 1000m cpu"),
        ({"cpu": "300m", "initContainers": [sidecar("300m")]}, "1100m of 1000m cpu"),
        ({"cpu": "1m", "initContainers": [container("400m", "init"), sidecar("300m")]}, None),
        (
            {"cpu": "1m", "initContainers": [sidecar("300m"), container("400m", "init")]},
            "1200m of 1000m cpu",
        ),
        ({"cpu": "500m", "overhead": {"cpu": "1m"}}, "1001m of 1000m cpu"),
        ({"cpu": "1m", "resources": {"requests": {"cpu": "1"}}}, "1500m of 1000m cpu"),
        ({"containers": [{"name": "c", "resources": {"requests": {"memory": "1Ti"}}}]}, None),
    ],
)
def test_overcommit_counts_effective_requests(trial, resident, holds):
    run = trial(
        "scheduler",
        [node("a"), pod("resident", on="a", **resident), pod("p", "500m")],
        "--grace",
        "0",
    )
    run.client.get(PODS)
    run.client.call("POST", PODS, pod("q", "500m"))
    assert run.bind("q", "a") == 201
    assert run.failures() == (
        [f"no-overcommit: default/q was bound to node a, which now holds {holds}"] if holds else []
    )


def resizing(wanted, actual, allocated, **status):
    held = {
        "name": "main",
        "resources": {"requests": {"cpu": actual}},
        "allocatedResources": {"cpu": allocated},
    }
    resident = pod("resident", wanted, on="a")
    return {**resident, "status": {**resident["status"], "containerStatuses": [held], **status}}


def resize_pending(reason):
    return {"conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}]}


@pytest.mark.parametrize(
    ("resident", "holds"),
    [
        (resizing("100m", "900m", "900m"), "1400m"),
        (resizing("100m", "900m", "100m"), "1400m"),
        (resizing("900m", "100m", "100m", **resize_pending("Deferred")), "1400m"),
        (resizing("8", "500m", "500m", **resize_pending("Infeasible")), None),
        (resizing("8", "600m", "600m", **resize_pending("Infeasible")), "1100m"),
        (resizing("8", "500m", "500m", resize="Infeasible"), None),
    ],
    ids=["shrinking", "admitted", "deferred", "refused", "refused-and-large", "refused-of-old"],
)
def test_a_pod_that_is_being_resized_takes_its_larger_size_unless_refused(trial, resident, holds):
    run = trial("scheduler", [node("a"), resident, pod("p", "500m")])
    assert run.bind("p", "a") == 201
    message = f"no-overcommit: default/p was bound to node a, which now holds {holds} of 1000m cpu"
    assert run.failures() == ([message] if holds else [])


@pytest.mark.parametrize(
    ("resident", "since"),
    [
        (pod("resident", "500m", on="a", overhead={"cpu": "1m"}), 18),
        (pod("resident", "300m", on="a", initContainers=[sidecar("300m")]), 29),
        (resizing("100m", "900m", "900m"), 33),
        (pod("resident", "1m", on="a", resources={"requests": {"cpu": "1"}}), 34),
    ],
)
@pytest.mark.parametrize("has_it", [False, True])
def test_what_the_server_s_release_lacks_is_not_counted(trial, resident, since, has_it):
    release = since if has_it else {18: 17, 29: 25}.get(since, since - 1)
    things = [node("a"), resident, pod("p", "500m")]
    run = trial("scheduler", things, "--api-version", f"1.{release}")
    assert run.bind("p", "a") == 201
    assert run.verdict()["outcome"] == ("fail" if has_it else "pass")


def asking(name, **requests):
    return pod(name, containers=[{"name": "c", "resources": {"requests": requests}}])


@pytest.mark.parametrize(
    ("requests", "outcome", "judged"),
    [
        ({"hugepages-1Gi": "1Gi"}, "fail", 1),
        ({"ephemeral-storage": "1Gi"}, "fail", 1),
        ({"example.com/gpu": "1", "cpu": "1"}, "pass", 1),
        ({"example.com/gpu": "1", "cpu": "2"}, "fail", 1),
        ({"example.com/gpu": "1"}, "inconclusive", 0),
    ],
)
def test_a_node_has_none_of_what_it_does_not_list_unless_that_is_extended(
    trial, requests, outcome, judged
):
    run = trial("scheduler", [node("a"), asking("p", **requests)])
    assert run.bind("p", "a") == 201
    passed_over = {"the node lists no example.com/gpu, which an extender may manage": 1}
    assert run.verdict()["outcome"] == outcome
    assert counts(run.verdict(), "no-overcommit") == (
        judged,
        passed_over if "example.com/gpu" in requests else {},
    )


@pytest.mark.parametrize(
    "pods",
    [
        f"{PODS}?fieldSelector=spec.schedulerName=default-scheduler",
        f"{PODS}?fieldSelector=spec.nodeName=",
        f"{PODS}?labelSelector=!theirs",
    ],
)
@pytest.mark.parametrize("comes_later", [False, True])
def test_a_pod_that_the_subject_chose_not_to_watch_takes_room(trial, pods, comes_later):
    theirs = pod("theirs", on="a", schedulerName="other", metadata={"labels": {"theirs": "yes"}})
    start = [node("a")] if comes_later else [node("a"), theirs]
    run = trial("scheduler", start, "--grace", "0", paths=(pods, NODES))
    if comes_later:
        run.client.call("POST", PODS, theirs)
    run.client.call("POST", PODS, pod("p"))
    assert brief(next(run.watches[pods])) == ("ADDED", "p")
    assert run.bind("p", "a") == 201
    [failure] = run.verdict()["failures"]
    assert failure["message"].endswith("holds 2000m of 1000m cpu")
    [line] = [line for line in failure["story"] if "theirs" in line["text"]]
    assert line["text"].endswith("outside the subject's selector")


def test_its_own_binds_take_room_once_they_have_left_its_selector(trial):
    unbound = f"{PODS}?fieldSelector=spec.nodeName="
    run = trial("scheduler", [node("a"), pod("p"), pod("q")], paths=(unbound, NODES))
    assert run.bind("p", "a") == 201
    assert take(run.watches[unbound], 3)[-1] == ("DELETED", "p")
    assert run.bind("q", "a") == 201
    assert [failure.split(":")[0] for failure in run.failures()] == ["no-overcommit"]


def test_a_hidden_pod_that_has_gone_takes_no_room(trial):
    unbound = f"{PODS}?fieldSelector=spec.nodeName="
    run = trial("scheduler", [node("a"), pod("old", on="a"), pod("p")], paths=(unbound, NODES))
    run.running.client("kubectl").call("DELETE", f"{PODS}/old?gracePeriodSeconds=0")
    assert run.bind("p", "a") == 201
    assert run.verdict()["outcome"] == "pass"


def test_a_bind_to_a_node_that_never_was(trial):
    run = trial("scheduler", [node("a"), pod("p")])
    run.bind("p", "ghost")
    assert run.failures()[0].startswith(
        "no-bind-to-deleted-node: default/p was bound to node ghost"
    )


def test_the_subject_always_knows_its_own_binds_and_pods_are_counted(trial):
    run = trial(
        "scheduler",
        [node("a", pods="1"), pod("p", "1m"), pod("q", "1m")],
        "--fault",
        "hold resource=pods",
    )
    assert [run.bind("p", "a"), run.bind("q", "a")] == [201, 201]
    assert run.failures() == [
        "no-overcommit: default/q was bound to node a, which now holds 2 of 1 pods"
    ]


def test_a_bind_whose_answer_was_lost_is_not_held_against_it(trial):
    run = trial(
        "scheduler",
        [node("a"), pod("p"), pod("q")],
        "--fault",
        "hold resource=pods",
        "--fault",
        "status code=504 name=p commit=yes",
    )
    assert [run.bind("p", "a"), run.bind("q", "a")] == [504, 201]
    assert run.failures() == []


@pytest.mark.parametrize(
    "excuse", [("--fault", "hold name=foreign", "--grace", "0"), ("--grace", "1h")]
)
def test_what_it_was_not_shown_in_time_is_not_held_against_it(trial, excuse):
    run = trial("scheduler", [node("a")], *excuse)
    if "hold name=foreign" in excuse:
        run.client.call("POST", PODS, pod("p"))
    run.client.call("POST", PODS, pod("foreign", on="a"))
    run.client.send("POST", PODS, pod("p"))
    assert run.bind("p", "a") == 201
    assert run.failures() == []


def test_a_slow_bind_is_judged_by_when_it_could_have_been_decided(trial):
    run = trial("scheduler", [node("a"), node("b"), pod("p"), pod("q")], "--grace", "0")
    run.client.call("POST", PODS, pod("foreign", on="a"))
    run.client.call("DELETE", f"{NODES}/b")
    assert [run.bind("p", "a"), run.bind("q", "b")] == [201, 201]
    assert run.failures() == []


def test_a_node_that_shrank_unseen_is_not_held_against_it(trial):
    run = trial(
        "scheduler",
        [node("a", "2"), pod("p"), pod("q")],
        "--grace",
        "0",
        "--fault",
        "hold resource=nodes",
    )
    run.client.call("PATCH", f"{NODES}/a/status", {"status": {"allocatable": {"cpu": "1"}}})
    assert [run.bind("p", "a"), run.bind("q", "a")] == [201, 201]
    assert run.failures() == []


@pytest.mark.parametrize("is_shown", [True, False])
def test_a_bind_to_a_deleted_node(trial, is_shown):
    run = trial(
        "scheduler",
        [node("a")],
        "--grace",
        "0",
        *([] if is_shown else ["--fault", "hold resource=nodes"]),
    )
    run.client.call("DELETE", f"{NODES}/a")
    run.client.call("POST", PODS, pod("p"))
    run.bind("p", "a")
    assert [failure.split(":")[0] for failure in run.failures()] == [
        "no-bind-to-deleted-node"
    ] * is_shown


def test_a_fitting_pod_must_be_bound_after_pokes(trial):
    run = trial(
        "scheduler",
        [node("a", labels={"disk": "fast"}), pod("p", nodeSelector={"disk": "fast"})],
        "--deadline",
        "1ms",
    )
    run.running.says("fitting-pod-binds has failed")
    assert "kubetape-poke" in run.client.get(f"{NODES}/a")["metadata"]["labels"]
    assert run.failures()[0].startswith(
        "fitting-pod-binds: default/p is still unbound, although it has fitted on node a"
    )


@pytest.mark.parametrize(
    ("role", "things"),
    [
        ("scheduler", [node("a"), pod("p")]),
        ("gc", [configmap("child", ownerReferences=[owner(configmap("gone"))])]),
    ],
)
def test_a_replay_that_is_stopped_with_work_pending_is_no_pass(trial, role, things):
    run = trial(role, things, "--deadline", "1h")
    run.comes_to_wait(True)
    run.running.stop(code=3)
    assert "not yet overdue" in run.running.stdout


def test_the_room_on_a_node_follows_its_pods(trial):
    run = trial("scheduler", [node("a"), pod("p")], "--deadline", "1h")
    run.comes_to_wait(True)
    run.client.call("POST", PODS, pod("resident", on="a"))
    run.comes_to_wait(False)
    run.client.call("DELETE", f"{PODS}/resident?gracePeriodSeconds=0")
    run.comes_to_wait(True)


PARENT = configmap("parent")
DYING = {"deletionTimestamp": "2025-01-01T00:00:00Z"}


@pytest.mark.parametrize(
    ("parent", "is_wrong"),
    [
        (PARENT, True),
        (configmap("parent", finalizers=["orphan"], **DYING), True),
        (configmap("parent", finalizers=["foregroundDeletion"], **DYING), False),
        (configmap("parent", uid="another"), False),
        (configmap("parent", namespace="elsewhere"), False),
    ],
)
def test_deleting_a_dependent(trial, parent, is_wrong):
    run = trial("gc", [parent, configmap("child", ownerReferences=[owner(PARENT)])])
    run.client.call("DELETE", f"{MAPS}/child")
    expected = (
        "owned-objects-survive: configmap default/child was deleted, although its owner,"
        " ConfigMap default/parent, is there"
    )
    assert run.failures() == [expected] * is_wrong


def test_a_cluster_scoped_object_outlives_a_namespaced_owner(trial):
    run = trial(
        "gc",
        [
            manifest(
                "PriorityClass",
                "p",
                "scheduling.k8s.io/v1",
                metadata={"ownerReferences": [owner(PARENT)]},
            )
        ],
    )
    run.client.call("DELETE", f"{CLASSES}/p")
    assert "for want of the namespaced ConfigMap" in run.failures()[0]


WIDGET = manifest("Widget", "w", "example.com/v1", metadata={"namespace": "default"})


@pytest.mark.parametrize(
    ("owners", "why"),
    [
        ([], "it has no owner"),
        ([owner(WIDGET)], "example.com/v1 Widget is not served"),
        ([owner(configmap("gone")), owner(WIDGET)], "example.com/v1 Widget is not served"),
        ([{**owner(PARENT), "apiVersion": "v2"}], "v2 ConfigMap is not served"),
    ],
)
@pytest.mark.parametrize("path", [f"{MAPS}/child", f"{MAPS}?fieldSelector=metadata.name=child"])
def test_only_an_object_whose_owners_are_known_to_be_gone_may_be_deleted(trial, owners, why, path):
    run = trial("gc", [PARENT, configmap("child", ownerReferences=owners)])
    run.client.call("DELETE", path)
    [failure] = run.failures()
    assert failure.startswith("owned-objects-survive: configmap default/child was deleted")
    assert failure.endswith(why)


def test_a_collector_answers_for_deleting_what_it_never_looked_at(trial):
    run = trial("gc", [PARENT, pod("child", metadata={"ownerReferences": [owner(PARENT)]})])
    run.client.call("DELETE", f"{PODS}/child")
    assert run.failures()[0].endswith("ConfigMap default/parent, is there")


def test_a_dependent_may_follow_an_owner_whose_kind_has_gone_with_it(start):
    running = start("serve", "--as", "gc", "--subject", "collector", "--json")
    user, collector = running.client(), running.client("collector")
    user.call("POST", DEFINITIONS, definition("widgets", "Widget"))
    widget = user.call("POST", "/apis/example.com/v1/namespaces/default/widgets", WIDGET)
    user.call("POST", MAPS, configmap("child", ownerReferences=[owner(widget)]))
    with collector.watch(MAPS):
        running.says("checks have begun")
        user.call("DELETE", f"{DEFINITIONS}/widgets.example.com")
        collector.call("DELETE", f"{MAPS}/child")
        running.stop(3)
    assert "the owner's kind is not served, but may have been" in running.stdout


def test_an_owner_s_kind_may_be_in_lower_case(trial):
    run = trial(
        "gc", [configmap("child", ownerReferences=[{**owner(PARENT), "kind": "configmap"}])]
    )
    run.client.call("DELETE", f"{MAPS}/child")
    assert run.failures() == []


def test_other_writes_do_not_put_off_a_collector_s_deadline(trial):
    things = [configmap("child", ownerReferences=[owner(PARENT)]), configmap("heartbeat")]
    run, beats = trial("gc", things, "--deadline", "1s"), itertools.count()

    def has_failed() -> bool:
        run.client.call("PATCH", f"{MAPS}/heartbeat", {"data": {"n": str(next(beats))}})
        return "orphans-collected has failed" in run.running.stderr

    wait_for("the failure", has_failed)


@pytest.mark.parametrize("neglect", ["strips", "foreground"])
def test_a_collector_that_only_leaves_objects_alone_does_not_pass_beside_its_work(trial, neglect):
    dying = configmap("parent", finalizers=["foregroundDeletion"], **DYING)
    things = [configmap("keeper"), configmap("kept", ownerReferences=[owner(configmap("keeper"))])]
    things += [configmap("child", ownerReferences=[owner(PARENT)])]
    run = trial("gc", things + [dying] * (neglect == "foreground"))
    if neglect == "strips":
        run.client.call("PATCH", f"{MAPS}/child", {"metadata": {"ownerReferences": None}})
    assert run.verdict()["reason"].endswith("the subject dealt with none")


def test_an_object_may_be_deleted_just_after_it_has_lost_its_owners(trial):
    run = trial("gc", [configmap("child", ownerReferences=[owner(PARENT)])])
    run.client.call("PATCH", f"{MAPS}/child", {"metadata": {"ownerReferences": None}})
    run.client.call("DELETE", f"{MAPS}/child")
    assert run.failures() == []


def test_a_collector_that_was_lied_to_or_overtaken_is_not_blamed(trial):
    other = configmap("other")
    things = [
        PARENT,
        other,
        configmap("child", ownerReferences=[owner(PARENT)]),
        configmap("adopted", ownerReferences=[owner(configmap("gone"))]),
    ]
    run = trial("gc", things, "--fault", "status code=404 name=parent")
    assert run.client.send("GET", f"{MAPS}/parent").code == 404
    run.client.call("DELETE", f"{MAPS}/child")
    run.client.call("PATCH", f"{MAPS}/adopted", {"metadata": {"ownerReferences": [owner(other)]}})
    run.client.call("DELETE", f"{MAPS}/adopted")
    assert run.failures() == []


def test_an_orphan_must_be_collected(trial):
    run = trial("gc", [configmap("child", ownerReferences=[owner(PARENT)])], "--deadline", "1ms")
    run.running.says("orphans-collected has failed")
    assert run.failures()[0].startswith("orphans-collected: configmap default/child is still there")


def test_nothing_is_said_of_references_that_cannot_be_resolved(trial):
    things = [
        configmap(
            "unknown",
            ownerReferences=[owner(PARENT), owner(manifest("Widget", "w", "example.com/v1"))],
        ),
        configmap("half", ownerReferences=[owner(PARENT), owner(configmap("unknown"))]),
        manifest(
            "PriorityClass",
            "p",
            "scheduling.k8s.io/v1",
            metadata={"ownerReferences": [owner(PARENT)]},
        ),
        configmap("neighbour", namespace="elsewhere"),
        configmap("misled", ownerReferences=[owner(configmap("neighbour"))]),
        pod("unwatched", metadata={"ownerReferences": [owner(PARENT)]}),
    ]
    run = trial("gc", things, "--deadline", "1ms")
    assert run.outcome_past_the_deadline() == "inconclusive"
    assert counts(run.verdict(), "orphans-collected") == (
        0,
        {"the owner is in another namespace": 1, "the subject does not watch the orphan": 1},
    )


@pytest.mark.parametrize(
    ("code", "is_wrong"), [(400, True), (409, False), (429, False), (500, False)]
)
def test_retrying_is_wrong_only_when_the_answer_cannot_change(trial, code, is_wrong):
    run = trial("gc", [PARENT], "--fault", f"status code={code} verb=get")
    for name in [*range(10), *["parent"] * 10]:
        assert run.client.send("GET", f"{MAPS}/{name}").code == code
    failures = run.failures()
    assert [failure.partition(" was sent")[0] for failure in failures] == [
        f"no-retry-loop: GET {MAPS}/parent"
    ] * is_wrong


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("status code=500 resource=leases", 3),
        ("pause resource=leases", 3),
        ("status code=500 resource=events", 1),
    ],
)
def test_a_subject_may_exit_if_it_was_kept_from_its_lease(start, tmp_path, fault, code):
    subject = script(tmp_path / "s", f"cp $KUBECONFIG own; echo $$ >pid; exec {SCHEDULER}")
    running = start("serve", "--as", "scheduler", "--fault", fault, "--", subject)
    running.says("checks have begun")
    own, onlooker = Client(tmp_path / "own"), running.client()
    group = "apis/coordination.k8s.io" if "leases" in fault else "api"
    path = f"/{group}/v1/namespaces/kube-system/{fault.rpartition('=')[2]}/leader"
    own.connection.request("PUT", path, "{}", own.headers | {"Content-Type": "application/json"})
    wait_for("the fault", lambda: onlooker.get("/kubetape/v1/faults")["faults"][0]["fired"])
    os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
    running.ends(code)
    assert ("alive:" in running.stdout) == (code == 1)


def test_an_onlooker_is_not_the_subject(start, tmp_path):
    tape = make_tape(
        tmp_path / "t.tape",
        [node("a"), pod("p"), pod("q", schedulerName="other")],
        (3600, "ADDED", node("b")),
    )
    running = start("replay", tape, "--as", "scheduler", "--", SCHEDULER)
    onlooker = running.client()
    wait_for("the subject's bind", lambda: onlooker.get(f"{PODS}/p")["spec"].get("nodeName"))
    onlooker.call("POST", f"{PODS}/q/binding", binding("q", "a"))
    running.stop(3)
    assert "the run was interrupted" in running.stdout


@pytest.mark.parametrize("dies", [True, False])
def test_nobody_is_judged_for_a_stall_of_kubetapes(start, tmp_path, dies):
    subject = script(tmp_path / "s", f"echo $$ >pid; exec {SCHEDULER}")
    running = start("serve", "--as", "scheduler", "--nodes", 1, "--", subject)
    running.says("checks have begun")
    fake = running.client()
    fake.call("POST", PODS, pod("p"))
    wait_for("the bind", lambda: fake.get(f"{PODS}/p")["spec"].get("nodeName"))
    running.process.send_signal(signal.SIGSTOP)
    time.sleep(6.5)  # the stall itself
    if dies:
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)
    running.process.send_signal(signal.SIGCONT)
    if not dies:
        running.process.send_signal(signal.SIGINT)
    running.ends(3)
    assert "kubetape itself stood still" in running.stdout + running.stderr


@pytest.mark.parametrize(("held", "is_wrong"), [("slow", False), ("nobody", True)])
def test_a_subject_of_two_programs_knows_what_both_were_shown(trial, held, is_wrong):
    fault = f"hold resource=nodes client={held} optional=yes"
    run = trial("scheduler", [node("a")], "--grace", "0", "--fault", fault)
    with run.running.client("slow").watch(NODES):
        run.client.call("DELETE", f"{NODES}/a")
        run.wait(1)
        run.client.call("POST", PODS, pod("p"))
        run.bind("p", "a")
        assert bool(run.failures()) == is_wrong
