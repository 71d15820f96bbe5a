"""`replay`: what comes back, what is withheld, and the verdicts of real subjects."""

import json
import re

import pytest

from harness import (
    COLLECTOR,
    MAPS,
    NODES,
    PODS,
    ROOT,
    SCHEDULER,
    binding,
    brief,
    configmap,
    exported,
    kubetape,
    make_tape,
    manifest,
    names,
    node,
    owner,
    pod,
    real,
    take,
)
from lib.client import wait_for

RECREATE = ("--fault", "recreate-node name=a at=1s")
QUICK = ("--settle", "500ms")


def played(start, tape, *arguments):
    running = start("replay", tape, *arguments)
    running.says("played")
    return running.client()


def verdict(tape, role, *arguments, code=0):
    return json.loads(
        kubetape("replay", tape, "--as", role, "--json", *arguments, code=code).stdout
    )


def test_objects_come_back_as_recorded(start, tmp_path):
    recorded = pod(
        "p",
        metadata={
            "uid": "u",
            "resourceVersion": "777",
            "creationTimestamp": "2020-01-01T00:00:00Z",
        },
        fromTheFuture={"a": 1},
    )
    widget = manifest("Widget", "w", "example.com/v1")
    fake = played(start, make_tape(tmp_path / "t.tape", [recorded], (0.01, "ADDED", widget)))
    served = fake.get(f"{PODS}/p")
    assert served["metadata"].pop("resourceVersion") != recorded["metadata"].pop("resourceVersion")
    assert served == recorded
    assert fake.call("PATCH", f"{PODS}/p", {"metadata": {"labels": {"a": "b"}}})["spec"][
        "fromTheFuture"
    ] == {"a": 1}
    assert names(fake.get("/apis/example.com/v1/widgets")["items"]) == ["w"]


def test_a_quote_in_a_tape_s_api_version_spoils_no_document(start, tmp_path):
    version = 'a":"/v1"'
    fake = played(start, make_tape(tmp_path / "t.tape", [manifest("Widget", "w", version)]))
    aggregated = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
    assert 'a":"' in [group["name"] for group in fake.get("/apis")["groups"]]
    groups = fake.send("GET", "/apis", headers={"Accept": aggregated}).json["items"]
    (listed,) = (group for group in groups if group["metadata"]["name"] == 'a":"')
    assert listed["versions"][0]["resources"][0]["responseKind"]["version"] == 'v1"'
    address = fake.get("/openapi/v3")["paths"][f"apis/{version}"]["serverRelativeURL"]
    operation = fake.get(address)["paths"][f"/apis/{version}/widgets"]["get"]
    assert operation["x-kubernetes-group-version-kind"]["group"] == 'a":"'


@pytest.mark.parametrize(
    ("arguments", "present"),
    [
        (["--speed", "max"], "abc"),
        (["--speed", "1e5", "--until", "90m"], "ab"),
        (["--from", "2025-01-01T01:00:00Z", "--until", "1h"], "ab"),
    ],
)
def test_speed_and_span(start, tmp_path, arguments, present):
    tape = make_tape(
        tmp_path / "t.tape",
        [configmap("a")],
        (3600, "ADDED", configmap("b")),
        (7200, "ADDED", configmap("c")),
    )
    assert names(played(start, tape, *arguments).get(MAPS)["items"]) == list(present)


def test_a_fault_keeps_its_place_on_the_tape_and_its_effect_lasts(start, tmp_path):
    labelled = node("a", labels={"later": "yes"})
    tape = make_tape(
        tmp_path / "t.tape", [node("a")], (10, "ADDED", node("b")), (30, "MODIFIED", labelled)
    )
    fake = played(start, tape, "--speed", "max", "--fault", "recreate-node name=a at=20s")
    with fake.watch(f"{NODES}?resourceVersion=1") as watch:
        assert take(watch, 5) == [
            ("ADDED", "a"),
            ("ADDED", "b"),
            ("DELETED", "a"),
            ("ADDED", "a"),
            ("MODIFIED", "a"),
        ]
    metadata = fake.get(f"{NODES}/a")["metadata"]
    assert metadata["labels"] == {"later": "yes"}
    assert metadata["uid"] != "uid-a"


def test_the_clock_waits_for_the_subject_and_speed_max_loses_nothing(tmp_path):
    events = [
        (n + 1, "MODIFIED", {**configmap("c"), "data": {"n": str(n), "pad": "x" * 5000}})
        for n in range(3000)
    ]
    tape = make_tape(tmp_path / "t.tape", [configmap("c")], *events)
    (tmp_path / "watcher.py").write_text(
        "import os, pathlib\nfrom lib.client import Client\n"
        f"for event in Client(pathlib.Path(os.environ['KUBECONFIG'])).watch('{MAPS}'):\n"
        "    print(event['object'].get('data', {}).get('n'), flush=True)\n"
    )
    watcher = ["env", f"PYTHONPATH={ROOT}/tools", "/usr/bin/python3", "watcher.py"]
    run = kubetape("replay", tape, "--speed", "max", "--history", 50, *QUICK, "--", *watcher)
    assert run.stdout.split() == ["None", *map(str, range(3000))]


def decided(thing, on, phase="Pending", *more):
    conditions = [{"type": "PodScheduled", "status": "True"}, *more]
    return {
        **thing,
        "spec": {**thing["spec"], "nodeName": on},
        "status": {"phase": phase, "conditions": conditions},
    }


def test_the_recorded_scheduler_s_decisions_are_withheld(start, tmp_path):
    p, foreign = pod("p"), pod("foreign", schedulerName="other")
    refused = {
        **p,
        "status": {
            "phase": "Pending",
            "nominatedNodeName": "a",
            "conditions": [{"type": "PodScheduled", "status": "False"}],
        },
    }
    running = decided(
        pod("p", metadata={"labels": {"later": "yes"}}),
        "a",
        "Running",
        {"type": "Ready", "status": "True"},
    )
    lease = manifest(
        "Lease", "kube-scheduler", "coordination.k8s.io/v1", metadata={"namespace": "kube-system"}
    )
    tape = make_tape(
        tmp_path / "t.tape",
        [node("a"), node("b"), lease, foreign],
        (1, "ADDED", p),
        (2, "MODIFIED", refused),
        (3, "MODIFIED", decided(p, "a")),
        (4, "MODIFIED", running),
        (5, "ADDED", pod("born-bound", on="a")),
        (6, "MODIFIED", decided(foreign, "a")),
    )
    fake = played(start, tape, "--speed", "max", "--as", "scheduler")
    assert {
        item["metadata"]["name"]: item["spec"].get("nodeName") for item in fake.get(PODS)["items"]
    } == {"p": None, "born-bound": "a", "foreign": "a"}
    waiting = fake.get(f"{PODS}/p")
    assert (waiting["status"], waiting["metadata"]["labels"]) == (
        {"phase": "Pending"},
        {"later": "yes"},
    )
    assert fake.get("/apis/coordination.k8s.io/v1/leases")["items"] == []
    fake.call("POST", f"{PODS}/p/binding", binding("p", "b"))
    wait_for("the kubelet's status", lambda: fake.get(f"{PODS}/p")["status"]["phase"] == "Running")
    bound = fake.get(f"{PODS}/p")
    assert (bound["spec"]["nodeName"], [c["type"] for c in bound["status"]["conditions"]]) == (
        "b",
        ["PodScheduled", "Ready"],
    )


def test_the_summary_sets_the_subject_beside_the_recording(tmp_path):
    p, q = pod("p"), pod("q")
    tape = make_tape(
        tmp_path / "t.tape",
        [node("a"), p],
        (4, "MODIFIED", decided(p, "a")),
        (5, "ADDED", q),
        (7, "MODIFIED", decided(q, "a")),
    )
    summary = verdict(tape, "scheduler", "--speed", "max", *QUICK, "--", SCHEDULER)["summary"]
    assert summary["recording"] == {"bound": 2, "left": 0, "medianSeconds": 2, "longestSeconds": 4}
    assert (summary["subject"]["bound"], summary["subject"]["left"]) == (1, 1)


def test_the_demo_tape_tells_the_reference_scheduler_from_its_bug():
    tape = ROOT / "fixtures/tapes/full-node.tape"
    kubetape("replay", tape, "--as", "scheduler", *RECREATE, *QUICK, "--", SCHEDULER)
    run = kubetape(
        "replay",
        tape,
        "--as",
        "scheduler",
        *RECREATE,
        *QUICK,
        "--save",
        "run.tape",
        "--",
        SCHEDULER,
        "--bug",
        "forget-pods-of-deleted-node",
        code=1,
    )
    assert (
        "no-overcommit: default/second was bound to node a, which now holds 1800m of 1000m cpu"
        in run.stdout
    )
    assert re.search(r"seed \d+.*fired 1 time\n", run.stderr, re.DOTALL)
    assert "verdict   fail" in kubetape("tape", "info", "run.tape").stdout
    assert brief(exported("run.tape")[-1]) == ("MODIFIED", "second")


def test_a_real_recording_convicts_1_18_8_and_clears_1_34_3(start, cluster):
    old, new = real("1.18.8", "kube-scheduler"), real("1.34.3", "kube-scheduler")
    cluster.call("POST", NODES, node("a"))
    cluster.call("POST", PODS, pod("first", "900m", on="a"))
    recorder = start("record", "-o", "t.tape", "--kubeconfig", cluster.kubeconfig)
    recorder.says("recording")
    wait_for(
        "3s of tape",
        lambda: json.loads(kubetape("tape", "info", "t.tape", "--json").stdout)["seconds"] >= 3,
    )
    cluster.call("POST", PODS, pod("second", "900m"))
    wait_for("the pod", lambda: ("ADDED", "second") in map(brief, exported("t.tape")))
    recorder.stop()
    never = ("--fault", "recreate-node name=absent at=1s")
    runs = [
        (start("replay", "t.tape", "--as", "scheduler", *fault, "--", subject), code)
        for subject, fault, code in (
            (old, RECREATE, 1),
            (new, RECREATE, 0),
            (old, (), 0),
            (new, (), 0),
            (new, never, 3),
        )
    ]
    for running, code in runs:
        running.ends(code)
    for words in (
        "no-overcommit",
        "pod default/first (900m) runs on a",
        "recreate-node name=a",
        "POST pods/second/binding a",
    ):
        assert words in runs[0][0].stdout
    assert "never fired" in runs[-1][0].stdout


@pytest.mark.parametrize(
    ("release", "flags"),
    [("1.9.8", []), ("1.18.8", []), ("1.34.3", []), ("1.34.3", ["--leader-elect=true"])],
)
def test_real_schedulers_place_500_pods_on_50_nodes(tmp_path, release, flags):
    nodes, pods = [node(f"n{n}", "10") for n in range(50)], [pod(f"p{n}") for n in range(500)]
    tape = make_tape(
        tmp_path / "t.tape", nodes + pods[:250], *((0.1, "ADDED", p) for p in pods[250:])
    )
    result = verdict(
        tape, "scheduler", "--save", "run.tape", "--", real(release, "kube-scheduler"), *flags
    )
    assert (result["summary"]["subject"]["bound"], result["summary"]["subject"]["left"]) == (500, 0)
    assert any(line["object"]["kind"] == "Lease" for line in exported("run.tape")) == bool(flags)


@pytest.mark.parametrize("release", ["1.22.4", "1.34.3"])
def test_legal_faults_raise_no_false_alarm(tmp_path, release):
    """Pods of another scheduler land just where and when the subject's own do."""
    events = []
    for n in range(40):
        events += [
            (n / 10 + 0.1, "ADDED", pod(f"own{n}")),
            (n / 10 + 0.1, "ADDED", pod(f"foreign{n}", on=f"n{n % 10}")),
        ]
    tape = make_tape(tmp_path / "t.tape", [node(f"n{n}", "4") for n in range(10)], *events)
    faults = [
        "reorder window=1500ms",
        "gap resource=pods at=2s for=500ms",
        "status code=500 resource=pods/binding nth=3 count=2",
        "recreate-node at=3s",
    ]
    arguments = [word for fault in faults for word in ("--fault", fault)]
    assert (
        verdict(tape, "scheduler", "--seed", 1, *arguments, "--", real(release, "kube-scheduler"))[
            "failures"
        ]
        == []
    )


def collector_tape(tmp_path):
    parent, keeper, waiting = configmap("parent"), configmap("keeper"), configmap("waiting")
    child = pod("child", on="a", metadata={"ownerReferences": [owner(parent)]})
    scaled = configmap("scaled-down", ownerReferences=[owner(keeper)])
    blocker = configmap("blocker", ownerReferences=[owner(waiting, blockOwnerDeletion=True)])
    missed = configmap("missed", ownerReferences=[owner(parent)])
    dying = configmap(
        "waiting", deletionTimestamp="2025-01-01T00:00:00Z", finalizers=["foregroundDeletion"]
    )
    return make_tape(
        tmp_path / "t.tape",
        [parent, keeper, waiting, child, scaled, blocker, missed],
        (1, "DELETED", parent),
        (2, "DELETED", child),
        (3, "DELETED", scaled),
        (4, "MODIFIED", dying),
        (5, "DELETED", blocker),
        (6, "DELETED", dying),
    )


def test_the_recorded_collector_s_deletions_are_withheld(start, tmp_path):
    fake = played(start, collector_tape(tmp_path), "--speed", "max", "--as", "gc")
    assert names(fake.get(MAPS)["items"] + fake.get(PODS)["items"]) == [
        "blocker",
        "keeper",
        "missed",
        "scaled-down",
        "waiting",
        "child",
    ]


@pytest.mark.parametrize(
    ("release", "narrow"), [(None, []), (None, ["--only-orphans"]), ("1.18.8", []), ("1.34.3", [])]
)
def test_a_collector_is_compared_with_the_recording(tmp_path, release, narrow):
    subject = real(release, "kube-controller-manager") if release else COLLECTOR
    result = verdict(
        collector_tape(tmp_path),
        "gc",
        "--speed",
        "max",
        *narrow,
        "--save",
        "run.tape",
        "--",
        subject,
    )
    assert result["summary"] == {
        "deletedByBoth": ["configmap default/blocker", "pod default/child"],
        "keptBySubject": [] if narrow else ["configmap default/scaled-down"],
        "deletedBySubject": ["configmap default/missed"],
    }
    assert {("DELETED", "waiting"), ("DELETED", "child")} <= set(map(brief, exported("run.tape")))


def test_a_name_that_gets_another_uid_is_deleted_first(start, tmp_path):
    again = configmap("c", uid="another")
    tape = make_tape(tmp_path / "t.tape", [configmap("c")], (0.01, "MODIFIED", again))
    fake = start("replay", tape, "--paused").client()
    with fake.watch(MAPS) as watch:
        fake.call("POST", "/kubetape/v1/replay/resume", {})
        assert take(watch, 3) == [("ADDED", "c"), ("DELETED", "c"), ("ADDED", "c")]


def test_the_fastest_replay_waits_for_a_slow_watcher(start, tmp_path):
    large = {**configmap("c"), "data": {"a": "x" * 100_000}}
    tape = make_tape(tmp_path / "t.tape", [node("a")], *[(1, "MODIFIED", large)] * 200)
    fake = start("replay", tape, "--paused", "--speed", "max", "--history", "20").client()
    with fake.watch(MAPS) as watch:
        fake.call("POST", "/kubetape/v1/replay/resume", {})
        assert take(watch, 200)[-1] == ("MODIFIED", "c")


def test_a_collector_gets_neither_the_recorded_lease_nor_a_recorded_finalizer(start, tmp_path):
    def held_by(*finalizers):
        return configmap("c", deletionTimestamp="2025-01-01T00:00:00Z", finalizers=finalizers)

    lock = configmap("kube-controller-manager", namespace="kube-system")
    things = [lock, held_by("orphan", "example.com/a", "example.com/b")]
    tape = make_tape(tmp_path / "t.tape", things, (0.01, "MODIFIED", held_by("example.com/b")))
    fake = played(start, tape, "--as", "gc")
    [kept] = fake.get("/api/v1/configmaps")["items"]
    assert kept["metadata"]["finalizers"] == ["example.com/b", "orphan"]
