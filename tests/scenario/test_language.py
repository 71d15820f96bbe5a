"""Scenarios for controllers: choosing objects, numbers, invariants, checks and surroundings."""

import json
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from harness import ROOT, SCHEDULER, configmap, kubetape, manifest, real, script

SCHEMA = json.loads((ROOT / "suites/scenario.schema.json").read_text())
HEAD = """
role: scheduler
ready: watching
poke: false
given:
  - node: {name: a, cpu: 2}
  - configmap: {name: parent}
  - configmap: {name: web, count: 3, labels: "app=web", with: {data: {state: new}}}
  - configmap: {name: db, labels: {app: db}, owners: [{object: configmap/parent, controller: true}]}
"""
REPLICAS = """
  - create:
      replicaset:
        name: r
        with:
          spec:
            replicas: 3
            selector: {matchLabels: {app: x}}
            template: {metadata: {labels: {app: x}}, spec: {containers: [{name: c, image: pause}]}}
"""


def perform(text: str, code: int, *command: object) -> str:
    jsonschema.validate(yaml.safe_load(text), SCHEMA)
    Path("s.yaml").write_text(text)
    return kubetape("test", "s.yaml", "--", *(command or [SCHEDULER]), code=code).stdout


def with_steps(*steps: str, more: str = "") -> str:
    return f"{HEAD}{more}\nsteps:\n" + "".join(f"  - {step}\n" for step in steps)


def test_steps_choose_by_name_label_owner_state_and_number() -> None:
    new, old = "{data: {state: new}}", "{data: {state: old}}"
    perform(
        with_steps(
            f'patch: {{configmaps: "web-*", matches: {new}, count: 1, with: {old}}}',
            f'patch: {{configmaps: "*", where: app=web, matches: {new}, count: 1, with: {old}}}',
            f'expect: {{configmaps: "*", matches: {old}, exactly: 2, for: 1ms}}',
            f"expect: {{configmap: web-3, matches: {new}, within: 1ms}}",
            'patch: {configmap: db, labels: "tier=back,!app"}',
            "expect: {configmap: db, labels: {tier: back, app: null}, within: 1ms}",
            "expect: {configmap: db, matches: {metadata: {ownerReferences: [{controller: true}]}}}",
            'amend: {configmaps: "*", owner: configmap/par*, with: {data: {a: b}}}',
            'delete: {configmaps: "*", matches: {data: {a: b}}}',
            'delete: {configmaps: "*", labels: {app: web}, count: 2}',
            'expect: {configmaps: "*", exactly: 2, for: 1ms}',
            'expect: {configmaps: "*", owner: configmap/parent, count: 0, for: 1ms}',
            "create: {pod: {name: big, cpu: 9}}",
            'bind: {pods: "b*", node: a}',
            "expect: {pod: big, bound: a, within: 1ms}",
        ),
        0,
    )


@pytest.mark.parametrize(
    ("step", "code", "words"),
    [
        (
            'expect: {configmaps: "web-*", at-most: 2, for: 1s}',
            1,
            "at most 2 of configmaps default/web-*",
        ),
        ('expect: {configmaps: "web-*", exactly: 4, within: 1ms}', 1, "; there are 3"),
        ('expect: {configmaps: "web-*", count: 0, within: 1ms}', 1, "exactly 0 of"),
        (
            "expect: {configmap: db, labels: app=web, within: 1ms}",
            1,
            'db has the labels {"app":"db"}',
        ),
        (
            "expect: {configmap: web-1, matches: {data: {state: old, more: x}}, within: 1ms}",
            1,
            'web-1 has {"data":{"state":"new","more":null}}',
        ),
        (
            'delete: {configmaps: "web-*", count: 4}',
            3,
            "4 of configmaps default/web-* are needed, and there are 3",
        ),
    ],
)
def test_a_failure_says_what_is_so_instead(step: str, code: int, words: str) -> None:
    assert words in perform(with_steps(step), code)


@pytest.mark.parametrize(
    ("more", "is_cited"),
    [
        ("", False),
        ("symptom: expect", False),
        ("symptom: respects-taints", True),
        ("symptom: [alive, respects-taints]", True),
        ("needs: {check: respects-taints}", True),
    ],
)
def test_a_failure_cites_the_source_only_for_its_symptom(more: str, is_cited: bool) -> None:
    text = with_steps(
        "patch: {node: a, with: {spec: {taints: [{key: k, effect: NoSchedule}]}}}",
        "sync: nodes",
        "create: {pod: {name: p}}",
        "expect: {pod: absent}",
        more=f"source: https://example.com/1\n{more}",
    )
    said = perform(text, 1, SCHEDULER, "--bug", "ignore-taints")
    assert "respects-taints: " in said
    assert ("the scenario's source: https://example.com/1" in said) == is_cited


def test_a_failure_shows_no_value_of_a_secret() -> None:
    secret = "  - secret: {name: s, with: {stringData: {k: hunter2}}}"
    step = "expect: {secret: s, matches: {data: {k: eA==}}, within: 1ms}"
    assert 's has {"data":{"k":"(hidden)"}}' in perform(with_steps(step, more=secret), 1)


@pytest.mark.parametrize(
    ("step", "code"),
    [
        ('expect: {pods: "*", matches: {status: {phase: Running}}, count: 3, for: 1m}', 1),
        ('expect: {pods: "*", matches: {status: {phase: Running}}, count: 2, for: 1m}', 0),
        ('expect: {pods: "*", matches: {status: {phase: Running}}, exactly: 2, within: 1m}', 0),
        ('expect: {pods: "*", matches: {status: {phase: Failed}}, never: 1m}', 1),
        ('expect: {pods: "*", matches: {status: {phase: Failed}}, count: 2, never: 1m}', 0),
    ],
)
def test_a_count_follows_the_changes_during_its_step(step: str, code: int) -> None:
    text = f"""role: controller
controllers: podgc
simulate: [kubelet]
given:
  - node: {{name: a}}
  - pod: {{name: good, node: a, cpu: 1m, count: 2}}
  - pod: {{name: bad, node: a, cpu: 1m, annotations: {{kubetape/fails-after: 30s}}}}
steps:
  - await: {{pods: "*", matches: {{status: {{phase: Running}}}}, count: 3}}
  - {step}"""
    perform(text, code, real("1.34.3", "kube-controller-manager"))


@pytest.mark.parametrize(("number", "code"), [(3, 0), (2, 1)])
def test_a_number_that_the_subject_only_passes_through_is_not_met(number: int, code: int) -> None:
    text = f"""role: controller\ncontrollers: replicaset\nsteps:{REPLICAS}
  - expect: {{pods: "*", owner: replicaset/r, exactly: {number}}}"""
    perform(text, code, real("1.34.3", "kube-controller-manager"))


@pytest.mark.parametrize(
    ("step", "more", "words"),
    [
        ('patch: {pods: "*", labels: app=web, with: {spec: {}}}', "", 'say "where" to choose'),
        ("patch: {pod: later, with: {status: {phaze: Failed}}}", "", 'no field "phaze"'),
        ("patch: {pod: later, labels: {version: 1}}", "", "put it in quotes"),
        ("patch: {pod: later, labels: app in (a)}", "", "neither KEY=VALUE nor !KEY"),
        ("patch: {pod: later, finalizers: example.com/a}", "", "must be a list"),
        ("expect: {pod: p, matches: {status: {phaze: Failed}}}", "", 'no field "phaze"'),
        ("patch: {pod: later, labels: {a b: c}}", "", "is not the key of a label"),
        ("patch: {pod: later, with: {spec: {priority: high}}}", "", "takes a whole number"),
        ("expect: {pod: p, matches: {status: Failed}}", "", '"status" takes a mapping'),
        ("expect: {pod: p, matches: {status: {conditions: {type: Ready}}}}", "", "takes a list"),
        ("expect: {pod: p, matches: {status: {conditions: [{status: True}]}}}", "", "in quotes"),
        ("expect: {pod: p, matches: {metadata: {labels: app=web}}}", "", "takes a mapping"),
        ("expect: {pod: p, matches: {spec: {nodeName: [a]}}}", "", "takes a single value"),
        ("expect: {pod: p, matches: {spec: {hostPID: maybe}}}", "", "takes true or false"),
        ("expect: {pod: p, matches: {status: {phase: Runing}}}", "", 'did you mean "Running"'),
        ("expect: {pod: p, count: 2, never: 1s}", "", "one name is one object"),
        ("expect: {pod: p, labels: app=web,tier=back}", "", "text that has a comma in quotes"),
        ("expect: {request: verb=create, code: 2000}", "", "from 100 to 599"),
        ("create: {pod: {name: p, owners: [job/later]}}", "", "or await it first"),
        ("fault: unchanged verb=create", "", "only an update or a patch"),
        ("wait: 1s", "companions: [kube-scheduler]", "is a list of words"),
        ('expect: {pods: "*", exactly: 1, count: 1}', "", "goes with no other number"),
        ('expect: {pods: "*", count: 3, at-most: 2}', "", 'is less than "count"'),
        ('expect: {pods: "*", owner: nothing}', "", "is not an owner"),
        ("create: {file: absent.yaml}", "", "absent.yaml"),
        ("wait: 1s", "invariants: [size(podz) < 1]", "undeclared reference to 'podz'"),
        ("wait: 1s", "invariants: ['1 < 2']", "names no resource"),
        ("wait: 1s", "invariants: [size(nodes) == 0]", "broken by what is given"),
        ("wait: 1s", "invariants: [size(nodes)]", "neither true nor false"),
        ("wait: 1s", "invariants: ['nodes.all(n, n.spec.absent)']", "no such key: absent"),
        ("wait: 1s", "symptom: [orphans-collected]", "orphans-collected"),
        ("wait: 1s", "simulate: [kubelets]", "kubelet"),
        ("wait: 1s", "controllers: {old: job}", "is not a release"),
        ("wait: 1s", "flags: --verbose", "must be a list"),
        ("wait: 1s", "companions: [[]]", "needs a program"),
        ("wait: 1s", "api-version: '0.1'", "0.1"),
    ],
)
def test_a_mistake_is_found_without_a_run(step: str, more: str, words: str) -> None:
    Path("s.yaml").write_text(with_steps(step, more=more))
    told = kubetape("test", "--list", "s.yaml", code=2).stderr
    assert words in told
    assert "s.yaml:" in told


BOUND = "size(pods.filter(p, has(p.spec.nodeName)))"


@pytest.mark.parametrize(
    ("rule", "code", "words"),
    [
        (f"{BOUND} <= 2", 0, "expect 1"),
        (
            f"{{rule: '{BOUND} <= 1', message: one at most}}",
            1,
            "/binding broke an invariant: one at most (line 11)",
        ),
        ("size(pods) <= 2", 3, "s.yaml:11: the invariant is broken by the scenario's own step"),
        ("pods.all(p, p.spec.nodeName == 'a')", 3, "cannot be evaluated: no such key: nodeName"),
    ],
)
def test_an_invariant_holds_at_every_change(rule: str, code: int, words: str) -> None:
    steps = [
        "create: {pod: {name: p, count: 3}}",
        'await: {pods: "*", bound: true, count: 2}',
        'delete: {pods: "*"}',
    ]
    assert words in perform(with_steps(*steps, more=f"invariants:\n  - {rule}"), code)


def test_a_step_creates_the_objects_of_a_file_as_it_was_saved(tmp_path: Path) -> None:
    (tmp_path / "more").mkdir()
    listed = manifest("List", "", items=[configmap("one"), configmap("two")])
    (tmp_path / "more/a.json").write_text(json.dumps(listed))
    text = yaml.safe_dump_all([configmap("three"), configmap("four")]).replace("\n", "\r\n")
    (tmp_path / "more/b.yaml").write_text(text, encoding="utf-16")
    perform(with_steps("create: {file: more}", 'expect: {configmaps: "*", count: 9}'), 0)


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("kubectl get cm web-1 && test -f s.yaml", 0, "expect 1"),
        (
            "kubectl get cm absent",
            1,
            'exited with code 1: Error from server (NotFound): configmaps "absent"',
        ),
        ("./absent.sh", 3, "the check exited with code 127"),
    ],
)
def test_the_user_s_own_check_is_a_client_that_no_fault_touches(
    command: str, code: int, words: str
) -> None:
    command = command.replace("kubectl", f"{real('1.34.3', 'kubectl')} --cache-dir=cache")
    fault = "fault: status code=500 resource=configmaps optional=yes"
    assert words in perform(with_steps(fault, f"check: {command}"), code)


def test_a_scenario_brings_its_surroundings() -> None:
    """The scheduler beside the subject binds the pods, and the simulated kubelet runs them."""
    text = f"""role: controller
controllers: {{"1.9": job, "1.30": replicaset, "1.99": job}}
flags: [--user-agent-is-no-flag-of-this-one]
companions: [[kube-scheduler]]
simulate: [kubelet]
given: [{{node: {{name: a}}}}]
steps:{REPLICAS}
  - expect: {{replicaset: r, matches: {{status: {{readyReplicas: 3}}}}}}"""
    manager = real("1.34.3", "kube-controller-manager")
    perform(text, 3, manager)
    assert "unknown flag" in Path("results/s.log").read_text()
    text = text.replace("[--user-agent-is-no-flag-of-this-one]", '{"1.9": [--v=0]}')
    perform(text, 0, manager)
    assert "in vain" in perform(text, 1, manager, "--controllers=job")


def test_an_owner_may_be_an_object_that_the_subject_creates() -> None:
    text = """role: controller
controllers: serviceaccount,garbagecollector
steps:
  - create: {namespace: {name: new}}
  - await: {serviceaccount: new/default}
  - create: {configmap: {name: c, namespace: new, owners: [serviceaccount/default]}}
  - expect: {configmap: new/c, for: 3s}
  - delete: {serviceaccount: new/default}
  - expect: {configmap: new/c, gone: true}"""
    perform(text, 0, real("1.34.3", "kube-controller-manager"))


def test_the_server_is_the_scenario_s_release_unless_the_user_says_otherwise() -> None:
    text = with_steps("wait: 1ms", more='api-version: "1.20"\nneeds: {release: "1.30"}')
    assert "the server is 1.20" in perform(text, 3)
    assert (
        "SKIP"
        not in kubetape("test", "s.yaml", "--api-version", "1.31", "--", SCHEDULER, code=3).stdout
    )


def test_a_subject_that_only_polls_gets_ready(tmp_path: Path) -> None:
    (tmp_path / "poller.py").write_text(
        """import os, pathlib, time
from lib.client import Client
client = Client(pathlib.Path(os.environ["KUBECONFIG"]))
maps = "/api/v1/namespaces/default/configmaps"
for _ in range(600):
    for each in client.get(maps)["items"]:
        client.send("DELETE", f"{maps}/{each['metadata']['name']}")
    time.sleep(0.2)
"""
    )
    subject = script(
        tmp_path / "poller", f"PYTHONPATH={ROOT}/tools exec {sys.executable} poller.py"
    )
    steps = "[create: {configmap: {name: c}}, expect: {configmap: c, gone: true}]"
    perform(f"role: controller\nsteps: {steps}", 0, subject)


@pytest.mark.parametrize(("more", "first_pods"), [("", 2), ("commit=no", 1)])
def test_the_subject_crashes_at_a_chosen_write(more: str, first_pods: int) -> None:
    """The controller creates its second pod once the first has been answered."""
    text = f"""role: controller
controllers: replicaset
faults: [restart verb=create resource=pods nth=2 {more}]
steps:{REPLICAS.replace("replicas: 3", "replicas: 2")}
  - await: {{fired: restart}}
  - expect: {{pods: "*", exactly: {first_pods}, for: 1ms}}
  - expect: {{pods: "*", exactly: 2}}
  - expect: {{request: verb=watch resource=replicasets, count: 2, since: start}}
  - expect: {{fired: restart, exactly: 1, for: 1ms}}"""
    perform(text, 0, real("1.34.3", "kube-controller-manager"))


def test_simulated_pods_take_the_course_that_they_are_given() -> None:
    def given(name: str, **annotations: str) -> str:
        notes = {f"kubetape/{key}-after": value for key, value in annotations.items()}
        return f"  - pod: {{name: {name}, node: a, cpu: 1m, annotations: {json.dumps(notes)}}}\n"

    def has(name: str, status: str, limit: str = "within: 1ms") -> str:
        return f"  - expect: {{pod: {name}, matches: {{status: {status}}}, {limit}}}\n"

    ready = "{conditions: [{type: Ready, status: 'True'}]}"
    unready = "{phase: Running, conditions: [{type: Ready, status: 'False'}]}"
    failed = "{phase: Failed, containerStatuses: [{state: {terminated: {exitCode: 1}}}]}"
    text = (
        "role: controller\ncontrollers: podgc\nsimulate: [kubelet]\ngiven:\n  - node: {name: a}\n"
        + given("good", succeeds="2m", fails="5m")
        + given("bad", fails="2m")
        + given("ill", unready="2m")
        + given("typo", fails="soon")
        + given("slip", fail="2m")
        + "  - pod: {name: slow, node: a, cpu: 1m, with: {spec: {activeDeadlineSeconds: 120}}}\n"
        + "steps:\n"
        + has("typo", "{reason: InvalidAnnotation}", "within: 5s")
        + has("slip", "{reason: InvalidAnnotation}", "within: 5s")
        + "".join(has(name, ready, "for: 15s") for name in ("good", "bad", "ill", "slow"))
        + "  - wait: 70s\n"
        + has("good", "{phase: Succeeded}")
        + has("bad", failed)
        + has("ill", unready)
        + has("slow", "{phase: Failed, reason: DeadlineExceeded}")
    )
    perform(text, 0, real("1.34.3", "kube-controller-manager"))
