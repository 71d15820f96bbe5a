"""The suites on real and reference subjects. Between them, every scenario both fails and passes."""

import json
import re
from pathlib import Path

import pytest
import yaml

from harness import COLLECTOR, ROOT, SCHEDULER, kubetape, real, script
from lib.client import Json
from lib.conformance import SUITES, Entry, differences, expectations, findings, is_just, spanned
from lib.releases import NEWEST

SCHEDULERS = ["1.9.8", "1.18.8", "1.22.4", "1.34.3"]
MANAGERS = ["1.18.8", "1.29.4", "1.34.3"]
# Other tests install these too. They run only the scenarios that nothing above fails.
SPARE_RELEASES = ["1.15.0", "1.9.8", "1.29.4"]
# Only releases that no test installs fail these.
LEFT_TO_THE_MATRIX = {
    "controllers/endpoints-write-unchanged",
    "controllers/mirror-outlives-selector",
}
# A reference subject's switch, the check that must catch it, and part of that check's message.
BUGS = {
    "scheduler/assumed-pod-recreated": ("ignore-uid", "expect", "default/p to be bound"),
    "scheduler/bind-refused": ("keep-reservation", "expect", "default/probe to be bound"),
    "scheduler/bound-elsewhere": ("trust-assumed-node", "alive", "code 1"),
    "scheduler/claim-changed-while-filtering": ("drop-after-claim-error", "expect", "default/data"),
    "scheduler/extender-error": ("retry-first", "expect", "default/other to be bound"),
    "scheduler/lagging-watch": ("expire-assumed", "no-overcommit", "to node a"),
    "scheduler/missed-delete": ("miss-deletions", "expect", "default/probe to be bound"),
    "scheduler/namespace-stuck": ("retry-first", "expect", "default/other to be bound"),
    "scheduler/node-deleted-before-pods": (
        "keep-deleted-node",
        "no-bind-to-deleted-node",
        "node a",
    ),
    "scheduler/node-recreated": ("forget-pods-of-deleted-node", "no-overcommit", "default/probe"),
    "scheduler/pod-added-to-deleted-node": ("crash-on-deleted-node", "alive", "SIGABRT"),
    "scheduler/pod-queued-twice": ("assume-twice", "no-overcommit", "-probe was bound"),
    "scheduler/pod-recreated-on-other-node": ("exit-on-moved-pod", "alive", "code 1"),
    "scheduler/pod-recreated-on-same-node": ("ignore-uid", "expect", "default/probe to be bound"),
    "scheduler/relist-too-large": ("pin-lists", "expect", "default/p to be bound"),
    "scheduler/anti-affinity": (
        "ignore-anti-affinity",
        "respects-anti-affinity",
        "pod default/db is in zone=east",
    ),
    "scheduler/anti-affinity-across-namespaces": (
        "own-namespace-only",
        "respects-anti-affinity",
        "shop/theirs",
    ),
    "scheduler/anti-affinity-of-resident": (
        "one-way-anti-affinity",
        "respects-anti-affinity",
        "hostname=a",
    ),
    "scheduler/cordoned-node": ("ignore-cordons", "respects-cordon", "to node a"),
    "scheduler/first-of-group": ("refuse-first-of-group", "expect", "default/p to be bound"),
    "scheduler/host-port": ("ignore-host-ports", "respects-host-ports", "8080/TCP"),
    "scheduler/node-affinity": ("ignore-node-affinity", "respects-node-affinity", "to node a"),
    "scheduler/node-selector": ("ignore-node-selectors", "respects-node-selector", "disk=fast"),
    "scheduler/other-scheduler": ("ignore-scheduler-name", "respects-scheduler-name", "default/p"),
    "scheduler/pod-affinity": (
        "ignore-pod-affinity",
        "respects-pod-affinity",
        "app=db in zone=east",
    ),
    "scheduler/preempt-higher-priority": (
        "evict-any-priority",
        "respects-priority",
        "default/vital",
    ),
    "scheduler/preempt-too-many": ("evict-too-many", "no-needless-eviction", "after 1 eviction"),
    "scheduler/preemption-policy-never": (
        "ignore-preemption-policy",
        "respects-preemption-policy",
        "default/lesser",
    ),
    "scheduler/scheduling-gate": ("ignore-gates", "respects-gates", "example.com/quota"),
    "scheduler/single-pod-claim": (
        "share-single-pod-claims",
        "respects-single-pod-claim",
        "default/first",
    ),
    "scheduler/tainted-node": ("ignore-taints", "respects-taints", "team=red"),
    "scheduler/topology-spread": ("ignore-spread", "respects-topology-spread", "zone=west has 0"),
    "scheduler/volume-affinity": (
        "ignore-volume-affinity",
        "respects-volume-affinity",
        "volume disk",
    ),
    "gc/cascade": ("ignore-orphaning", "expect", "default/orphan-child"),
    "gc/cluster-scoped-owner": ("assume-namespaced", "owned-objects-survive", "secret default/d"),
    "gc/owner-came-and-went": ("ask-once", "expect", "default/d to be gone"),
    "gc/reparented": ("no-precondition", "expect", "default/d to be there"),
    "gc/unlistable-kind": ("wait-for-all-kinds", "expect", "default/d to be gone"),
    "gc/wrong-scope-400": ("wrong-scope", "no-retry-loop", "/v1/frameworks/f"),
    "gc/wrong-scope-404": ("wrong-scope", "owned-objects-survive", "clusterrole p"),
}
# A plugin of kube-scheduler, and the scenarios that fail without it.
PLUGINS = {
    "InterPodAffinity": "pod-affinity anti-affinity anti-affinity-of-resident",
    "NodeAffinity": "node-selector node-affinity",
    "NodePorts": "host-port",
    "NodeUnschedulable": "cordoned-node",
    "PodTopologySpread": "topology-spread",
    "SchedulingGates": "scheduling-gate",
    "TaintToleration": "tainted-node",
    "VolumeBinding": "volume-affinity",
    "VolumeRestrictions": "single-pod-claim",
}


def results(*arguments: object) -> list[Json]:
    return json.loads(kubetape("test", "--json", *arguments, code=None).stdout)["results"]


def listing() -> list[Json]:
    return json.loads(kubetape("test", "--list", "--json").stdout)


@pytest.mark.parametrize(
    ("program", "release"),
    [
        *(("kube-scheduler", r) for r in SCHEDULERS),
        *(("kube-controller-manager", r) for r in MANAGERS),
    ],
)
def test_a_release_has_its_expected_failures(program, release):
    found = results(*SUITES[program], "--", real(release, program))
    assert differences(program, release, found) == []


def test_any_other_verdict_is_a_difference():
    def result(name: str, *failures: tuple[str, str]) -> Json:
        listed = [{"check": check, "message": message} for check, message in failures]
        outcome = "fail" if failures else "pass"
        return {"name": name, "outcome": outcome, "failures": listed, "source": "a link"}

    def complaints(*changed: Json) -> list[str]:
        usual = {
            name: result(
                name, *((e.check, e.saying) for r, e in failures_of(name).items() if r == NEWEST)
            )
            for name in expectations()
            if not name.startswith("scheduler/")
        }
        merged = usual | {each["name"]: each for each in changed}
        return differences("kube-controller-manager", "1.34.3", list(merged.values()))

    early, lost = "gc/orphaned-too-early", ("expect", "expected secret default/d to be there")
    assert complaints() == []
    for wrong in (
        result(early),
        result(early, ("alive", lost[1])),
        result(early, ("expect", "waited in vain for configmap default/owner to be gone")),
        {key: value for key, value in result(early, lost).items() if key != "source"},
        result(early, lost, ("alive", "the subject exited")),
        result("gc/cascade", lost),
        {"name": "gc/cascade", "outcome": "inconclusive", "reason": "it never connected"},
        result("gc/new"),
    ):
        [line] = complaints(wrong)
        assert wrong["name"] in line
    assert "1.34.3: gc/cascade did not run" in differences("kube-controller-manager", "1.34.3", [])


def test_the_manual_s_table_is_what_is_expected():
    page = (ROOT / "docs/reference/conformance.md").read_text()
    rows = re.findall(
        r"^\| \[(\S+)\]\S+ (?:\((.*?)\) )?\| \[.*\]\((\S+)\) \|(.*)\|(.*)\|(.*)\|$",
        page,
        re.MULTILINE,
    )
    expected, wanted = dict(expectations()), {}
    for scenario in listing():
        entries = expected.pop(scenario["name"])
        failing = [entry for entry in entries if entry.check != "skipped"]
        wanted[scenario["name"]] = [
            ", ".join(tag for tag in ("slow", "advisory") if scenario[tag]),
            scenario["source"],
            set().union(*(spanned(entry.releases) for entry in failing)),
            ", ".join(dict.fromkeys(f"`{entry.check}`" for entry in failing)),
            ", ".join(entry.releases for entry in entries if entry not in failing),
        ]
    assert expected == {}
    assert {
        name: [tags, source, spanned(fails.strip()), checks.strip(), skipped.strip()]
        for name, tags, source, fails, checks, skipped in rows
    } == wanted


@pytest.mark.parametrize("options", [(), ("--api-version", "1.25")])
def test_1_25_3_reruns_a_job_on_its_own_apiserver(options):
    manager = real("1.25.3", "kube-controller-manager")
    [result] = results("controllers/finished-job-reruns", *options, "--", manager)
    assert is_just(result, "expect", "2 of pods default/*"), findings(result)


def reference(name):
    return [SCHEDULER, "--extender", "{extender}"] if name.startswith("scheduler") else [COLLECTOR]


@pytest.mark.parametrize("suite", ["scheduler", "gc"])
def test_the_reference_passes_every_required_scenario(suite):
    found = {result["name"]: result for result in results(suite, "--", *reference(suite))}
    assert found.keys() == {name for name in expectations() if name.startswith(f"{suite}/")}
    if suite == "gc":
        early = found.pop("gc/orphaned-too-early")
        assert is_just(early, "expect", "default/d to be there"), findings(early)
    assert {name: findings(result) for name, result in found.items() if findings(result)} == {}


@pytest.mark.parametrize("bug", sorted({bug for bug, _, _ in BUGS.values()}))
def test_a_bug_switch_fails_its_scenarios(bug):
    names = [name for name in BUGS if BUGS[name][0] == bug]
    # It runs on real time, and any deadline will do for what never happens.
    patience = 0.4 if all(BUGS[name][1] == "expect" for name in names) else 1
    command = ("--patience", patience, "--", *reference(names[0]), "--bug", bug)
    found = {result["name"]: result for result in results(*names, *command)}
    for name in names:
        assert is_just(found[name], *BUGS[name][1:]), findings(found[name])


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_real_scheduler_without_a_plugin_fails_that_plugin_s_check(tmp_path, plugin):
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": "$KUBECONFIG"},
        "leaderElection": {"leaderElect": False},
        "profiles": [{"plugins": {"multiPoint": {"disabled": [{"name": plugin}]}}}],
    }
    start = script(
        tmp_path / "start",
        f'cat >"$1/config" <<END\n{json.dumps(config)}\nEND\n'
        f'exec {real("1.34.3", "kube-scheduler")} --config "$1/config" --secure-port=0',
    )
    names = [f"scheduler/{name}" for name in PLUGINS[plugin].split()]
    found = {r["name"]: r for r in results(*names, "--api-version=1.34", "--", start, "{folder}")}
    for name in names:
        assert is_just(found[name], *BUGS[name][1:]), findings(found[name])


def program_of(name: str) -> str:
    return next(program for program, suites in SUITES.items() if name.split("/")[0] in suites)


def failures_of(name: str) -> dict[str, Entry]:
    """By release."""
    entries = (entry for entry in expectations()[name] if entry.check != "skipped")
    return {release: entry for entry in entries for release in spanned(entry.releases)}


def test_every_scenario_is_seen_to_fail():
    unseen = set()
    for name in expectations().keys() - BUGS.keys():
        failures = failures_of(name)
        assert failures, name
        if failures.keys() & set(SCHEDULERS if name.startswith("scheduler/") else MANAGERS):
            continue
        if release := next((each for each in SPARE_RELEASES if each in failures), None):
            [result] = results(name, "--", real(release, program_of(name)))
            assert is_just(result, failures[release].check, failures[release].saying), result
        else:
            unseen.add(name)
    assert unseen == LEFT_TO_THE_MATRIX


def without_faults(name: str) -> str:
    scenario = yaml.safe_load((ROOT / f"suites/{name}.yaml").read_text())
    scenario["steps"] = [
        step
        for step in scenario["steps"]
        if not {"fault", "end"} & set(step) and "fired" not in step.get("await", {})
    ]
    path = f"{name.replace('/', '-')}.yaml"
    Path(path).write_text(yaml.safe_dump(scenario))
    return path


@pytest.mark.parametrize("program", SUITES)
def test_what_the_newest_release_fails_passes_without_its_faults(program):
    if program == "kube-scheduler":  # the reference passes the others with their faults
        names = ["scheduler/bind-answer-lost", "scheduler/deleted-while-binding"]
    else:
        names = [n for n in expectations() if program_of(n) == program and NEWEST in failures_of(n)]
    found = results(*map(without_faults, names), "--", real(NEWEST, program))
    assert {result["name"]: findings(result) for result in found if findings(result)} == {}
    assert len(found) == len(names) > 0
