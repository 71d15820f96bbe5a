"""The suites on real and reference subjects. Between them, every scenario both fails and passes."""

import json
import re

import pytest
import yaml

from harness import COLLECTOR, ROOT, SCHEDULER, kubetape, real
from lib.releases import RELEASES

SCHEDULERS = ["1.9.8", "1.18.8", "1.22.4", "1.34.3"]
MANAGERS = ["1.18.8", "1.29.4", "1.34.3"]
BUGS = {
    "scheduler/assumed-pod-recreated": "ignore-uid",
    "scheduler/bind-refused": "keep-reservation",
    "scheduler/bound-elsewhere": "trust-assumed-node",
    "scheduler/claim-changed-while-filtering": "drop-after-claim-error",
    "scheduler/extender-error": "retry-first",
    "scheduler/lagging-watch": "expire-assumed",
    "scheduler/missed-delete": "miss-deletions",
    "scheduler/namespace-stuck": "retry-first",
    "scheduler/node-deleted-before-pods": "keep-deleted-node",
    "scheduler/node-recreated": "forget-pods-of-deleted-node",
    "scheduler/pod-added-to-deleted-node": "crash-on-deleted-node",
    "scheduler/pod-queued-twice": "assume-twice",
    "scheduler/pod-recreated-on-other-node": "exit-on-moved-pod",
    "scheduler/pod-recreated-on-same-node": "ignore-uid",
    "scheduler/relist-too-large": "pin-lists",
    "gc/cascade": "ignore-orphaning",
    "gc/reparented": "no-precondition",
    "gc/unlistable-kind": "wait-for-all-kinds",
    "gc/wrong-scope-400": "wrong-scope",
    "gc/wrong-scope-404": "wrong-scope",
}


def in_spans(release, text):
    spans = re.findall(r"([\d.]+)(?: to ([\d.]+))?", text)
    place = RELEASES.index
    return text == "all" or any(place(a) <= place(release) <= place(b or a) for a, b in spans)


def documented(release):
    """The manual's table is the expectation, so that it stays true."""
    rows = re.findall(
        r"^\| \[(\S+)\].*?\| (.*?) \| (.*?) \|$",
        (ROOT / "docs/conformance.md").read_text(),
        re.MULTILINE,
    )
    return {
        name: "fail"
        if in_spans(release, fails)
        else other.partition(":")[0]
        if in_spans(release, other)
        else "pass"
        for name, fails, other in rows
    }


def outcomes(*arguments):
    results = json.loads(kubetape("test", "--json", *arguments, code=None).stdout)["results"]
    return {result["name"]: result["outcome"] for result in results}


@pytest.mark.parametrize(
    ("program", "release"),
    [
        *(("kube-scheduler", r) for r in SCHEDULERS),
        *(("kube-controller-manager", r) for r in MANAGERS),
    ],
)
def test_a_release_has_its_documented_failures(program, release):
    suites = ["scheduler"] if program == "kube-scheduler" else ["gc", "controllers"]
    expected = {
        name: outcome
        for name, outcome in documented(release).items()
        if name.split("/")[0] in suites
    }
    assert outcomes(*suites, "--", real(release, program)) == expected


def test_1_25_3_reruns_a_job_on_its_own_apiserver():
    name = "controllers/finished-job-reruns"
    assert outcomes(
        name, "--api-version", "1.25", "--", real("1.25.3", "kube-controller-manager")
    ) == {name: "fail"}


def reference(name):
    return [SCHEDULER, "--extender", "{extender}"] if name.startswith("scheduler") else [COLLECTOR]


@pytest.mark.parametrize("suite", ["scheduler", "gc"])
def test_the_reference_passes_every_required_scenario(suite):
    found = outcomes(suite, "--", *reference(suite))
    assert {name: outcome for name, outcome in found.items() if outcome != "pass"} == (
        {"gc/orphaned-too-early": "fail"} if suite == "gc" else {}
    )


@pytest.mark.parametrize("bug", sorted(set(BUGS.values())))
def test_a_bug_switch_fails_its_scenarios(bug):
    names = [name for name in BUGS if BUGS[name] == bug]
    assert outcomes(*names, "--", *reference(names[0]), "--bug", bug) == dict.fromkeys(
        names, "fail"
    )


def test_every_scenario_is_seen_to_fail():
    listing = json.loads(kubetape("test", "--list", "--json").stdout)
    required = {
        s["name"] for s in listing if not s["advisory"] and not s["name"].startswith("controllers/")
    }
    assert required == set(BUGS)
    for name in {scenario["name"] for scenario in listing} - required:
        tried = SCHEDULERS if name.startswith("scheduler/") else MANAGERS
        assert "fail" in {documented(release)[name] for release in tried}


@pytest.mark.parametrize(
    ("name", "program"),
    [
        ("scheduler/bind-answer-lost", "kube-scheduler"),
        ("scheduler/deleted-while-binding", "kube-scheduler"),
        ("gc/orphaned-too-early", "kube-controller-manager"),
    ],
)
def test_what_every_release_fails_passes_without_its_faults(tmp_path, name, program):
    scenario = yaml.safe_load((ROOT / f"suites/{name}.yaml").read_text())
    scenario["steps"] = [step for step in scenario["steps"] if not {"fault", "end"} & set(step)]
    (tmp_path / "control.yaml").write_text(yaml.safe_dump(scenario))
    assert outcomes("control.yaml", "--", real("1.34.3", program)) == {"control": "pass"}
