"""`explore` and `merge`: a short, seeded form of what tools/explore-figures measures."""

import json
import signal

import jsonschema
import pytest
import yaml

from harness import (
    COLLECTOR,
    ROOT,
    SCHEDULER,
    configmap,
    kubetape,
    make_tape,
    manifest,
    node,
    owner,
    pod,
    real,
    script,
)

FORGETFUL = [SCHEDULER, "--bug", "forget-pods-of-deleted-node"]
NODE_LOSS = ["--as", "scheduler", "--faults", "recreate-node", "--seed", "1"]
OVERCOMMIT = "overcommit-after-node-loss"
FULL_NODE = ROOT / "fixtures/tapes/full-node.tape"
SCHEMA = json.loads((ROOT / "suites/scenario.schema.json").read_text())


def explore(*arguments, code):
    return json.loads(kubetape("explore", "--json", *arguments, code=code, timeout=900).stdout)


def only_finding(report):
    """Checks what is promised of every finding, and gives its name and scenario."""
    [finding] = [each for each in report["findings"] if each["status"] == "confirmed"]
    with open(finding["verdict"]["scenario"]) as file:
        scenario = yaml.safe_load(file)
    jsonschema.validate(scenario, SCHEMA)
    assert finding["steps"] == len(scenario["steps"]) <= 10
    assert finding["failed"] >= 9
    assert f"It failed {finding['failed']} of 10 runs." in scenario["about"]
    return finding["name"], scenario


def test_it_finds_the_node_that_a_real_scheduler_overfills(tmp_path):
    # Shrinking would start it some hundred times.
    (tmp_path / "known").write_text(f"scheduler/missed-delete\r\n{OVERCOMMIT}  # for now\r\n")
    options = ["--as", "scheduler", "--faults", "recreate-node,reorder", "--seed", 2, "--runs", 4]
    report = explore(*options, "--expect", "known", "--", real("1.18.8", "kube-scheduler"), code=0)
    [finding] = report["findings"]
    assert (finding["name"], finding["status"]) == (OVERCOMMIT, "known")
    assert finding["sightings"] == report["runs"]["failed"] > 0


def test_a_finding_with_skipped_time_is_confirmed_on_real_time():
    options = ["--as", "gc", "--faults", "none", "--seed", 1, "--runs", 1, "--max-findings", 1]
    report = explore(*options, "--", real("1.18.8", "kube-controller-manager"), code=1)
    [finding] = report["findings"]
    assert finding["name"] == "wrongful-deletion-after-cross-scope-owner"
    assert finding["failedOnRealTime"]


def test_it_finds_what_a_collector_deletes_wrongly(tmp_path):
    options = ["--as", "gc", "--faults", "none", "--seed", 1, "--runs", 1, "--max-findings", 1]
    report = explore(*options, "--", COLLECTOR, "--bug", "wrong-scope", code=1)
    name, scenario = only_finding(report)
    assert name == "wrongful-deletion-after-cross-scope-owner"
    assert "fault" not in yaml.safe_dump(scenario["steps"])
    files = {path.suffix for path in tmp_path.glob(f"results/{name}.*")}
    assert files == {".yaml", ".html", ".tape", ".log"}
    assert f'<a href="./{name}.html">report</a>' in (tmp_path / "results/index.html").read_text()
    kubetape("test", f"results/{name}.yaml", "-o", "again", "--", COLLECTOR)


@pytest.mark.parametrize(("role", "subject"), [("scheduler", SCHEDULER), ("gc", COLLECTOR)])
def test_a_correct_subject_raises_no_alarm(role, subject, tmp_path):
    report = explore("--as", role, "--seed", 2, "--runs", 8, "--", subject, code=0)
    assert report["runs"] == {"passed": 8, "failed": 0, "inconclusive": 0}
    assert report["orders"] > 30
    assert [path.name for path in (tmp_path / "results").iterdir()] == ["explore.json"]
    assert list((tmp_path / "tmp").iterdir()) == []


def test_the_shards_of_a_suite_merge(tmp_path):
    (tmp_path / "mine").mkdir()
    for name, step in {"a": "sync: pods", "b": "expect: {pod: p, within: 10ms}"}.items():
        (tmp_path / f"mine/{name}.yaml").write_text(f"role: scheduler\nsteps:\n- {step}\n")
    for number, code in ((1, 0), (2, 1)):
        shard = ["--shard", f"{number}/2", "-o", number, "--repeat", 2]
        kubetape("test", "mine", *shard, "--", SCHEDULER, code=code)
    (tmp_path / "2").rename("moved")
    merged = kubetape("merge", "1", "moved", "--junit", "junit.xml", code=1).stdout
    assert "b failed 2 of 2 runs\n2 passed, 2 failed" in merged
    assert "report: moved/b-1.html" in merged
    assert 'tests="2" failures="1"' in (tmp_path / "junit.xml").read_text()
    assert "shard 2 of 2 is missing" in kubetape("merge", "1", code=3).stderr
    (tmp_path / "1/results.json").write_text('{"shard": 1, "shards": 2, "results": [{}]}')
    assert "not whole" in kubetape("merge", "1", code=2).stderr
    assert "did that shard finish?" in kubetape("merge", "mine", code=2).stderr


def test_a_known_failure_must_have_a_findings_name(tmp_path):
    (tmp_path / "known").write_text("overcommit-after-lunch\n")
    refusal = kubetape("explore", *NODE_LOSS, "--expect", "known", "--", SCHEDULER, code=2)
    assert 'known:1: "overcommit-after-lunch" is not the name' in refusal.stderr


def test_two_failures_with_one_name_stay_apart(tmp_path):
    """In one gap a pod is deleted on one node, and a pod is replaced on another."""
    first, second = (pod("twice", on="b", metadata={"uid": uid}) for uid in ("first", "second"))
    start = [node("a"), node("b"), pod("once", on="a"), first]
    events = [("DELETED", start[2]), ("DELETED", first), ("ADDED", second)]
    tape = make_tape(
        tmp_path / "t.tape", start, *((2, *event) for event in events), (5, "DELETED", second)
    )
    options = [tape, "--as", "scheduler", "--fault", "gap resource=pods at=1s for=2s"]
    options += ["--runs", 1, "--deadline", "1s"]
    subject = ["--", SCHEDULER, "--bug", "miss-deletions", "--bug", "ignore-uid"]
    findings = explore(*options, *subject, code=1)["findings"]
    name = "unbound-pod-after-gap"
    assert [each["name"] for each in findings] == [name, findings[1]["fullName"]]
    assert sorted("replacement" in each["fullName"] for each in findings) == [False, True]
    for each in findings:
        bug = "ignore-uid" if "replacement" in each["fullName"] else "miss-deletions"
        kubetape("test", each["verdict"]["scenario"], "--", SCHEDULER, "--bug", bug, code=1)
    merged = json.loads(kubetape("merge", "results", "-o", "merged", "--json", code=1).stdout)
    assert [each["name"] for each in merged["findings"]] == [each["name"] for each in findings]


@pytest.mark.parametrize(("inconclusive", "code"), [(1, 0), (2, 3)])
def test_only_a_tenth_of_the_runs_may_prove_nothing(tmp_path, inconclusive, code):
    runs = {"passed": 10 - inconclusive, "failed": 0, "inconclusive": inconclusive}
    report = {"shard": 1, "shards": 1, "cutShort": False, "runs": runs, "findings": []}
    (tmp_path / "explore.json").write_text(json.dumps(report))
    kubetape("merge", "explore.json", code=code)


def test_a_failure_that_does_not_come_again_is_neither_a_finding_nor_a_pass(tmp_path):
    faulty = " ".join(map(str, FORGETFUL))
    once = script(tmp_path / "once", f"mkdir ran && exec {faulty}\nexec {SCHEDULER}")
    options = ["--as", "scheduler", "--fault", "recreate-node name=a at=1s", "--runs", 1]
    said = kubetape("explore", FULL_NODE, *options, "--", once, code=3).stdout
    assert said.startswith("UNCONFIRMED overcommit (seen 1 time")
    again = kubetape("test", "results/unconfirmed/overcommit.yaml", "--", *FORGETFUL, code=1)
    assert "no-overcommit: " in again.stdout


def test_a_long_tape_shrinks_to_the_few_events_that_matter(tmp_path):
    odd = {"annotations": {"yes": "no", "1e3": "0x1: #\u0085\x7f\uffff é 😀", "null": ""}}
    widget = manifest("Widget", "w", "example.com/v1", metadata={"namespace": "default"})
    start = [widget, *(node(f"n-{n}", **odd) for n in range(2))]
    start += [pod(f"resident-{n}", "900m", on=f"n-{n}", metadata=odd) for n in range(2)]
    events = []
    for number in range(30):
        seconds, name = 20 * number, "job"
        marks = {"uid": f"job-{number}", "finalizers": ["example.com/tracked"]}
        events += [
            (seconds + 1, "ADDED", pod(name, "20m", metadata=marks)),
            (seconds + 1.1, "MODIFIED", pod(name, "20m", on="n-0", metadata=marks)),
            (seconds + 1.2, "MODIFIED", node("n-0", labels={"turn": str(number)}, **odd)),
            (seconds + 1.3, "DELETED", pod(name, "20m", on="n-0", metadata=marks)),
        ]
    tape = make_tape(tmp_path / "long.tape", start, *events)
    options = [tape, "--as", "scheduler", "--fault", "recreate-node name=n-1 at=5m", "--runs", 1]
    run = kubetape("explore", *options, "--json", "--", *FORGETFUL, code=1, timeout=900)
    assert "left out" not in run.stderr
    name, scenario = only_finding(json.loads(run.stdout))
    assert name == OVERCOMMIT
    assert [thing["metadata"]["name"] for thing in scenario["given"]] == ["n-1", "resident-1"]
    assert "annotations" not in yaml.safe_dump(scenario)
    assert scenario["steps"] == [{"fault": "recreate-node name=n-1"}, {"heal": "subject"}]
    kubetape("explore", *options, "--", SCHEDULER)


def test_a_fault_that_was_asked_for_and_never_fired_proves_nothing():
    options = ["--as", "scheduler", "--fault", "recreate-node name=absent", "--runs", 1]
    report = explore(FULL_NODE, *options, "--", *FORGETFUL, code=3)
    assert "recreate-node name=absent" in report["reason"]


def test_an_unsure_scenario_gives_way_to_a_surer_one(tmp_path):
    # It is correct from when a run that measures the rate has left files, until they are kept.
    is_correct = f'[ ! -e results/{OVERCOMMIT}.yaml ] && [ -d "$TMPDIR"/kubetape-*/[0-9]*/ ]'
    faulty = " ".join(map(str, FORGETFUL))
    fickle = script(tmp_path / "fickle", f"{is_correct} && exec {SCHEDULER}\nexec {faulty}")
    tape = make_tape(tmp_path / "t.tape", [node("a"), pod("p", on="a")])
    options = ["--as", "scheduler", "--fault", "recreate-node name=a", "--faults", "none"]
    options += ["--runs", 2, "--jobs", 1, "--json"]
    run = kubetape("explore", tape, *options, "--", fickle, code=1, timeout=900)
    assert "which fails 1 of 10" in run.stderr
    assert only_finding(json.loads(run.stdout))[0] == OVERCOMMIT


def test_faults_are_aimed_at_a_tape(tmp_path):
    (tmp_path / "known").write_text(OVERCOMMIT)
    report = explore(FULL_NODE, *NODE_LOSS, "--runs", 5, "--expect=known", "--", *FORGETFUL, code=0)
    assert report["findings"][0]["run"] > 1  # the first has no faults

    parent = configmap("parent")
    child = configmap("child", ownerReferences=[owner(parent)])
    events = (2, "DELETED", parent), (2.1, "DELETED", child)
    tape = make_tape(tmp_path / "gc.tape", [parent, child], *events)
    report = explore(tape, "--as", "gc", "--seed", 1, "--runs", 6, "--", COLLECTOR, code=0)
    assert report["runs"]["passed"] == 6


def test_a_subject_that_never_works_proves_nothing():
    said = kubetape("explore", "--as", "gc", "--", "false", code=3).stdout
    assert "exited with code 1, and never connected" in said


def test_an_interrupted_exploration_leaves_its_summary_and_nothing_else(start, tmp_path):
    running = start("explore", "--as", "scheduler", "--", SCHEDULER)
    running.says("exploring")
    running.stop(3, signal.SIGTERM)
    assert json.loads((tmp_path / "results/explore.json").read_text())["cutShort"]
    assert list((tmp_path / "tmp").iterdir()) == []


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("explore -- true", "--as scheduler, --as gc or --as controller"),
        ("explore --as gc", "name the subject after --"),
        ("explore --as gc --faults gap,hodl -- true", 'did you mean "hold"?'),
        ("explore --as gc --faults unchanged -- true", "no plan has"),
        ("explore --as scheduler --faults gap,conflict -- true", "only a sweep"),
        ("explore --as gc --fault gap -- true", "say --faults"),
        ("explore --as gc --runs 1 --shard 1/2 -- true", "across all shards"),
        ("explore absent.tape --as gc -- true", "absent.tape"),
        (f"explore {FULL_NODE} --as gc --fault gpa -- true", "'gpa'"),
        ("merge", "name the output folder"),
    ],
)
def test_bad_usage_is_explained(words, complaint):
    assert complaint in kubetape(*words.split(), code=2).stderr
