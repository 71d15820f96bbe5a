"""`replay --as scheduler`: what follows from a decision follows from the subject's."""

import json
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import pytest

from harness import (
    NODES,
    PODS,
    SCHEDULER,
    binding,
    exported,
    kubetape,
    make_tape,
    manifest,
    names,
    node,
    pod,
    real,
)
from histories import (
    EVICTED,
    PREEMPTED,
    Event,
    bound_for,
    changed,
    cordoned,
    deleted,
    disrupted,
    in_order,
    named_node,
    owned_by,
    placed,
    running,
    tainted,
    unschedulable,
)
from lib.client import Client, Json, wait_for

SELECTED = "volume.kubernetes.io/selected-node"
CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims"
VOLUMES = "/api/v1/persistentvolumes"
Cluster = tuple[list[Json], list[Event]]


def at(seconds: float) -> object:
    """The clock runs while the subject works, so a busy machine adds a little."""
    return pytest.approx(seconds, abs=14)


class Run:
    """A saved run: when each pod passed each stage, in seconds of the tape."""

    def __init__(self, folder: Path, cluster: Cluster, *command: object) -> None:
        start, events = cluster
        clock = [(0.5, "ADDED", node("clock", "0"))]
        self.tape = make_tape(folder / "recording.tape", start, *in_order(clock + events))
        self.saved = folder / "run.tape"
        options = ["--as", "scheduler", "--json", "--save", self.saved]
        self.verdict = json.loads(kubetape("replay", self.tape, *options, *command).stdout)
        self.stages: dict[str, dict[str, float]] = defaultdict(dict)
        self.last: dict[str, Json] = {}
        lines = exported(self.saved)
        ticks = (line for line in lines if line["object"]["metadata"]["name"] == "clock")
        origin = datetime.fromisoformat(next(ticks)["time"]).timestamp() - 0.5
        for line in lines:
            thing = line["object"]
            name = thing["metadata"].get("uid", "").removeprefix("uid-")
            self.last[name] = thing
            reached = {
                "came": True,
                "bound": thing.get("spec", {}).get("nodeName")
                or thing.get("spec", {}).get("volumeName"),
                "finished": thing.get("status", {}).get("phase") in ("Succeeded", "Failed"),
                "deleted": "deletionTimestamp" in thing["metadata"] or line["type"] == "DELETED",
                "gone": line["type"] == "DELETED",
            }
            for stage in (stage for stage, is_reached in reached.items() if is_reached):
                moment = datetime.fromisoformat(line["time"]).timestamp() - origin
                self.stages[name].setdefault(stage, moment)

    def __getitem__(self, name: str) -> dict[str, float]:
        return {stage: time for stage, time in self.stages[name].items() if stage != "came"}


def lifetimes() -> Cluster:
    early, late = bound_for("early", "spare"), bound_for("late", "taken")
    done = changed(running(early, "elsewhere"), status={"phase": "Succeeded"})
    blocker = pod("blocker", on="taken")
    job, replica = (
        bound_for("job", "none"),
        bound_for("replica", "none", metadata=owned_by("ReplicaSet")),
    )
    unplaced, last = bound_for("unplaced", "spare"), bound_for("last", "taken-long")
    holder = pod("holder", on="taken-long")
    return [named_node("taken", "1"), named_node("taken-long", "1"), blocker, holder], [
        *placed(early, "elsewhere", 1, 200),
        (260, "MODIFIED", done),
        (290, "DELETED", done),
        *placed(late, "elsewhere"),
        *deleted(running(late, "elsewhere"), 62, 30),
        (150, "DELETED", blocker),
        *placed(job, "elsewhere"),
        *deleted(running(job, "elsewhere"), 60),
        *placed(replica, "elsewhere"),
        *deleted(running(replica, "elsewhere"), 60),
        (1, "ADDED", unplaced),
        (100, "DELETED", unplaced),
        *placed(last, "elsewhere"),
        *deleted(running(last, "elsewhere"), 122, 0),
        (290, "DELETED", holder),
    ]


def troubled(name: str, *node_events: Event, ends: float = 0, reason: str = "") -> Cluster:
    """The recording has NAME-was on that node, and the subject must put NAME-is there."""
    was, now = bound_for(f"{name}-was", "spare"), bound_for(f"{name}-is", name)
    if name == "tainted":
        toleration = {"key": "broken", "operator": "Exists", "tolerationSeconds": 60}
        was, now = (changed(each, spec={"tolerations": [toleration]}) for each in (was, now))
    end = deleted(running(was, name), ends, reason=reason) if ends else []
    return [named_node(name)], [*placed(was, name), *placed(now, "elsewhere"), *node_events, *end]


def troubles() -> list[Cluster]:
    def of(name: str, change: object) -> Event:
        return (100, "MODIFIED", change(named_node(name)))

    daemon = bound_for("daemon", "drained", metadata=owned_by("DaemonSet"))
    both = bound_for("both", "drained")
    return [
        troubled("drained", of("drained", cordoned), ends=140, reason=EVICTED),
        ([], [*placed(daemon, "elsewhere"), *placed(both, "drained")]),
        ([], deleted(running(both, "drained"), 200, reason=EVICTED)),
        troubled("emptied", of("emptied", cordoned), ends=140),
        troubled("cordoned", of("cordoned", cordoned)),
        troubled("tainted", of("tainted", tainted), ends=160),
        troubled("lost", (100, "DELETED", named_node("lost")), ends=150),
        troubled("back", (100, "DELETED", named_node("back")), (110, "ADDED", named_node("back"))),
    ]


def preemptions() -> Cluster:
    """Each urgent pod took the place of a victim on the tape. Only one must do so here."""
    spared = pod("spared", on="left-alone", metadata=owned_by("ReplicaSet"))
    victim = pod(
        "victim",
        on="wanted",
        terminationGracePeriodSeconds=90,
        metadata={**owned_by("Job"), "finalizers": ["batch.kubernetes.io/job-tracking"]},
    )
    mild, urgent = bound_for("mild", "spare", priority=9), bound_for("urgent", "wanted", priority=9)
    member = pod("member", on="left-alone", metadata=owned_by("StatefulSet"))
    again = changed(bound_for("member", "spare"), metadata={"uid": "member-again"})
    return [named_node("left-alone"), named_node("wanted", "1"), spared, victim, member], [
        *placed(mild, "left-alone", 20, 30),
        *deleted(spared, 21, reason=PREEMPTED),
        *placed(urgent, "elsewhere", 20, 21),
        *deleted(member, 21, reason=PREEMPTED),
        *placed(again, "spare", 25, 26),
        *deleted(running(again, "spare"), 200),
    ]


def successions() -> Cluster:
    first = bound_for("heir", "entailed")
    second = changed(bound_for("heir", "spare"), metadata={"uid": "heir-again"})
    tenant = pod("tenant", on="entailed")
    return [named_node("entailed", "1"), tenant], [
        *placed(first, "elsewhere"),
        (50, "DELETED", tenant),
        *deleted(running(first, "elsewhere"), 122, 0),
        *placed(second, "spare", 123, 124),
    ]


def dependencies() -> Cluster:
    """What these pods need goes before the subject has room for them."""
    sitter, short = pod("sitter", "3", on="busy"), manifest("Namespace", "short")
    kept, disk = claim("kept", "disk"), volume("disk", "disk", "busy")
    (_, _, disk), (_, _, kept) = bound_together(kept, disk, 0, "ADDED")
    user = mounting("user", "busy", kept)
    guest = bound_for("guest", "busy", metadata={"namespace": "short"})
    agent = bound_for("agent", "none", metadata=owned_by("DaemonSet"))
    scaled = bound_for("scaled", "busy", metadata=owned_by("ReplicaSet"))
    spaces = [manifest("Namespace", name) for name in ("default", "kube-system")]
    return [*spaces, short, named_node("busy", "3"), named_node("brief"), sitter, kept, disk], [
        *(event for each in (user, guest, scaled) for event in placed(each, "elsewhere")),
        *placed(agent, "brief"),
        (40, "DELETED", named_node("brief")),
        (50, "MODIFIED", changed(short, metadata={"deletionTimestamp": "2025-01-01T00:00:00Z"})),
        *deleted(running(guest, "elsewhere"), 51),
        *deleted(running(user, "elsewhere"), 62, 0),
        (63, "DELETED", kept),
        (64, "DELETED", disk),
        (80, "DELETED", running(agent, "brief")),
        (120, "DELETED", sitter),
        *deleted(running(scaled, "elsewhere"), 220),
    ]


def claim(name: str, kind: str) -> Json:
    wants = {"requests": {"storage": "1Gi"}}
    spec = {"storageClassName": kind, "accessModes": ["ReadWriteOnce"], "resources": wants}
    metadata = {"namespace": "default"}
    return manifest(
        "PersistentVolumeClaim", name, metadata=metadata, spec=spec, status={"phase": "Pending"}
    )


def storage_class(name: str, provisioner: str, mode: str = "WaitForFirstConsumer") -> Json:
    more = {"provisioner": provisioner, "volumeBindingMode": mode, "reclaimPolicy": "Delete"}
    return manifest("StorageClass", name, "storage.k8s.io/v1", **more)


def volume(name: str, kind: str, place: str) -> Json:
    term = {"matchExpressions": [{"key": "name", "operator": "In", "values": [place]}]}
    spec = {
        "storageClassName": kind,
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "local": {"path": "/data"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    }
    return manifest("PersistentVolume", name, spec=spec, status={"phase": "Available"})


def bound_together(wanted: Json, given: Json, moment: float, how: str) -> list[Event]:
    name = wanted["metadata"]["name"]
    reference = {"namespace": "default", "name": name, "uid": f"uid-{name}"}
    notes = {**wanted["metadata"].get("annotations", {}), "pv.kubernetes.io/bind-completed": "yes"}
    status = {"phase": "Bound"}
    spec = {"volumeName": given["metadata"]["name"]}
    return [
        (moment, how, changed(given, spec={"claimRef": reference}, status=status)),
        (
            moment,
            "MODIFIED",
            changed(wanted, metadata={"annotations": notes}, spec=spec, status=status),
        ),
    ]


def mounting(name: str, place: str, wanted: Json) -> Json:
    source = {"claimName": wanted["metadata"]["name"]}
    return bound_for(name, place, volumes=[{"name": "v", "persistentVolumeClaim": source}])


def volumes() -> Cluster:
    made, found = claim("made", "disk"), claim("found", "local")
    selected = changed(made, metadata={"annotations": {SELECTED: "elsewhere"}})
    there, here = volume("there", "local", "elsewhere"), volume("here", "local", "spare")
    classes = [
        storage_class("disk", "example.com/disk"),
        storage_class("local", "kubernetes.io/no-provisioner"),
    ]
    maker = mounting("maker", "spare", made)
    return [*classes, made, found, there, here], [
        *placed(maker, "elsewhere", 1, 101),
        (40, "MODIFIED", selected),
        *bound_together(selected, volume("recorded", "disk", "elsewhere"), 100, "ADDED"),
        *placed(mounting("finder", "spare", found), "elsewhere", 1, 3),
        *bound_together(found, there, 2, "MODIFIED"),
    ]


def devices() -> Cluster:
    """Two pods take turns with the one device that the subject can give them."""
    group = "resource.k8s.io/v1"
    pool = {"name": "spare", "generation": 1, "resourceSliceCount": 1}
    offer = {"driver": "example.com", "nodeName": "spare", "pool": pool, "devices": [{"name": "d"}]}
    start = [
        manifest("DeviceClass", "any", group, spec={}),
        manifest("ResourceSlice", "s", group, spec=offer),
    ]
    events: list[Event] = []
    for name, arrives in (("gpu-1", 1), ("gpu-2", 40)):
        request = {
            "name": "r",
            "exactly": {"deviceClassName": "any", "allocationMode": "ExactCount", "count": 1},
        }
        wanted = manifest(
            "ResourceClaim",
            f"{name}-claim",
            group,
            metadata={"namespace": "default"},
            spec={"devices": {"requests": [request]}},
        )
        result = {"request": "r", "driver": "example.com", "pool": "elsewhere", "device": name}
        given = changed(wanted, status={"allocation": {"devices": {"results": [result]}}})
        user = bound_for(
            name, "spare", resourceClaims=[{"name": "c", "resourceClaimName": f"{name}-claim"}]
        )
        start.append(wanted)
        events += [
            *placed(user, "elsewhere", arrives, arrives + 1),
            (arrives + 1, "MODIFIED", given),
        ]
        events += [
            *deleted(running(user, "elsewhere"), arrives + 101, 0),
            (arrives + 102, "DELETED", given),
        ]
    return start, events


@pytest.fixture(scope="module")
def run(tmp_path_factory: pytest.TempPathFactory) -> Run:
    parts = [
        lifetimes(),
        *troubles(),
        preemptions(),
        successions(),
        volumes(),
        devices(),
        dependencies(),
    ]
    start = [named_node("spare", "100"), named_node("elsewhere", "100")]
    cluster = start + [t for part in parts for t in part[0]], [e for part in parts for e in part[1]]
    command = ["--", real("1.34.3", "kube-scheduler")]
    return Run(tmp_path_factory.mktemp("what-if"), cluster, *command)


on_the_run = pytest.mark.xdist_group("what-if")


@on_the_run
@pytest.mark.parametrize(
    ("name", "stages"),
    [
        ("early", {"bound": 1, "finished": 61, "deleted": 91, "gone": 91}),
        ("late", {"bound": 150, "deleted": 210, "gone": 240}),
        ("last", {"bound": 290, "deleted": 410, "gone": 410}),
        ("job", {}),
        ("replica", {"deleted": 60, "gone": 60}),
        ("unplaced", {"bound": 1, "deleted": 100, "gone": 130}),
        ("drained-was", {"bound": 1}),
        ("drained-is", {"bound": 1, "deleted": 140, "gone": 170}),
        ("daemon", {"bound": 1}),
        ("both", {"bound": 1, "deleted": 200, "gone": 202}),
        ("emptied-was", {"bound": 1}),
        ("emptied-is", {"bound": 1, "deleted": 140, "gone": 170}),
        ("cordoned-is", {"bound": 1}),
        ("tainted-was", {"bound": 1}),
        ("tainted-is", {"bound": 1, "deleted": 160, "gone": 190}),
        ("lost-was", {"bound": 1}),
        ("lost-is", {"bound": 1, "deleted": 150, "gone": 150}),
        ("back-is", {"bound": 1}),
        ("spared", {"bound": 0}),
        ("victim", {"bound": 0, "deleted": 20, "gone": 110}),
        ("urgent", {"bound": 110}),
        ("member", {"bound": 0, "deleted": 200, "gone": 202}),
        ("member-again", {}),
        ("heir", {"bound": 50, "deleted": 170, "gone": 170}),
        ("heir-again", {"bound": 170}),
        ("user", {"bound": 120, "deleted": 180, "gone": 180}),
        ("disk", {"deleted": 180, "gone": 180}),
        ("guest", {"deleted": 50, "gone": 50}),
        ("agent", {"deleted": 80, "gone": 80}),
        ("scaled", {"bound": 120, "deleted": 220, "gone": 222}),
        ("maker", {"bound": 61}),
        ("finder", {"bound": 1}),
        ("gpu-1", {"bound": 1, "deleted": 101, "gone": 101}),
        ("gpu-2", {"bound": 101, "deleted": 201, "gone": 201}),
        ("gpu-2-claim", {"deleted": 201, "gone": 201}),
    ],
)
def test_a_pod_s_course_follows_from_the_subject_s_decisions(
    run: Run, name: str, stages: dict[str, float]
) -> None:
    seen = {stage: max(time, 0) for stage, time in run[name].items()}
    assert seen == {stage: at(time) for stage, time in stages.items()}


@on_the_run
def test_volumes_go_where_the_subject_has_put_their_pods(run: Run) -> None:
    made = run.last["made"]
    assert made["metadata"]["annotations"][SELECTED] == "spare"
    affinity = run.last[made["spec"]["volumeName"]]["spec"]["nodeAffinity"]
    assert affinity == volume("", "", "spare")["spec"]["nodeAffinity"]
    assert "recorded" not in run.last
    assert run.last["found"]["spec"]["volumeName"] == "here"
    assert run.last["there"]["status"] == {"phase": "Available"}


@on_the_run
def test_the_summary_and_compare_tell_of_victims_and_of_the_open_loop(run: Run) -> None:
    summary = run.verdict["summary"]
    assert summary["victims"] == {"subject": 1, "recording": 2}
    assert (summary["spared"], summary["unreplaced"]) == (1, 1)
    compared = json.loads(kubetape("compare", run.tape, run.saved, "--json").stdout)
    recording, subject = (side["runs"][0]["figures"] for side in compared["sides"])
    assert (recording["victims"], subject["victims"]) == (2, 1)
    assert (subject["spared"], subject["unreplaced"]) == (1, 1)
    assert (recording["evicted"], subject["evicted"]) == (6, 5)
    assert (subject["bound"], subject["left"]) == (summary["subject"]["bound"], 1)
    fates = {each["pod"]: each["sides"] for each in compared["pods"]}
    assert [side["fates"] for side in fates["default/job"]] == [{"bound": 1}, {"left": 1}]
    assert "didn't match Pod's node affinity/selector" in fates["default/job"][1]["reason"]


def preempting() -> Cluster:
    victim, urgent = pod("victim", on="a"), pod("urgent", priority=9)
    nominee = unschedulable(urgent, nominatedNodeName="a")
    return [node("a"), victim], [
        (1, "ADDED", urgent),
        (1.1, "MODIFIED", nominee),
        *deleted(victim, 1.1, 5, PREEMPTED),
        (6.2, "MODIFIED", running(urgent, "a")),
    ]


def test_a_scheduler_that_does_not_preempt_gets_no_room_from_the_recorded_one(
    tmp_path: Path,
) -> None:
    profile = {"plugins": {"postFilter": {"disabled": [{"name": "DefaultPreemption"}]}}}
    configuration = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": "{kubeconfig}"},
        "leaderElection": {"leaderElect": False},
        "profiles": [{"schedulerName": "gentle", **profile}],
    }
    launcher = {
        "command": [
            str(real("1.34.3", "kube-scheduler")),
            "--config={folder}/c",
            "--secure-port=0",
        ],
        "files": {"c": json.dumps(configuration)},
        "scheduler-name": "gentle",
    }
    (tmp_path / "gentle.json").write_text(json.dumps(launcher))
    run = Run(
        tmp_path, preempting(), "--launcher", "gentle.json", "--take-over", "default-scheduler"
    )
    assert (list(run["victim"]), run["urgent"]) == (["bound"], {})
    assert run.last["victim"]["spec"]["schedulerName"] == "gentle"
    assert run.last["victim"]["status"] == {"phase": "Running"}
    assert run.last["urgent"]["status"]["conditions"][0]["reason"] == "Unschedulable"


def test_a_scheduler_of_another_name_is_told_how_to_get_the_pods(tmp_path: Path) -> None:
    tape = make_tape(tmp_path / "t.tape", [node("a"), pod("p")])
    replay = ["replay", tape, "--scheduler-name", "mine"]
    idle = kubetape(*replay, "--as", "scheduler", "--", SCHEDULER, code=3)
    assert "no pod of the tape waits for mine; `--take-over default-scheduler`" in idle.stderr
    wrong = kubetape(*replay, "--as", "scheduler", "--take-over", "default-schedular", code=2)
    assert "default-scheduler" in wrong.stderr
    assert "needs --as scheduler" in kubetape(*replay, "--take-over", "x", code=2).stderr


def test_another_scheduler_s_preemption_is_played(start: object, tmp_path: Path) -> None:
    theirs = disrupted(pod("theirs", on="a"), PREEMPTED, "other: preempting")
    ours, history = pod("ours", on="a"), disrupted(pod("history", on="a"), PREEMPTED)
    events = [*deleted(theirs, 1), *deleted(ours, 1, reason=PREEMPTED), *deleted(history, 1)]
    things = [pod("theirs", on="a"), ours, history, pod("waits", schedulerName="other")]
    tape = make_tape(tmp_path / "t.tape", things, *in_order(events))
    server = start("replay", tape, "--as", "scheduler", "--speed", "max")
    server.says("played")
    assert names(server.client().get(PODS)["items"]) == ["ours", "waits"]


def step(fake: Client, count: int = 1) -> list[str]:
    """Plays so many events, and gives the UIDs of the pods."""
    fake.call("POST", "/kubetape/v1/replay/step", {"count": count})
    return [each["metadata"]["uid"] for each in fake.get(PODS)["items"]]


def test_a_pod_that_a_fault_deletes_gives_up_its_name(start: object, tmp_path: Path) -> None:
    first, second = pod("p"), pod("p", metadata={"uid": "second"})
    events = [
        (2, "MODIFIED", running(first, "a")),
        *deleted(running(first, "a"), 20, reason=PREEMPTED),
    ]
    tape = make_tape(
        tmp_path / "t.tape",
        [node("a"), first],
        *events,
        (25, "ADDED", second),
        (99, "ADDED", node("b")),
    )
    fault = ["--fault", "recreate-node name=a pods=delete at=10s"]
    fake = start("replay", tape, "--as", "scheduler", "--paused", *fault).client()
    fake.call("POST", f"{PODS}/p/binding", binding("p", "a"))
    assert step(fake, 5) == ["second"]


def test_a_pod_that_a_fault_makes_again_shares_its_new_node_s_fate(
    start: object, tmp_path: Path
) -> None:
    events = [(20, "ADDED", node("mark")), (30, "DELETED", node("a")), (40, "DELETED", node("b"))]
    tape = make_tape(
        tmp_path / "t.tape", [node("a"), node("b"), pod("p")], *events, (50, "ADDED", node("c"))
    )
    fake = start(
        "replay", tape, "--as", "scheduler", "--paused", "--fault", "recreate-pod name=p at=10s"
    ).client()
    fake.call("POST", f"{PODS}/p/binding", binding("p", "a"))
    step(fake)
    fake.call("POST", f"{PODS}/p/binding", binding("p", "b"))
    assert (len(step(fake)), len(step(fake, 2))) == (1, 0)


def test_a_group_waits_for_its_pods_and_for_the_subject_s_status(
    start: object, tmp_path: Path
) -> None:
    group = manifest(
        "PodGroup", "g", "scheduling.volcano.sh/v1beta1", metadata={"namespace": "default"}
    )
    member = pod("p", metadata={"annotations": {"scheduling.k8s.io/group-name": "g"}})
    events = [
        *placed(member, "a"),
        (2, "MODIFIED", changed(group, status={"phase": "Running"})),
        (3, "DELETED", running(member, "a")),
        (4, "DELETED", group),
    ]
    tape = make_tape(tmp_path / "t.tape", [node("a"), group], *events)
    server = start("replay", tape, "--as", "scheduler", "--speed", "max")
    server.says("played")
    fake, groups = server.client(), "/apis/scheduling.volcano.sh/v1beta1/podgroups"
    assert [each.get("status") for each in fake.get(groups)["items"]] == [None]
    fake.call("POST", f"{PODS}/p/binding", binding("p", "a"))
    wait_for("the group to go", lambda: not fake.get(groups)["items"])


def test_a_victim_takes_its_grace_period_on_the_tape_s_clock(start: object, tmp_path: Path) -> None:
    marks = [(second, "ADDED", node(f"at-{second}")) for second in (10, 35, 45)]
    tape = make_tape(tmp_path / "t.tape", [node("a"), pod("p")], *marks)
    fake = start("replay", tape, "--as", "scheduler", "--paused").client()
    fake.call("POST", "/kubetape/v1/replay/step", {})
    fake.call("POST", f"{PODS}/p/binding", binding("p", "a"))
    fake.call("DELETE", f"{PODS}/p")
    for present in (["p"], []):
        fake.call("POST", "/kubetape/v1/replay/step", {})
        assert names(fake.get(PODS)["items"]) == present
    assert len(fake.get(NODES)["items"]) == 4


def test_a_pod_that_only_ran_on_the_tape_can_be_a_victim_in_a_big_cluster(
    start: object, tmp_path: Path
) -> None:
    """The cluster is just large enough for the player to look at events before their turn."""

    def version(number: int, **labels: str) -> Json:
        made = running(pod(f"p{number}", metadata={"labels": labels}), "a")
        made["spec"]["terminationGracePeriodSeconds"] = 30
        return made

    pods = [version(number) for number in range(4200)]
    events = [
        (second, "MODIFIED", version(number, news="yes"))
        for second, number in [*((10, number) for number in range(40)), (50, 7), (50, 50)]
    ]
    tape = make_tape(tmp_path / "t.tape", [node("a"), *pods], *events)
    fake = start("replay", tape, "--as", "scheduler", "--paused").client()

    def changed_after(count: int) -> set[str]:
        for _ in range(count):
            fake.call("POST", "/kubetape/v1/replay/step", {})
        return set(names(fake.get(f"{PODS}?labelSelector=news")["items"]))

    assert changed_after(20) == {f"p{number}" for number in range(20)}
    for victim in ("p7", "p30"):
        fake.call("DELETE", f"{PODS}/{victim}")
    assert changed_after(20) == {f"p{number}" for number in range(40)} - {"p30"}
    assert changed_after(2) == {f"p{number}" for number in (*range(40), 50)} - {"p7", "p30"}


@pytest.mark.parametrize(
    ("mode", "is_bound"), [("Immediate", True), ("WaitForFirstConsumer", False)]
)
def test_only_a_claim_that_waits_for_a_scheduler_is_withheld(
    start: object, tmp_path: Path, mode: str, is_bound: bool
) -> None:
    wanted = claim("data", "disk")
    selected = changed(wanted, metadata={"annotations": {SELECTED: "a"}, "labels": {"x": "y"}})
    events = [(1, "ADDED", mounting("p", "a", wanted)), (2, "MODIFIED", selected)]
    events += bound_together(selected, volume("v", "disk", "a"), 3, "ADDED")
    things = [named_node("a"), storage_class("disk", "example.com/disk", mode), wanted]
    server = start(
        "replay",
        make_tape(tmp_path / "t.tape", things, *events),
        "--as",
        "scheduler",
        "--speed",
        "max",
    )
    server.says("played")
    fake = server.client()
    served = fake.get(f"{CLAIMS}/data")
    assert SELECTED not in served["metadata"]["annotations"]
    assert served["metadata"]["labels"] == {"x": "y"}
    assert ("volumeName" in served["spec"], bool(fake.get(VOLUMES)["items"])) == (
        is_bound,
        is_bound,
    )
    fake.call("PATCH", f"{CLAIMS}/data", {"metadata": {"annotations": {SELECTED: "a"}}})
    wait_for("a volume", lambda: fake.get(f"{CLAIMS}/data")["status"]["phase"] == "Bound")
    assert len(fake.get(VOLUMES)["items"]) == 1
