"""Each check, with the test as the subject: it must fail the guilty and spare the innocent."""

import json
import os
import signal
import time

import pytest

from harness import (
    MAPS,
    NODES,
    PODS,
    SCHEDULER,
    binding,
    configmap,
    container,
    make_tape,
    manifest,
    node,
    owner,
    pod,
    script,
)
from lib.client import Client, wait_for

CLASSES = "/apis/scheduling.k8s.io/v1/priorityclasses"


class Trial:
    """A replay with no COMMAND, which gives its verdict when it is stopped."""

    def __init__(self, start, tmp_path, role, things, *arguments):
        self.running = start(
            "replay", make_tape(tmp_path / "t.tape", things), "--as", role, "--json", *arguments
        )
        self.running.says("played")
        self.client = self.running.client()
        paths = (PODS, NODES) if role == "scheduler" else (MAPS, CLASSES)
        self.watches = {path: self.client.watch(path) for path in paths}

    def bind(self, name, target):
        return self.client.send("POST", f"{PODS}/{name}/binding", binding(name, target)).code

    def comes_to_wait(self, waits):
        wait_for(
            f"the checks to have waiting={waits}",
            lambda: self.client.get("/kubetape/v1/checks")["waiting"] == waits,
        )

    def wait(self, seconds):
        """A watch that times out serves as the clock."""
        with self.client.watch(f"/api/v1/secrets?timeoutSeconds={seconds}") as watch:
            assert list(watch) == []

    def is_silent_past_the_deadline(self):
        self.wait(5)
        return self.failures() == [] and self.running.process.returncode == 0

    def failures(self):
        self.running.process.terminate()
        code = self.running.process.wait(60)
        result = json.loads(self.running.stdout)
        has_work_left = "not yet overdue" in result.get("reason", "")
        assert code == (1 if result["failures"] else 3 if has_work_left else 0), result
        return [f"{failure['check']}: {failure['message']}" for failure in result["failures"]]


@pytest.fixture
def trial(start, tmp_path):
    return lambda *arguments: Trial(start, tmp_path, *arguments)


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


def test_nothing_is_said_of_pods_whose_fit_is_unsure(trial):
    tainted = {**node("tainted", "9"), "spec": {"taints": [{"key": "k", "effect": "NoSchedule"}]}}
    cordoned = {**node("cordoned", "9"), "spec": {"unschedulable": True}}
    pods = [
        pod("large", "2"),
        pod("choosy", nodeSelector={"disk": "fast"}),
        pod("affine", affinity={"nodeAffinity": {}}),
        pod("gated", schedulingGates=[{"name": "g"}]),
        pod("stateful", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "c"}}]),
        pod("hosted", containers=[container("1m", ports=[{"hostPort": 80}])]),
        pod("foreign", schedulerName="other"),
    ]
    assert trial(
        "scheduler", [node("a"), tainted, cordoned, *pods], "--deadline", "1ms"
    ).is_silent_past_the_deadline()


def repelling(labels):
    term = {"labelSelector": {"matchLabels": labels}, "topologyKey": "zone"}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    return pod("resident", "1m", on="a", affinity=affinity)


def with_status(thing, **status):
    return {**thing, "status": {**thing["status"], **status}}


WEB = pod("p", "1m", metadata={"labels": {"app": "web"}})
HOG = {"containers": [{"name": "c", "resources": {"requests": {"memory": "1Ti"}}}]}


@pytest.mark.parametrize(
    "things",
    [
        [node("a"), node("b"), repelling({"app": "web"})],
        [with_status(node("a"), conditions=[{"type": "Ready", "status": "Unknown"}])],
        [node("a"), pod("resident", on="a", **HOG)],
        [node("a"), with_status(pod("resident", "1m", on="a"), resize="InProgress")],
    ],
    ids=["repelled", "unready", "overfull", "resizing"],
)
def test_nothing_is_said_where_a_node_is_in_doubt(trial, things):
    assert trial("scheduler", [*things, WEB], "--deadline", "1ms").is_silent_past_the_deadline()


def test_nothing_is_said_of_a_node_that_is_promised_to_another_pod(trial):
    run = trial("scheduler", [node("a"), pod("large", "9")], "--deadline", "1ms")
    run.client.call("PATCH", f"{PODS}/large/status", {"status": {"nominatedNodeName": "a"}})
    run.client.call("POST", PODS, WEB)
    assert run.is_silent_past_the_deadline()


def test_a_pod_is_not_excused_by_what_keeps_others_off(trial):
    others = [pod("choosy", "1m", nodeSelector={"disk": "fast"}), pod("large", "2")]
    things = [node("a"), repelling({"app": "db"}), *others, WEB]
    run = trial("scheduler", things, "--deadline", "1ms")
    run.running.says("fitting-pod-binds has failed")
    assert run.failures()[0].startswith("fitting-pod-binds: default/p is still unbound")


def test_room_counts_from_when_it_is_freed(trial):
    run = trial("scheduler", [node("a"), pod("resident", on="a"), WEB], "--deadline", "1ms")
    run.wait(2)
    assert "kubetape-poke" not in run.client.get(f"{NODES}/a")["metadata"].get("labels", {})
    run.client.call("DELETE", f"{PODS}/resident?gracePeriodSeconds=0")
    run.running.says("fitting-pod-binds has failed")


@pytest.mark.parametrize("fault", ["hold resource=pods", "status code=500 resource=pods/binding"])
def test_nothing_is_said_of_a_pod_that_a_fault_keeps_from_it(trial, fault):
    run = trial("scheduler", [node("a")], "--deadline", "1ms", "--fault", fault)
    run.client.call("POST", PODS, pod("p"))
    if "status" in fault:
        assert run.bind("p", "a") == 500
    assert run.is_silent_past_the_deadline()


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
    assert trial("gc", things, "--deadline", "1ms").is_silent_past_the_deadline()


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
