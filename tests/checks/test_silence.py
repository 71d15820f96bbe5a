"""A run that tested nothing is no pass, and each verdict says how much it rests on."""

import json

import pytest

from harness import (
    COLLECTOR,
    MAPS,
    NODES,
    PODS,
    ROOT,
    SCHEDULER,
    configmap,
    definition,
    kubetape,
    make_tape,
    manifest,
    node,
    owner,
    pod,
    real,
)
from lib.client import Json, wait_for
from lib.releases import NEWEST
from trial import counts

QUICK = ["--speed", "max", "--settle", "300ms"]
USUAL = "default-scheduler"
OUTAGE = ROOT / "tests/data/format-1-outage.tape"


def replay(tape: object, role: str, *arguments: object, code: int) -> Json:
    return json.loads(
        kubetape("replay", tape, "--as", role, "--json", *arguments, code=code).stdout
    )


def test_a_verdict_counts_what_each_check_judged_and_passed_over(tmp_path):
    hosted = pod("hosted", containers=[{"name": "c", "ports": [{"hostPort": 80}]}])
    pods = [pod("p"), pod("large", "9"), pod("q", schedulerName="other"), hosted]
    tape = make_tape(tmp_path / "t.tape", [node("a"), *pods])
    verdict = replay(tape, "scheduler", *QUICK, "--", SCHEDULER, code=0)
    assert counts(verdict, "no-overcommit") == (2, {})
    assert counts(verdict, "fitting-pod-binds") == (3, {'the pod names the scheduler "other"': 1})
    said = kubetape("replay", tape, "--as", "scheduler", *QUICK, "--", SCHEDULER).stdout
    assert (
        "judged: alive 1, no-overcommit 2, no-bind-to-deleted-node 2, fitting-pod-binds 3" in said
    )
    assert 'fitting-pod-binds passed over 1: the pod names the scheduler "other"' in said


@pytest.mark.parametrize(("named", "told"), [("volcano", USUAL), (USUAL, "volcano")])
def test_a_tape_of_other_schedulers_proves_nothing_and_they_are_named(tmp_path, named, told):
    """In the second case the subject binds the pod, but the tape's own decision is not withheld."""
    pods = [pod("p", schedulerName=named), pod("q", on="a", schedulerName="yunikorn")]
    tape = make_tape(tmp_path / "t.tape", [node("a", "4"), *pods])
    verdict = replay(tape, "scheduler", *QUICK, "--scheduler-name", told, "--", SCHEDULER, code=3)
    assert verdict["reason"] == (
        f'no pod waited for the scheduler "{told}". The pods name "{named}", "yunikorn";'
        " choose with --scheduler-name"
    )


@pytest.mark.parametrize("ending", ["deleted", "terminating", "bound"])
def test_pods_that_go_before_their_deadline_earn_an_idle_subject_no_pass(start, ending):
    """That it rightly leaves another pod waiting shows nothing."""
    running = start("serve", "--as", "scheduler", "--nodes", 1, "--subject", "idle", "--json")
    user, idle = running.client(), running.client("idle")
    with idle.watch(PODS), idle.watch(NODES):
        running.says("checks have begun")
        user.call("POST", PODS, pod("large", "9999"))
        finalizers = ["example.com/tracked"] * (ending == "terminating")
        user.call("POST", PODS, pod("p", metadata={"finalizers": finalizers}))
        if ending == "bound":
            target = {"name": user.get(NODES)["items"][0]["metadata"]["name"]}
            user.call("POST", f"{PODS}/p/binding", manifest("Binding", "p", target=target))
        else:
            user.call("DELETE", f"{PODS}/p")
        running.stop(3)
    verdict = json.loads(running.stdout)
    assert verdict["reason"].endswith("the subject dealt with none")
    judged, passed_over = counts(verdict, "fitting-pod-binds")
    assert (judged, list(passed_over.values())) == (1, [1])


@pytest.mark.parametrize("resumes", [False, True])
def test_a_subject_that_stops_binding_half_way_does_not_pass(trial, resumes):
    run = trial("scheduler", [node("a", "9"), pod("first"), pod("missed")])
    assert run.bind("first", "a") == 201
    run.comes_to_wait(True)
    run.wait(4)
    run.client.call("DELETE", f"{PODS}/missed")
    if resumes:
        run.client.call("POST", PODS, pod("last"))
        assert run.bind("last", "a") == 201
    assert run.verdict()["outcome"] == ("pass" if resumes else "inconclusive")


def test_a_fault_that_turns_the_deadline_off_still_lets_a_subject_pass_by_binding(tmp_path):
    tape = make_tape(tmp_path / "t.tape", [node("a", "2")], (1, "ADDED", pod("p")))
    faults = ["--fault", "duplicate count=1", "--fault", "status code=500 name=p chance=1 count=3"]
    replay(tape, "scheduler", *QUICK, *faults, "--", SCHEDULER, code=0)


@pytest.mark.parametrize(("checks", "code"), [("no-overcommit,alive", 3), ("alive", 0)])
def test_only_the_checks_that_were_chosen_must_have_judged(tmp_path, checks, code):
    tape = make_tape(tmp_path / "t.tape", [node("a"), pod("large", "9")])
    replay(tape, "scheduler", *QUICK, "--checks", checks, "--", SCHEDULER, code=code)


@pytest.mark.parametrize("has_owners", [False, True])
def test_a_collector_is_tested_only_by_objects_that_have_owners(tmp_path, has_owners):
    parent = configmap("parent")
    child = configmap("child", ownerReferences=[owner(parent)] * has_owners)
    tape = make_tape(tmp_path / "t.tape", [parent, child])
    verdict = replay(tape, "gc", *QUICK, "--", COLLECTOR, code=0 if has_owners else 3)
    assert counts(verdict, "owned-objects-survive") == (has_owners, {})
    assert counts(verdict, "orphans-collected") == (0, {})


@pytest.mark.parametrize(
    ("role", "step", "code"),
    [
        ("scheduler", "wait: 1ms", 3),
        ("scheduler", "sync: pods", 0),
        ("scheduler", "expect: {pod: p, gone: true}", 0),
        ("gc", "wait: 1ms", 3),
        ("gc", "sync: subject", 0),
    ],
)
def test_a_scenario_must_ask_something(tmp_path, role, step, code):
    (tmp_path / "s.yaml").write_text(f"role: {role}\nsteps:\n- {step}\n")
    kubetape("test", "s.yaml", "--", COLLECTOR if role == "gc" else SCHEDULER, code=code)


def test_a_replay_across_a_gap_says_so():
    info = json.loads(kubetape("tape", "info", "--json", OUTAGE).stdout)
    subject = [*QUICK, "--", SCHEDULER]
    gaps = replay(OUTAGE, "scheduler", *subject, code=3)["gaps"]
    assert [(gap["resources"], gap["reason"]) for gap in gaps] == [
        ([each["resource"]], each["reason"]) for each in info["missed"]
    ]
    judged = kubetape("replay", OUTAGE, "--as", "scheduler", *subject, code=3)
    assert "the tape has 2 gaps," in judged.stdout
    assert "the tape has 2 gaps," in kubetape("replay", OUTAGE, *subject).stderr
    start = gaps[1]["from"]
    for option, seconds, expected in (
        ("--until", start - 0.01, gaps[:1]),
        ("--until", start + 0.01, gaps),
        ("--from", start + 0.01, gaps[1:]),
    ):
        part = replay(OUTAGE, "scheduler", option, f"{seconds:.3f}s", *subject, code=3)
        assert part["gaps"] == expected


def test_a_collector_need_not_watch_a_kind_that_is_no_longer_served(tmp_path):
    orphan = configmap("orphan", ownerReferences=[owner(configmap("gone"))])
    events = (1, "MODIFIED", definition("widgets", "Widget", served=False)), (1, "ADDED", orphan)
    tape = make_tape(tmp_path / "t.tape", [definition("widgets", "Widget")], *events)
    replay(tape, "gc", *QUICK, "--timeout", "20s", "--", COLLECTOR, code=0)


def test_the_other_controllers_of_a_collector_s_program_are_not_blamed(start):
    running = start("serve", "--as", "gc", "--subject", "kube-controller-manager", "--json")
    user = running.client()
    manager = start(
        "serve",
        "--",
        real(NEWEST, "kube-controller-manager"),
        f"--kubeconfig={user.kubeconfig}",
        "--leader-elect=false",
        "--secure-port=0",
        "--controllers=replicaset,garbagecollector",
    )
    running.says("checks have begun")
    sets = "/apis/apps/v1/namespaces/default/replicasets"
    template = {"metadata": {"labels": {"app": "web"}}, "spec": pod("p")["spec"]}
    spec = {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    user.call("POST", sets, manifest("ReplicaSet", "web", "apps/v1", spec=spec))
    wait_for("two pods", lambda: len(user.get(PODS)["items"]) == 2)
    user.call("PATCH", f"{sets}/web", {"spec": {"replicas": 1}})
    wait_for("one pod", lambda: len(user.get(PODS)["items"]) == 1)
    user.call("DELETE", f"{sets}/web")
    wait_for("no pod or canary", lambda: not user.get(PODS)["items"] + user.get(MAPS)["items"])
    running.stop()
    manager.process.terminate()
    verdict = json.loads(running.stdout)
    other = "another controller of the subject's program deleted the object"
    assert counts(verdict, "owned-objects-survive") == (1, {other: 1})
    assert counts(verdict, "orphans-collected") == (1, {})


@pytest.mark.parametrize(("collects", "code"), [("wrecker", 1), ("other", 0), (None, 3)])
def test_the_collector_is_the_controller_that_deletes_the_canary(start, collects, code):
    running = start("serve", "--as", "gc", "--subject", "manager")
    user = running.client()
    agents = {name: running.client(f"manager/v1 {name}") for name in ("wrecker", "other")}
    parent = user.call("POST", MAPS, configmap("parent"))
    for name in ("child", "kept"):
        user.call("POST", MAPS, configmap(name, ownerReferences=[owner(parent)]))
    with agents["other"].watch(MAPS):
        running.says("checks have begun")
        agents["wrecker"].call("DELETE", f"{MAPS}/child")
        canary = f"{MAPS}/kubetape-canary-0"
        wait_for("the canary", lambda: user.send("GET", canary).code == 200)
        if collects:
            agents[collects].call("DELETE", canary)
        running.stop(code)
    assert ("configmap default/child was deleted" in running.stdout) == (code != 0)
