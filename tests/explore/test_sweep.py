"""`explore --as controller`: from a workload alone, it finds what is broken and passes the rest."""

import json
import signal
from pathlib import Path
from typing import Any

import jsonschema
import pytest
import yaml

from harness import CONTROLLER, ROOT, kubetape, make_tape, manifest, owner, pod, real

FLEET = ROOT / "examples/fleet"
WORKLOAD = FLEET / "workload.yaml"
DEFINITION = FLEET / "definition.yaml"
SCHEMA = json.loads((ROOT / "suites/scenario.schema.json").read_text())
CREATE = "create: {fleet: {name: web, with: {spec: {size: 1}}}}"
GROW = "patch: {fleet: web, with: {spec: {size: 2}}}"
SHRINK = "patch: {fleet: web, with: {spec: {size: 1}}}"


def workload(*steps: str, head: str = "") -> str:
    lines = "".join(f"  - {step}\n" for step in steps)
    Path("w.yaml").write_text(
        f"role: controller\n{head}\ngiven: [file: {DEFINITION}]\nsteps:\n{lines}"
    )
    return "w.yaml"


def fleet(size: int, **members: object) -> dict[str, Any]:
    metadata = {"namespace": "default", "generation": size}
    return manifest(
        "Fleet", "web", "example.com/v1", spec={"size": size}, metadata=metadata, **members
    )


def sweep(path: object, *options: object, code: int, subject: tuple[object, ...] = ()) -> Any:
    words = ["explore", path, "--as", "controller", "--json", "-o", "found", *options]
    return json.loads(kubetape(*words, "--", CONTROLLER, *subject, code=code, timeout=900).stdout)


def sightings(report: Any) -> dict[str, int]:
    return {each["name"]: each["sightings"] for each in report["findings"]}


def test_a_finding_fails_this_subject_and_passes_a_mended_one_from_any_folder() -> None:
    options = ["--faults", "restart", "--max-findings", 1]
    report = sweep(workload(CREATE, GROW), *options, subject=("--bug", "status-first"), code=1)
    [finding] = report["findings"]
    assert (finding["name"], finding["failed"]) == ("missing-pod-after-restart", 10)
    [failure] = finding["verdict"]["failures"]
    assert " is missing" in failure["message"]
    assert "; the subject crashed after its " in failure["message"]
    first = finding["verdict"]["differences"][0]
    assert (first["field"], first["clean"], first["actual"]) == ("", "present", "absent")
    path = finding["verdict"]["scenario"]
    scenario = yaml.safe_load(Path(path).read_text())
    jsonschema.validate(scenario, SCHEMA)
    assert len(scenario["steps"]) <= 7
    kubetape("test", path, "--", CONTROLLER, "--bug", "status-first", code=1)
    kubetape("test", path, "--", CONTROLLER)


STALE = (CREATE, GROW, "patch: {pod: web-1, annotations: {data: precious}}")
REPLACED = (
    CREATE,
    "delete: {fleet: web}",
    'delete: {pods: "web-0*"}',
    "create: {pod: {name: web-0}}",
)
PATTERNS = {
    "no-retry": ("status", (CREATE,), "missing-pod-after-refusal"),
    "few-retries": ("status", (CREATE,), "missing-pod-after-refusal"),
    "remember-helper": ("status", (CREATE,), "extra-pod-after-lost-answer"),
    "ignore-conflicts": ("conflict", (CREATE,), "missing-pod-after-conflict"),
    "forget-on-restart": ("restart", (CREATE, GROW), "missing-pod-after-restart"),
    "miss-deletions": ("gap", (CREATE, "delete: {pod: web-0}"), "missing-pod-after-gap"),
    "trust-pod-cache": ("hold", (CREATE, GROW, SHRINK), "extra-pod-after-lag"),
    "trust-fleet-cache": ("stale-list,hold,restart", STALE, "changed-pod-after-stale-list"),
    "delete-by-name": ("pause", REPLACED, "deleted-successor-after-slow-request"),
    "keep-finalizer": ("none", (CREATE, "delete: {fleet: web}"), "kept-finalizer"),
    "count-passes": ("none", (CREATE,), "hot-loop"),
}
RUNS = {"trust-fleet-cache": 45, "delete-by-name": 45, "few-retries": 20}
# What else a bug may show as. A finding that is known is not shrunk, which would take long.
SYMPTOMS = "missing-pod extra-pod changed-pod changed-fleet"


@pytest.mark.parametrize("bug", PATTERNS)
def test_each_pattern_finds_its_bug(bug: str) -> None:
    kinds, steps, name = PATTERNS[bug]
    Path("known").write_text("\n".join([name, *SYMPTOMS.split()]))
    options = ["--faults", kinds, "--expect", "known", "--runs", RUNS.get(bug, 12)]
    report = sweep(workload(*steps), *options, subject=("--bug", bug), code=0)
    assert sightings(report)[name]


def test_the_correct_controller_passes_in_two_shards_that_share_the_sweep() -> None:
    path = workload(CREATE, "delete: {fleet: web}")
    whole = sweep(path, "--runs", 1, code=0)["sweep"]
    for shard in (1, 2):
        options = ["--shard", f"{shard}/2", "--runs", 80, "-o", f"shard-{shard}"]
        kubetape("explore", path, "--as", "controller", *options, "--", CONTROLLER)
    merged = kubetape("merge", "shard-1", "shard-2", "-o", "all").stdout
    singles, pairs = whole["singles"], whole["pairs"]
    assert singles > 25
    assert f"The sweep covered {singles} of {singles} single faults" in merged
    assert f"of {pairs} pairs" in merged


def test_a_sweep_that_has_tried_everything_ends() -> None:
    covered = sweep(workload(CREATE), "--faults", "conflict", code=0)["sweep"]
    assert (covered["singles"], covered["singlesRun"]) == (2, 2)
    assert (covered["pairs"], covered["pairsRun"], covered["neverFired"]) == (1, 1, 0)


def test_what_heals_only_after_the_deadline_is_no_failure() -> None:
    subject = ("--bug", "miss-deletions", "--heartbeat", "10m")
    path = workload(CREATE, "delete: {pod: web-0}", head='ignore: ["fleets status.passes"]')
    report = sweep(path, "--faults", "gap", "--runs", 8, subject=subject, code=0)
    [finding] = report["findings"]
    assert finding["status"] == "healed"
    assert "<h1>Findings: 1 healed late</h1>" in Path("found/index.html").read_text()
    assert 540 < finding["healedAfter"] < 620
    assert Path(finding["verdict"]["scenario"]).parent == Path("found/healed")


def test_a_folder_of_manifests_is_created_changed_and_deleted() -> None:
    Path("m").mkdir()
    Path("m/1.yaml").write_text(json.dumps(fleet(2)))
    Path("m/2.yaml").write_text(json.dumps(fleet(1)))
    Path("m/3.yaml").write_text(DEFINITION.read_text())
    Path("known").write_text("kept-finalizer\nextra-pod-after-lag\nextra-fleet\nchanged-fleet\n")
    report = sweep("m", "--expect", "known", subject=("--bug", "keep-finalizer"), code=0)
    assert sightings(report)["kept-finalizer"]
    options = ["--faults", "hold", "--expect", "known", "--runs", 20]
    report = sweep("m", *options, subject=("--bug", "trust-pod-cache"), code=0)
    assert sightings(report)["extra-pod-after-lag"]


def test_a_tape_gives_only_what_users_asked_for() -> None:
    done = {"observedGeneration": 1}
    child = pod(
        "web-0",
        metadata={
            "ownerReferences": [
                owner(fleet(1) | {"metadata": {"name": "web", "uid": "uid-web"}}, controller=True)
            ]
        },
    )
    child["metadata"]["namespace"] = "default"
    tape = make_tape(
        "t.tape",
        [yaml.safe_load(DEFINITION.read_text())],
        (1, "ADDED", fleet(1)),
        (2, "ADDED", child),
        (3, "MODIFIED", fleet(1, status=done)),
        (9, "MODIFIED", fleet(2, status=done)),
    )
    said = kubetape("explore", tape, "--as", "controller", "--runs", 3, "--", CONTROLLER).stderr
    assert "gives 1 objects and 2 steps" in said
    Path("known").write_text("missing-pod-after-restart\nchanged-fleet\n")
    options = ["--faults", "restart", "--expect", "known", "--runs", 12]
    report = sweep(tape, *options, subject=("--bug", "forget-on-restart"), code=0)
    assert sightings(report)["missing-pod-after-restart"]


def test_it_finds_the_pod_that_a_real_replica_set_waits_for_in_vain() -> None:
    """A pod is made and deleted inside a gap: kubernetes/kubernetes#129795."""
    scenario = yaml.safe_load((ROOT / "examples/workloads/replicaset.yaml").read_text())
    scenario["steps"] = [scenario["steps"][0], {"delete": {"pods": "*"}}]
    Path("w.json").write_text(json.dumps(scenario))
    Path("known").write_text("missing-pod-after-gap")
    options = ["--as", "controller", "--faults", "gap", "--expect", "known", "--runs", 10, "--json"]
    said = kubetape("explore", "w.json", *options, "--", real("1.34.3", "kube-controller-manager"))
    assert sightings(json.loads(said.stdout))["missing-pod-after-gap"]


def test_a_workload_that_fails_its_own_expectation_proves_nothing() -> None:
    report = sweep(workload(CREATE, "expect: {pod: web-7, within: 2s}"), code=3)
    assert "in a run without faults" in report["reason"]
    assert "pod default/web-7" in report["reason"]


def test_an_interrupted_sweep_leaves_nothing_behind(start: Any, tmp_path: Path) -> None:
    words = ["explore", WORKLOAD, "--as", "controller", "--clock", "real", "-o", tmp_path / "found"]
    running = start(*words, "--", CONTROLLER)
    running.says("learning from")
    running.stop(3, signal.SIGTERM)
    assert "cut short" in running.stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("role: gc\nsteps: [wait: 1s]", "has the role gc"),
        ("role: controller\nsteps:\n- fault: hold", 'w.yaml:3: a workload has no "fault" step'),
        ("role: controller\nfaults: [hold]\nsteps: [wait: 1s]", 'has no "faults"'),
        ("role: controller\nignore: [pdos]\nsteps: [wait: 1s]", '"pdos" is no resource'),
        ("apiVersion: v1\nkind: Namespace\nmetadata: {name: a}", "only sets a cluster up"),
        ("apiVersion: v1\nkind: Flete\nmetadata: {name: a}", 'w.yaml:1: v1 has no kind "Flete"'),
        ("apiVersion: v1\nkind: ConfigMap\nmetadata: {generateName: a}", "without a name"),
        ("role: controller\nsteps:\n" + "- apply: {configmap: {name: a}}\n" * 201, "200 at most"),
    ],
    ids=range(8),
)
def test_a_workload_that_cannot_be_swept_is_refused(text: str, complaint: str) -> None:
    Path("w.yaml").write_text(text)
    said = kubetape("explore", "w.yaml", "--as", "controller", "--", CONTROLLER, code=2)
    assert complaint in said.stderr


def test_the_shipped_findings_fail_the_real_controllers() -> None:
    paths = [p for p in (ROOT / "examples/findings").iterdir() if "controllers:" in p.read_text()]
    manager = real("1.34.3", "kube-controller-manager")
    results = json.loads(kubetape("test", *paths, "--json", "--", manager, code=1).stdout)[
        "results"
    ]
    checks = [[failure["check"] for failure in each["failures"]] for each in results]
    assert checks == [["converges"]] * 5


def test_the_shipped_workloads_are_scenarios() -> None:
    for path in [*(ROOT / "examples/workloads").iterdir(), ROOT / "examples/notes/workload.yaml"]:
        jsonschema.validate(yaml.safe_load(path.read_text()), SCHEMA)
