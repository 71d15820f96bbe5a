"""The checks for any controller: each fails what is broken, and passes what only looks alike."""

import json
from pathlib import Path
from typing import Any

import pytest

from harness import CONTROLLER, MAPS, ROOT, configmap, kubetape, make_tape, manifest, owner, real
from lib.client import wait_for

DEFINITION = ROOT / "examples/fleet/definition.yaml"
FLEETS = "/apis/example.com/v1/namespaces/default/fleets"
FLEET = manifest(
    "Fleet", "web", "example.com/v1", spec={"size": 1}, metadata={"namespace": "default"}
)
CREATE = "create: {fleet: {name: web, with: {spec: {size: 1}}}}"
DELETE = "delete: {fleet: web}"


def perform(steps: list[str], *subject: object, code: int, head: str = "") -> Any:
    lines = "".join(f"  - {step}\n" for step in steps)
    Path("s.yaml").write_text(
        f"role: controller\n{head}\ngiven: [file: {DEFINITION}]\nsteps:\n{lines}"
    )
    said = kubetape("test", "s.yaml", "--json", "--", *subject, code=code)
    [verdict] = json.loads(said.stdout)["results"]
    return verdict


def failure(verdict: Any) -> str:
    [only] = verdict["failures"]
    return f"{only['check']}: {only['message']}"


def passed_over(verdict: Any, check: str) -> list[str]:
    [counts] = [each for each in verdict["checks"] if each["check"] == check]
    return [each["reason"] for each in counts["passedOver"]]


@pytest.mark.parametrize("pause", ["200ms", "1500ms"])
def test_a_loop_fails_however_slow_and_a_heartbeat_of_the_same_pace_passes(pause: str) -> None:
    steps = [CREATE, "wait: 90s"]
    verdict = perform(steps, CONTROLLER, "--bug", "count-passes", "--batch", pause, code=1)
    assert failure(verdict).startswith("goes-quiet: the subject answers its own writes")
    verdict = perform(steps, CONTROLLER, "--heartbeat", pause, code=0)
    assert passed_over(verdict, "goes-quiet") == ["the writes come from a timer"]


def test_work_in_batches_feeds_on_its_own_events_and_passes_since_it_ends() -> None:
    steps = [CREATE, "expect: {fleet: web, matches: {status: {passes: 40}}, within: 19s}"]
    verdict = perform(steps, CONTROLLER, "--passes", 40, "--batch", "400ms", code=0)
    assert [fault["fault"].split()[0] for fault in verdict["faults"]] == ["hold", "hold"]


def test_a_subject_may_skip_a_state_that_it_was_never_shown() -> None:
    resize = "patch: {fleet: web, with: {spec: {size: %d}}}"
    steps = [CREATE, "sync: subject", "fault: gap resource=fleets", resize % 3, "sync: subject"]
    steps += [
        resize % 2,
        "sync: subject",
        "heal: subject",
        "expect: {configmap: size-3, gone: true}",
    ]
    perform(steps, CONTROLLER, "--history", code=0)


def test_a_slow_heartbeat_does_not_hide_a_difference() -> None:
    steps = ["fault: status code=504 verb=create nth=2 commit=yes", CREATE, "sync: subject"]
    subject = (CONTROLLER, "--heartbeat", "70s", "--bug", "remember-helper")
    verdict = perform([*steps, "heal: subject"], *subject, code=1)
    assert failure(verdict).startswith("converges: there are 2 of pod default/web-helper-*")


def test_writes_that_change_nothing_are_a_loop_if_they_are_fast() -> None:
    verdict = perform([CREATE, "wait: 60s"], CONTROLLER, "--bug", "requeue-at-once", code=1)
    assert failure(verdict).startswith("goes-quiet: the subject wrote fleet default/web")


def test_a_long_stretch_of_real_work_is_no_loop() -> None:
    """At its default of 20 requests a second, this takes the controller over 5 s each way."""
    spec = "{containers: [{name: main, image: pause}]}"
    template = f"{{metadata: {{labels: {{app: x}}}}, spec: {spec}}}"
    replicas = f"{{replicas: 160, selector: {{matchLabels: {{app: x}}}}, template: {template}}}"
    steps = [
        f"create: {{replicaset: {{name: r, with: {{spec: {replicas}}}}}}}",
        'expect: {pods: "*", exactly: 160, within: 60s}',
        "patch: {replicaset: r, with: {spec: {replicas: 0}}}",
        'expect: {pods: "*", count: 0, within: 60s}',
    ]
    manager = real("1.34.3", "kube-controller-manager")
    assert not perform(steps, manager, head="controllers: replicaset", code=0)["faults"]


def test_a_heartbeat_does_not_keep_a_cluster_from_rest_or_its_end_states_apart() -> None:
    steps = ["fault: status code=500 verb=create count=6", CREATE, "sync: subject", "heal: subject"]
    perform(steps, CONTROLLER, "--heartbeat", "3s", code=0)


@pytest.mark.parametrize(("colour", "code"), [("red", 1), ("blue", 0)])
def test_a_fight_over_a_field_fails_and_sharing_an_object_does_not(colour: str, code: int) -> None:
    head = f"companions: [[{CONTROLLER}, --colour, {colour}, --batch, 1s]]"
    verdict = perform([CREATE, "wait: 40s"], CONTROLLER, head=head, code=code)
    if code:
        assert failure(verdict).startswith("no-field-fight: ")
        assert "status.colour of fleet default/web back and forth 1" in failure(verdict)


def test_a_finalizer_may_stay_only_while_something_names_its_object() -> None:
    user = "create: {configmap: {name: user, with: {data: {fleet: web}}}}"
    steps = [user, CREATE, "sync: subject", DELETE, "wait: 5m", "expect: {fleet: web}"]
    subject = (CONTROLLER, "--bug", "keep-finalizer")
    verdict = perform(steps, *subject, code=0)
    assert passed_over(verdict, "finalizers-come-off") == [
        "another object names it, or a dependent is at work"
    ]
    # Neither a namesake nor the dependent of a dependent is a reason.
    given = [
        "create: {secret: {name: web}}",
        "create: {configmap: {name: child, owners: [fleet/web]}}",
        "create: {configmap: {name: grandchild, owners: [configmap/child], labels: app=web}}",
    ]
    steps[2:2] = given
    verdict = perform([*steps, "delete: {configmap: user}", "wait: 5m"], *subject, code=1)
    assert "still has the subject's finalizer example.com/fleet" in failure(verdict)


def test_among_many_deleted_objects_each_is_excused_by_its_own_referrer(start: Any) -> None:
    server = start("serve", "--as", "controller", "--subject", "subject")
    subject, other = server.client("subject"), server.client("other")
    secrets = "/api/v1/namespaces/default/secrets"
    made = [other.call("POST", MAPS, configmap(f"c{number}")) for number in range(20)]
    notes = {"a": "c1", "b": "default/c2", "c": f"of {made[3]['metadata']['uid']}!", "c4": "xc5"}
    other.call("POST", secrets, manifest("Secret", "c6", metadata={"annotations": notes}))
    other.call(
        "POST", secrets, manifest("Secret", "s", metadata={"ownerReferences": [owner(made[7])]})
    )
    with subject.watch(MAPS):
        server.says("its checks have begun")
        for number in range(20):
            subject.call("PATCH", f"{MAPS}/c{number}", {"metadata": {"finalizers": ["a.io/b"]}})
        other.call("DELETE", MAPS)
        other.call("PATCH", f"{secrets}/s", {"metadata": {"labels": {"at": "work"}}})
        server.stop(3)
    assert "4: another object names it" in server.stdout


def test_a_real_controller_rightly_keeps_a_claim_that_is_in_use() -> None:
    workload = (ROOT / "examples/workloads/claims.yaml").read_text()
    waits = "  - sync: subject\n  - delete: {pvc: data}\n  - wait: 5m\n"
    Path("s.yaml").write_text(
        workload.replace("  - delete: {pvc: data}\n", waits) + "  - sync: subject\n"
    )
    said = kubetape("test", "s.yaml", "--json", "--", real("1.34.3", "kube-controller-manager"))
    [counts] = [
        c for c in json.loads(said.stdout)["results"][0]["checks"] if "finalizers" in c["check"]
    ]
    assert counts["judged"] == 1


def test_a_slow_deletion_must_not_hit_a_successor() -> None:
    steps = [
        CREATE,
        "sync: subject",
        "fault: pause verb=delete resource=pods name=web-0",
        DELETE,
        "await: {fired: pause}",
        "delete: {pod: web-0}",
        "create: {pod: {name: web-0}}",
        "end: pause",
        "sync: subject",
    ]
    perform(steps, CONTROLLER, code=0)
    verdict = perform(steps, CONTROLLER, "--bug", "delete-by-name", code=1)
    assert failure(verdict).startswith("successors-survive: the subject deleted pod default/web-0")


def test_a_controller_that_writes_nothing_does_not_pass() -> None:
    verdict = perform(["heal: subject"], CONTROLLER, code=3)
    assert verdict["reason"] == "the checks had nothing to judge"


@pytest.mark.parametrize(
    ("bugs", "code"), [(("--heartbeat", "500ms"), 0), (("--bug", "count-passes"), 1)]
)
def test_a_replay_is_judged(bugs: tuple[str, ...], code: int) -> None:
    lease = manifest("Lease", "leader", "coordination.k8s.io/v1", metadata={"namespace": "default"})
    tape = make_tape("t.tape", [lease], (1, "ADDED", FLEET), (30, "DELETED", lease))
    options = ["--as", "controller", "--load", DEFINITION, "--save", "run.tape"]
    said = kubetape(
        "replay", tape, *options, "--", CONTROLLER, "--batch", "300ms", *bugs, code=code
    )
    assert ("goes-quiet: the subject answers" in said.stdout) == bool(code)
    assert "leader" not in kubetape("tape", "export", "run.tape").stdout


def test_a_live_subject_is_judged(start: Any) -> None:
    subject = [CONTROLLER, "--bug", "count-passes"]
    server = start("serve", "--as", "controller", "--load", DEFINITION, "--", *subject)
    server.says("its checks have begun")
    server.client().call("POST", FLEETS, FLEET)
    wait_for("the loop to be noticed", lambda: "goes-quiet has failed" in server.stderr)
    server.stop(1)
