"""The scenario language."""

import json
import re

import jsonschema
import pytest
import yaml

from harness import ROOT, SCHEDULER, kubetape, make_tape, node, pod, real, script
from lib.releases import NEWEST
from tapefile import notes

SCHEMA = json.loads((ROOT / "suites/scenario.schema.json").read_text())
HEAD = "role: scheduler\ngiven:\n  - node: {name: a}\nsteps:\n"


def perform(tmp_path, text, code):
    jsonschema.validate(yaml.safe_load(text), SCHEMA)
    (tmp_path / "s.yaml").write_text(text)
    return kubetape("test", "s.yaml", "--", SCHEDULER, code=code).stdout


def test_the_schema_takes_every_scenario_that_ships():
    files = list(ROOT.glob("suites/*/*.yaml"))
    assert len(files) == len(kubetape("test", "--list").stdout.splitlines()) == 91
    for file in files:
        scenario = yaml.safe_load(file.read_text())
        jsonschema.validate(scenario, SCHEMA)
        assert scenario["source"].startswith("https://")


def test_a_node_has_a_hostname_and_keeps_the_resources_that_with_does_not_name(tmp_path):
    text = """role: scheduler
given:
  - node: {name: a, labels: {zone: east}, with: {status: {allocatable: {example.com/gpu: 1}}}}
  - node: {name: b, labels: {kubernetes.io/hostname: null}}
steps:
  - expect: {node: a, labels: "zone=east,kubernetes.io/hostname=a"}
  - expect: {node: a, matches: {status: {allocatable: {cpu: 1, example.com/gpu: 1}}}}
  - expect: {node: b, labels: "!kubernetes.io/hostname"}
"""
    perform(tmp_path, text, 0)


def test_the_schema_knows_the_steps_that_kubetape_does(tmp_path):
    (tmp_path / "s.yaml").write_text(HEAD + "  - {zzzzzzzzzz: 1, fault: hold}")
    known = kubetape("test", "--list", "s.yaml", code=2).stderr.partition("choose from ")[2]
    assert set(known.strip().split(", ")) == set(SCHEMA["definitions"]["step"]["properties"])
    for wrong in ({"exepct": {"pod": "p"}}, {"wait": "soon"}, {"sync": "pods", "wait": "1s"}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"role": "scheduler", "steps": [wrong]}, SCHEMA)


def test_the_manual_s_scenario_works(tmp_path):
    text = re.search(
        r"```yaml\n(.*?)```", (ROOT / "docs/reference/scenarios.md").read_text(), re.DOTALL
    )[1]
    perform(tmp_path, text, 0)
    forgetful = [SCHEDULER, "--bug", "forget-pods-of-deleted-node"]
    assert "no-overcommit: " in kubetape("test", "s.yaml", "--", *forgetful, code=1).stdout


STATES = """
role: scheduler
given:
  - configmap: {name: a, labels: {k: v}, with: {data: {state: bad}}}
  - configmap: {name: b, with: {data: {state: good}}}
  - configmap: {name: c, labels: {k: v}, finalizers: [example.com/a], owners: [configmap/a]}
  - node: {name: n}
steps:
"""


@pytest.mark.parametrize(
    ("condition", "code"),
    [
        ("matches: {data: {state: bad}}, never: 1ms", 1),
        ("matches: {data: {state: bad}}, never: 1ms, count: 2", 0),
        ("matches: {data: {state: worse}}, never: 1ms", 0),
        ("matches: {data: {state: bad}}, for: 1ms", 1),
        ("matches: {data: {state: bad}}, within: 1ms", 1),
    ],
)
def test_of_all_objects_one_is_enough_to_break_a_never(tmp_path, condition, code):
    perform(tmp_path, f'{STATES}  - expect: {{configmaps: "*", {condition}}}', code)


@pytest.mark.parametrize(
    ("condition", "complaint"),
    [
        ("secret: s, matches: {stringData: {k: v}}", "is stored as its data"),
        ('pods: "*/*"', "but not in a namespace"),
        ("pod: p, matches: {status: {phaze: Failed}}", 'PodStatus has no field "phaze"'),
        ("pod: p, matches: {spec: {containers: [{nam: c}]}}", 'Container has no field "nam"'),
    ],
)
def test_a_never_that_could_not_fail_is_refused(tmp_path, condition, complaint):
    (tmp_path / "s.yaml").write_text(f"{HEAD}  - expect: {{{condition}, never: 1s}}")
    assert complaint in kubetape("test", "--list", "s.yaml", code=2).stderr


@pytest.mark.parametrize(
    ("condition", "code"),
    [
        ("node: a, matches: {status: {capacity: {cpu: 1000m}}}", 1),
        ("node: a, matches: {status: {capacity: {cpu: 1001m}}}", 0),
        ("node: a, matches: {spec: {unschedulable: false}}", 1),
        ("node: a, matches: {spec: {unschedulable: true}}", 0),
    ],
)
def test_a_value_matches_however_the_server_spells_it(tmp_path, condition, code):
    perform(tmp_path, f"{HEAD}  - expect: {{{condition}, never: 1ms}}", code)


def test_of_all_objects_one_that_goes_breaks_a_never(tmp_path):
    steps = """
  - create: {node: {name: b}}
  - fault: recreate-node name=a at=300ms down=1h
  - expect: {nodes: "*", gone: true, never: 9s}
"""
    assert "never expected any of nodes * to be gone" in perform(tmp_path, HEAD + steps, 1)


def test_a_never_is_broken_by_a_state_that_does_not_last(tmp_path):
    """The fault deletes the node and creates it again in one go."""
    steps = "  - fault: recreate-node name=a at=300ms\n  - expect: {node: a, gone: true, never: 9s}"
    assert "never expected node a to be gone" in perform(tmp_path, HEAD + steps, 1)


@pytest.mark.parametrize(
    ("patch", "metadata", "not_metadata"),
    [
        ("finalizers: []", "finalizers: null", None),
        ("owners: []", "ownerReferences: null", None),
        ("labels: {}", "labels: null", None),
        ("with: {metadata: {labels: {}}}", "labels: null", None),
        ("with: {metadata: {finalizers: []}}", "finalizers: null", None),
        ("labels: {more: w}", "labels: {k: v, more: w}, finalizers: [example.com/a]", None),
        (
            "finalizers: [example.com/b]",
            "finalizers: [example.com/b]",
            "finalizers: [example.com/a]",
        ),
        ("owners: [configmap/b]", "ownerReferences: [{name: b}]", "ownerReferences: [{name: a}]"),
    ],
)
def test_a_patch_replaces_and_clears_lists(tmp_path, patch, metadata, not_metadata):
    steps = [f"patch: {{configmap: c, {patch}}}"]
    for wanted, timing in ((metadata, "for"), (not_metadata, "never")):
        if wanted:
            steps += [
                f"expect: {{configmap: c, matches: {{metadata: {{{wanted}}}}}, {timing}: 1ms}}"
            ]
    perform(tmp_path, STATES + "".join(f"  - {step}\n" for step in steps), 0)


def test_a_patch_that_finds_no_object_is_no_pass(tmp_path):
    steps = '  - patch: {pods: "*", labels: {k: v}}\n  - sync: pods'
    assert "there are no pods" in perform(tmp_path, HEAD + steps, 3)


@pytest.mark.parametrize(("step", "code"), [("expect", 1), ("await", 3)])
def test_what_is_expected_of_a_secret_is_not_written_down(tmp_path, step, code):
    wanted = "V0FOVEVEX3ZhbHVl"
    (tmp_path / "s.yaml").write_text(
        f"{HEAD}  - create: {{secret: {{name: s}}}}\n"
        f"  - {step}: {{secret: s, matches: {{data: {{p: {wanted}}}}}, within: 1ms}}"
    )
    run = kubetape("test", "s.yaml", "--junit", "junit.xml", "--", SCHEDULER, code=code)
    assert '{"data":{"p":"(hidden)"}}' in run.stdout
    written = [run.stdout, (tmp_path / "junit.xml").read_text(), str(notes("results/s.tape"))]
    assert not any(wanted in text for text in written)


def test_a_subject_need_not_watch_all_that_it_did_before_a_restart(tmp_path):
    kubectl = real(NEWEST, "kubectl")
    lazy = f"mkdir first && {kubectl} get secrets -w &\nexec {kubectl} get configmaps -w"
    (tmp_path / "s.yaml").write_text(
        "role: controller\nsteps:\n"
        "- await: {request: verb=watch resource=secrets, since: start}\n- restart: subject\n"
        "- create: {configmap: {name: c}}\n- expect: {delivered: resource=configmaps name=c}"
    )
    # A run that fails to skip starts again, and would then find the folder.
    kubetape("test", "s.yaml", "--clock", "real", "--", script(tmp_path / "lazy", lazy))


def test_held_events_are_delivered_one_at_a_time(tmp_path):
    steps = """
  - {fault: hold resource=pods, as: lag}
  - create: {pod: {name: p, count: 2, cpu: 1m}}
  - expect: {delivered: resource=pods, never: 200ms}
  - deliver: lag
  - expect: {delivered: resource=pods name=p-1, type: ADDED}
  - expect: {request: verb=create resource=pods/binding name=p-1, code: 201}
  - expect: {pod: p-2, bound: false, for: 200ms}
  - end: lag
  - expect: {pods: "*", bound: a}
  - expect: {request: resource=pods/binding, count: 2, since: start}
  - expect: {request: resource=pods/binding, count: 2, never: 100ms}
"""
    perform(tmp_path, HEAD + steps, 0)


def test_a_moment_that_the_tape_lacks_is_refused_by_its_key(tmp_path):
    make_tape(tmp_path / "t.tape", [node("a")], (9, "DELETED", node("a")))
    text = "role: scheduler\ngiven: [{tape: t.tape, at: 1h}]\nsteps: [{sync: pods}]"
    (tmp_path / "s.yaml").write_text(text)
    said = kubetape("test", "--list", "s.yaml", code=2).stderr
    assert 's.yaml:2: "at" is past the end of the tape' in said


def test_a_tape_a_file_a_poke_and_a_restart(tmp_path):
    make_tape(
        tmp_path / "t.tape", [node("a")], (5, "ADDED", pod("p", on="a")), (9, "DELETED", node("a"))
    )
    (tmp_path / "more.json").write_text(json.dumps(pod("q", metadata={"labels": {"app": "q"}})))
    text = """
role: scheduler
poke: false
given: [{tape: t.tape, at: 6s}, {file: more.json}]
steps:
  - expect: {pods: "*", labels: app=q, unschedulable: true}
  - poke: a
  - expect: {node: a, matches: {status: {allocatable: {pods: 111}}, spec: {taints: null}}}
  - restart: subject
  - expect: {request: verb=list resource=nodes}
  - delete: {pod: p, grace: 30s}
  - expect: {pod: q, bound: true, never: 200ms}
  - delete: {pod: p}
  - create: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
  - expect: {pod: q, bound: a}
"""
    perform(tmp_path, text, 0)


@pytest.mark.parametrize(
    ("step", "code", "words"),
    [
        (
            "expect: {pod: p, within: 50ms}",
            1,
            "expect: waited 50ms in vain for pod default/p to be there; there is none (line 5)",
        ),
        ("expect: {node: a, never: 1s}", 1, "never expected node a to be there"),
        ("expect: {node: a, matches: {metadata: {name: b}}, for: 1s}", 1, "but that ended"),
        (
            "await: {request: verb=delete, within: 50ms}",
            3,
            "s.yaml:5: waited 50ms in vain for a request",
        ),
        ("delete: {pod: p}", 3, "s.yaml:5: there is no pod default/p"),
        ("fault: status code=500 verb=delete", 3, "never fired"),
    ],
)
def test_an_expectation_fails_and_a_precondition_is_inconclusive(tmp_path, step, code, words):
    assert words in perform(tmp_path, f"{HEAD}  - {step}", code)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (HEAD + "  - exepct: {pod: p}", 's.yaml:5: unknown key "exepct"; did you mean "expect"?'),
        (
            HEAD + "  - expect:\n      pod: p\n      withn: 5s",
            's.yaml:7: unknown key "withn"; did you mean "within"?',
        ),
        (HEAD + "  - expect: {pdo: p}", 'did you mean "pod"?'),
        (HEAD + "  - expect: {pod: p, within: 5}", 's.yaml:5: "5" is not a duration'),
        (HEAD + "  - expect: {pod: p, within: 1s, never: 1s}", "exclude each other"),
        (HEAD + "  - expect: {node: a, bound: true}", "only a pod can be bound"),
        (HEAD + "  - expect: {request: resource=pod/binding}", 'did you mean "pods/binding"?'),
        (HEAD + "  - create: {pod: {name: p, cpus: 1}}", 'did you mean "cpu"?'),
        (HEAD + "  - create: {pod: {name: p, cpu: lots}}", "it must be a quantity"),
        (
            HEAD + "  - create: {pod: {name: p, with: {spec: {nodename: a}}}}",
            'no field "spec.nodename"',
        ),
        (HEAD + "  - create: {pod: {name: p, owners: [node/b]}}", "s.yaml:5: there is no node/b"),
        (HEAD + "  - patch: {node: a, with: {sepc: {}}}", 'no field "sepc"'),
        (
            HEAD + "  - fault: recreate-nod",
            's.yaml:5: unknown fault kind "recreate-nod"; did you mean "recreate-node"?',
        ),
        (HEAD + "  - fault: pause resource=extender/filter", "needs: {extender: true}"),
        (
            HEAD + "  - fault: hold\n  - end: hodl",
            's.yaml:6: unknown fault "hodl"; did you mean "hold"?',
        ),
        (HEAD + "  - sync: pods\n    wait: 1s", "are two steps"),
        (
            HEAD.replace("scheduler", "sheduler") + "  - wait: 1s",
            's.yaml:1: unknown value "sheduler"; did you mean "scheduler"?',
        ),
        ("tags: [slwo]\n" + HEAD + "  - wait: 1s", 'did you mean "slow"?'),
        (HEAD, '"steps" must be a list'),
        ("role: gc", 'a scenario needs "steps"'),
        ("", "holds 0 YAML documents"),
    ],
)
def test_a_mistake_gives_its_line_and_the_nearest_word(tmp_path, text, complaint):
    (tmp_path / "s.yaml").write_text(text)
    assert complaint in kubetape("test", "s.yaml", "--", "true", code=2).stderr


def test_pokes_wake_a_pod_that_was_refused_for_its_selector(tmp_path):
    # After the gap the label comes along with a new allocatable, and 1.22 heeds only the latter.
    (tmp_path / "mine.yaml").write_text("""
role: scheduler
given: [node: {name: a}]
steps:
  - fault: gap resource=nodes
  - create: {pod: {name: p, with: {spec: {nodeSelector: {zone: east}}}}}
  - await: {pod: p, unschedulable: true}
  - patch: {node: a, labels: {zone: east}}
  - poke: a
  - end: gap
  - expect: {pod: p, bound: a, within: 40s}
""")
    kubetape("test", "mine.yaml", "--", real("1.22.4", "kube-scheduler"))
