"""Launcher files, companions, and what else it takes to run other people's programs."""

import json
import sys
from pathlib import Path

import pytest
import yaml

from harness import ROOT, SCHEDULER, definition, kubetape, make_tape, node, pod, real, script

# It speaks to the server by the kubeconfig, and does what the rest of its source says.
CLIENT = f"""
import os, signal, sys
sys.path.insert(0, {str(ROOT / "tools")!r})
from pathlib import Path
from lib.client import Client, wait_for
client = Client(Path(os.environ["KUBECONFIG"]), "helper")
"""
BINDS = "given: [node: {name: a}]\nsteps: [create: {pod: {name: p}}, expect: {pod: p, bound: a}]"


def helper(source):
    return [sys.executable, "-c", CLIENT + source]


def launcher(**keys):
    Path("launcher.yaml").write_text(yaml.safe_dump(keys))
    return ("--launcher", "launcher.yaml")


def run(scenario, *arguments, code=0):
    Path("s.yaml").write_text(f"role: scheduler\n{scenario}\n")
    return json.loads(kubetape("test", "s.yaml", "--json", *arguments, code=code).stdout)[
        "results"
    ][0]


def test_a_launcher_says_all_that_the_command_line_could():
    Path("mine/bin").mkdir(parents=True)
    Path("mine/crd.json").write_text(json.dumps(definition("queues", "Queue", "Cluster")))
    body = f'grep -q "^use $KUBECONFIG$" "$1" && exec {SCHEDULER}'
    script(Path("mine/bin/start"), body)
    Path("mine/launcher.yaml").write_text(
        "command: [bin/start, '{folder}/settings']\n"
        "files: {settings: 'use {kubeconfig}'}\n"
        "load: [crd.json]\n"
        "objects: [{apiVersion: example.com/v1, kind: Queue, metadata: {name: main}}]\n"
        "simulate: [kubelet]\napi-version: 1.30\n"
    )
    run(
        "needs: {release: '1.30'}\ngiven: [node: {name: a}]\nsteps:\n"
        "- expect: {queue: main}\n- create: {pod: {name: p}}\n"
        "- expect: {pod: p, matches: {status: {phase: Running}}}",
        *("--launcher", "mine/launcher.yaml"),
    )


@pytest.mark.parametrize(("lenient", "code"), [("true", 0), ("false", 3)])
def test_a_lenient_scenario_goes_on_without_a_field_that_the_release_lacks(lenient, code):
    gated = "pod: {name: p, with: {spec: {schedulingGates: [name: g]}}}"
    scenario = (
        f"lenient: {lenient}\ngiven: [node: {{name: a}}, {gated}]\nsteps: [expect: {{pod: p}}]"
    )
    run(scenario, *launcher(**{"api-version": "1.25"}), "--", SCHEDULER, code=code)


def test_the_command_line_wins():
    options = launcher(command=["false"], **{"scheduler-name": "other", "api-version": "1.20"})
    mine = ("--scheduler-name", "default-scheduler", "--api-version", "1.30")
    assert run(f"needs: {{release: '1.30'}}\n{BINDS}", *mine, *options, "--", SCHEDULER)["checks"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("comand: [x]", 'did you mean "command"'),
        ("command: x --flag", "launcher.yaml:1: "),
        ("command: [x, {kubeconfig}]", "put it in quotes"),
        ("command: ['true']\ncompanions: ['true']", "launcher.yaml:2: "),
        ("command: ['true']\ncompanions: [[no-such-program]]", "not on PATH"),
        ("command: ['true']\nunclaimed: [no-overcomit]", 'did you mean "no-overcommit"'),
        ("command: ['true']\nfiles: {../x: y}", "cannot be called"),
        ("command: ['true']\nobjects: [{pod: {name: p}}]", "is a manifest"),
        ("command: ['true']\nobjects: [{apiVersion: a/v1, kind: B}]", "object 1 of the launcher"),
        ("command: ['true']\nload: [nowhere]", "nowhere"),
        ("command: ['true']\nsimulate: [kublet]", 'did you mean "kubelet"'),
        ("a: b\n---\nc: d", "2 YAML documents"),
        ("about: nothing", "name the subject"),
    ],
)
@pytest.mark.parametrize("command", [("test", "gc/cascade"), ("explore", "--as", "gc")])
def test_a_wrong_launcher_is_refused_before_any_run(command, text, words):
    Path("launcher.yaml").write_text(text)
    assert words in kubetape(*command, "--launcher", "launcher.yaml", code=2).stderr


def test_a_warning_about_what_is_loaded_for_every_run_comes_once():
    Path("twice.yaml").write_text(yaml.safe_dump_all([node("twice"), node("twice")]))
    options = launcher(load=["twice.yaml"], command=[str(SCHEDULER)])
    said = kubetape("test", "scheduler/bind-refused", "scheduler/missed-delete", *options).stderr
    assert said.count("replaces an earlier manifest") == 1


def test_what_is_loaded_for_every_run_cannot_be_a_stream():
    assert "must be a file" in kubetape("test", "gc", "--load", "-", "--", "true", code=2).stderr


def test_what_a_companion_is_shown_is_not_held_against_the_subject():
    manager = real("1.34.3", "kube-controller-manager")
    companion = f"{manager} --controllers=nodelifecycle"
    scenario = (
        "poke: false\ngiven: [node: {name: a}]\nsteps:\n"
        "- await: {request: client=kube-controller-manager resource=nodes verb=watch,"
        " since: start, within: 2m}\n"
        "- fault: hold resource=nodes\n- delete: {node: a}\n"
        "- await: {delivered: client=kube-controller-manager resource=nodes name=a}\n"
        "- wait: 3s\n- create: {pod: {name: p}}\n- expect: {pod: p, bound: a}"
    )
    result = run(scenario, "--companion", companion, "--", real("1.34.3", "kube-scheduler"))
    assert result["wallSeconds"] < result["seconds"]


@pytest.mark.parametrize("fault", ["hold", "delay by=20s"])
def test_nor_is_what_only_another_program_of_its_script_was_shown(fault):
    manager, scheduler = (
        real("1.34.3", f"kube-{it}") for it in ("controller-manager", "scheduler")
    )
    flags = '--kubeconfig="$KUBECONFIG" --secure-port=0 --leader-elect=false'
    both = f"{manager} {flags} --controllers=nodelifecycle &\nexec {scheduler} {flags}"
    scenario = (
        "poke: false\ngiven: [node: {name: a}]\nsteps:\n"
        "- await: {request: client=kube-controller-manager resource=nodes verb=watch,"
        " since: start, within: 2m}\n"
        f"- fault: {fault} resource=nodes client=kube-scheduler\n- delete: {{node: a}}\n"
        "- await: {delivered: client=kube-controller-manager resource=nodes name=a}\n"
        "- wait: 3s\n- create: {pod: {name: p}}\n- expect: {pod: p, bound: a}"
    )
    run(scenario, "--", script(Path("start").absolute(), both))


OVERFILL = """
wait_for("p", lambda: client.send("GET", "/api/v1/namespaces/default/pods/p").code == 200)
binding = {"metadata": {"name": "p"}, "target": {"name": "a"}}
client.call("POST", "/api/v1/namespaces/default/pods/p/binding", binding)
"""


def test_a_companion_is_not_judged_nor_faulted_and_may_finish():
    scenario = (
        "given: [node: {name: a}]\n"
        "faults: [status code=500 resource=pods/binding name=p optional=yes]\n"
        "steps: [create: {pod: {name: p, cpu: 5}}, expect: {pod: p, bound: a}, sync: subject]"
    )
    run(scenario, *launcher(companions=[helper(OVERFILL)]), "--", SCHEDULER)


def test_each_companion_has_a_token_of_its_own():
    tell = 'grep token: "$KUBECONFIG" >$0.tmp && mv $0.tmp $0'
    wait = f"{tell}; until [ -e one ] && [ -e two ]; do sleep 0.05; done; exec {SCHEDULER}"
    companions = [["sh", "-c", tell, name] for name in ("one", "two")]
    run(BINDS, *launcher(command=["sh", "-c", wait, "own"], companions=companions))
    assert len({Path(name).read_text() for name in ("own", "one", "two")}) == 3


def test_a_companion_that_fails_makes_the_run_inconclusive():
    options = launcher(companions=[["sh", "-c", "echo no licence; exit 4"]])
    result = run("steps: [expect: {pod: p, never: 1h}]", *options, "--", SCHEDULER, code=3)
    assert result["reason"] == "the companion sh exited with code 4"
    assert "no licence" in result["logTail"]


def test_a_replay_takes_a_launcher_too():
    tape = make_tape(Path("t.tape"), [node("a")], (1, "ADDED", pod("p")))
    marker = helper("client.get('/apis/example.com/v1/queues'); Path('asked').touch()")
    queues = definition("queues", "Queue", "Cluster")
    wait = f"until [ -e asked ]; do sleep 0.05; done; exec {SCHEDULER}"
    options = launcher(command=["sh", "-c", wait], companions=[marker], objects=[queues])
    kubetape("replay", tape, "--as", "scheduler", *options)


GROUP = """
pods, maps = (f"/api/v1/namespaces/default/{each}" for each in ("pods", "configmaps"))
wait_for("p", lambda: client.send("GET", f"{pods}/p").code == 200)
uid = client.get(f"{pods}/p")["metadata"]["uid"]
owner = {"apiVersion": "v1", "kind": "Pod", "name": "p", "uid": uid}
client.call("POST", maps, {"metadata": {"name": "group", "ownerReferences": [owner]}})
"""


@pytest.mark.parametrize(
    ("options", "fate"), [((), "for: 300ms"), (("--simulate=gc",), "gone: true")]
)
def test_a_scheduler_s_scenario_collects_what_clients_have_made(options, fate):
    scenario = (
        "given: [pod: {name: p}, configmap: {name: given, owners: [pod/p]}]\nsteps:\n"
        "- await: {configmap: group}\n- delete: {pod: p}\n"
        f"- expect: {{configmap: group, gone: true}}\n- expect: {{configmap: given, {fate}}}"
    )
    run(scenario, *options, *launcher(companions=[helper(GROUP)]), "--", SCHEDULER)


NOTE = """
path = "/api/v1/namespaces/default/pods/p"
client.call("PATCH", path, {"metadata": {"annotations": {"example.com/group": "of-p"}}})
"""


def test_a_recreated_pod_lacks_what_a_companion_had_noted():
    def has(group):
        notes = {"a": "b", "example.com/group": group}
        return json.dumps({"pod": "p", "matches": {"metadata": {"annotations": notes}}})

    scenario = (
        "given: [pod: {name: p, annotations: {a: b}}]\n"
        f"steps: [await: {has('of-p')}, fault: recreate-pod, expect: {has(None)}]"
    )
    run(scenario, *launcher(companions=[helper(NOTE)]), "--", SCHEDULER)


def test_an_unclaimed_check_is_skipped_and_named():
    careless = [str(SCHEDULER), "--bug", "ignore-cordons"]
    cordoned = BINDS.replace("name: a", "name: a, with: {spec: {unschedulable: true}}")
    assert run(cordoned, "--", *careless, code=1)["failures"][0]["check"] == "respects-cordon"
    options = launcher(command=careless, unclaimed=["respects-cordon"])
    assert run(cordoned, *options)["unclaimed"] == ["respects-cordon"]
    said = kubetape("test", "s.yaml", "scheduler/cordoned-node", *options).stdout
    assert "skipped, as the launcher does not claim them: respects-cordon" in said
    assert "SKIP scheduler/cordoned-node" in said


def test_a_subject_that_waits_for_a_missing_resource_is_explained_early():
    asks = helper(
        "wait_for('queues', lambda: client.send('GET', '/apis/a.b/v1/queues').code == 200, 999)"
    )
    result = run(BINDS, "--patience", "0.5", "--", *asks, code=3)
    assert "; it keeps asking for queues.a.b (v1), which is not served" in result["reason"]
    assert "in 30s" not in result["reason"]


@pytest.mark.parametrize("step", ["sync: subject", "await: {pod: p, bound: a, within: 1s}"])
def test_a_subject_that_stops_for_good_fails_unless_a_fault_excuses_it(step):
    frozen = script(Path("start").absolute(), f"echo $$ >pid; exec {SCHEDULER}")
    freezer = helper(
        "wait_for('go', lambda: client.send('GET', '/api/v1/nodes/go').code == 200)\n"
        "os.kill(int(Path('pid').read_text()), signal.SIGSTOP)\n"
        "client.call('DELETE', '/api/v1/nodes/go')"
    )
    steps = f"create: {{node: {{name: go}}}}, await: {{node: go, gone: true}}, {step}"
    options = ("--patience", "0.3", "--deadline", "10s")
    companion = launcher(companions=[freezer])
    result = run(f"steps: [{steps}]", *options, *companion, "--", frozen, code=1)
    assert result["failures"][0]["check"] in ("work-resumes", "fitting-pod-binds")
    held = "fault: hold resource=pods, create: {pod: {name: p}}"
    run(f"steps: [{held}, {step}]", *options, "--", SCHEDULER, code=3)


def test_a_working_subject_that_misses_an_await_is_inconclusive():
    result = run("steps: [await: {pod: p, within: 100ms}]", "--", SCHEDULER, code=3)
    assert "in vain for pod default/p" in result["reason"]


OVER_QUOTA = """
pods = "/api/v1/namespaces/default/pods"
nodes, watch = client.watch("/api/v1/nodes"), client.watch(pods)
for event in watch:
    pod = event["object"]
    assert pod["spec"]["schedulerName"] == "queueing"
    if event["type"] == "ADDED" and not pod["spec"]["containers"][0]["resources"]:
        name = pod["metadata"]["name"]
        binding = {"metadata": {"name": name}, "target": {"name": "kubetape-canary"}}
        client.call("POST", f"{pods}/{name}/binding", binding)
"""


def test_a_canary_has_the_launcher_s_scheduler_name_and_gets_past_a_quota():
    options = launcher(command=helper(OVER_QUOTA), **{"scheduler-name": "queueing"})
    run("steps: [expect: {pod: p, never: 10ms}]", *options)


@pytest.mark.parametrize(
    ("line", "step", "code"),
    [
        ("inconclusive: s", "await: {pod: p, within: 1ms}", 0),
        ("s", "await: {pod: p, within: 1ms}", 3),
        ("inconclusive: s", "expect: {pod: p, within: 1ms}", 1),
        ("inconclusive: s", "expect: {pod: p, never: 1ms}", 1),
    ],
)
def test_expect_can_name_an_inconclusive_scenario(line, step, code):
    Path("known").write_text(f"{line}  # why\n")
    Path("s.yaml").write_text(f"role: scheduler\nsteps: [{step}]\n")
    Path("other.yaml").write_text(f"role: scheduler\n{BINDS}\n")
    options = ("--expect", "known", "--shard", "1/1", "-o", "shard")
    kubetape("test", "s.yaml", "other.yaml", *options, "--", SCHEDULER, code=code)
    kubetape("merge", "shard", code=code)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples/launchers").glob("*.yaml")), ids=lambda path: path.stem
)
def test_a_shipped_launcher_can_be_read(path):
    queues = definition("queues", "Queue", "Cluster", name="v2")
    queues["metadata"]["name"] = "queues.scheduling.run.ai"
    queues["spec"]["group"] = "scheduling.run.ai"
    Path("kai.json").write_text(json.dumps(queues))
    kubetape("test", "--list", "--launcher", path, "--load", "kai.json")
