"""Files as people, editors and other programs write them: read rightly, or refused by cause."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import (
    MAPS,
    SCHEDULER,
    audited,
    configmap,
    definition,
    exported,
    kubetape,
    manifest,
    names,
    node,
    pod,
    real,
)
from lib.releases import NEWEST
from recording import events, info, state

MANIFEST = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\ndata:\n  a: café\n"
LOAD = ("serve", "--load", "in", "--", "true")


def imports(*values, code=0):
    text = "\n".join(map(json.dumps, values))
    return kubetape("tape", "import", "-", "-o", "t.tape", input=text, code=code).stderr


def test_manifests_from_windows(serve):
    Path("in").mkdir()
    for name, encoding in (("a.YAML", "utf-16"), ("b.yml", "utf-8-sig")):
        text = MANIFEST.replace("name: c", f"name: {name[0]}").replace("\n", "\r\n")
        Path("in", name).write_bytes(text.encode(encoding))
    Path("in/empty.yaml").write_text("# nothing yet\n")
    items = serve("--load", "in").get(MAPS)["items"]
    assert (names(items), [item["data"] for item in items]) == (["a", "b"], [{"a": "café"}] * 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"```yaml\n{MANIFEST}```\n", "line 1 has a Markdown code fence"),
        (MANIFEST.replace("  name", "\tname"), "line 4 has a tab"),
        (MANIFEST.replace(": v1", ":\xa0v1"), "line 1 has a no-break space"),
        ("// mine\n" + json.dumps(configmap("c"), indent=2), "line 1 has a // comment"),
    ],
)
def test_what_a_paste_leaves_is_named(text, cause):
    Path("in").write_text(text)
    for command in (LOAD, ("record", "-o", "t", "--kubeconfig", "in"), ("test", "--list", "./in")):
        assert cause in kubetape(*command, code=2).stderr


def maps_in(client, namespace):
    items = client.get(f"/api/v1/namespaces/{namespace}/configmaps")["items"]
    return {item["metadata"]["name"]: item["data"] for item in items}


def test_load_reads_what_kubectl_reads(oracle, serve):
    def written(name, data="  a: b\n"):
        metadata = f"metadata: {{name: {name}, namespace: as-saved}}"
        return f"apiVersion: v1\nkind: ConfigMap\n{metadata}\ndata:\n{data}"

    def as_json(name):
        return json.dumps(yaml.safe_load(written(name, "  a: \U0001f600\n")))

    texts = [
        json.dumps(manifest("Namespace", "as-saved")),
        f"~\n---\n{written('after-null')}---\nnull\n---\n# Source: empty.yaml\n",
        f"{written('first')}---\n\ufeff{written('marked')}---\n\ufeff---\n{written('third')}",
        f"{as_json('j1')}{as_json('j2')}\nnull\n{as_json('j3')}",
        f"{as_json('j4')}\n---\n{written('after-json')}",
        written("repeated", "  a: old\n  a: new\n"),
        written("twice", "  old: x\n") + "---\n" + written("twice"),
        written("keys", "  on: a\n  0x10: b\n  'no': c\n"),
        written("unended", "  a: |\n    b"),
    ]
    Path("in").mkdir()
    for number, text in enumerate(texts):
        Path(f"in/{number}.yaml").write_text(text)
    kubectl = [real(NEWEST, "kubectl"), "--kubeconfig", oracle.kubeconfig, "--cache-dir=cache"]
    subprocess.run([*kubectl, "apply", "-f", "in"], check=True)
    theirs = maps_in(oracle, "as-saved")
    assert len(theirs) == 13
    assert maps_in(serve("--load", "in"), "as-saved") == theirs


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("kustomization.yaml", "resources: [base]", "kubectl kustomize"),
        ("Kustomization", "namePrefix: a-", "kubectl kustomize"),
        (
            "kustomization.yml",
            "{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}",
            "kubectl kustomize",
        ),
        ("Chart.yaml", "{apiVersion: v2, name: app}", "helm template"),
    ],
)
def test_a_folder_that_needs_building_gets_its_command(name, text, command):
    Path("my app/base").mkdir(parents=True)
    Path("my app/base/a-patch.yaml").write_text("- {op: remove, path: /data}")
    Path("my app/base/kustomization.yaml").write_text("resources: []")
    Path("my app", name).write_text(text)
    for path in ("my app", "my app/", f"my app/{name}"):
        said = kubetape("serve", "--load", path, "--", "true", code=2).stderr
        assert f"run `{command} 'my app' >manifests.yaml`" in said


def test_an_object_may_be_called_a_kustomization_and_defined_twice(serve):
    Path("in").mkdir()
    for name in "ab":
        Path(f"in/{name}.json").write_text(
            json.dumps(definition("kustomizations", "Kustomization"))
        )
    thing = manifest("Kustomization", "app", "example.com/v1")
    Path("in/kustomization.yaml").write_text(yaml.safe_dump(thing))
    items = serve("--load", "in").get("/apis/example.com/v1/kustomizations")["items"]
    assert names(items) == ["app"]


def test_only_an_api_service_of_another_server_gets_a_warning():
    """Every dump of a cluster has a local one for each built-in group."""
    spec = {"version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    far = {"group": "far.example.com", "service": {"namespace": "default", "name": "far"}}
    services = [
        manifest("APIService", f"v1.{more['group']}", "apiregistration.k8s.io/v1", spec=spec | more)
        for more in ({"group": "apps"}, far)
    ]
    Path("in").write_text("\n---\n".join(map(json.dumps, services)))
    [warning] = [line for line in kubetape(*LOAD).stderr.splitlines() if "warning" in line]
    assert "APIService v1.far.example.com: kubetape stores this" in warning


def test_loading_shows_the_warnings_that_a_client_gets(fake):
    quota = manifest("ResourceQuota", "q", metadata={"namespace": "default"})
    answer = fake.send("POST", "/api/v1/namespaces/default/resourcequotas", quota)
    warning = json.loads(answer.headers["warning"].removeprefix("299 - "))
    Path("in").write_text(f"{json.dumps(quota)}\n---\n{MANIFEST}  a: tea\n---\n{MANIFEST}")
    said = kubetape(*LOAD).stderr.replace("kubetape: warning: ", "").splitlines()
    assert said[:-1] == [
        f"in: ResourceQuota default/q: {warning}",
        'in: ConfigMap c: duplicate field "data.a"',
        "in: ConfigMap c: it replaces an earlier manifest of the same object",
    ]
    scenario = {"role": "scheduler", "given": [quota], "steps": [{"sync": "pods"}]}
    Path("s.yaml").write_text(json.dumps(scenario))
    said = kubetape("test", "s.yaml", "--repeat", 2, "--", SCHEDULER).stderr
    assert said.count(f"warning: s.yaml: ResourceQuota default/q: {warning}\n") == 1


def test_a_comment_that_yaml_takes_for_text_is_named():
    Path("in").write_text("// mine\n" + json.dumps(configmap("c"), separators=",:"))
    assert "line 1 has a // comment" in kubetape(*LOAD, code=2).stderr


def test_an_empty_file_and_a_nul_are_refused():
    Path("in").write_text("")
    assert "in holds no objects" in kubetape(*LOAD, code=2).stderr
    assert "in is empty" in kubetape("record", "-o", "t", "--kubeconfig", "in", code=2).stderr
    Path("in").write_text(json.dumps(configmap("c\0")))
    assert "metadata.name: Invalid value" in kubetape(*LOAD, code=2).stderr


def test_a_plan_may_be_saved_pasted_or_joined_in_any_way():
    Path("plan").write_bytes("# ours\rhold\xa0optional=yes\r\ufeffgap optional=yes\r\n".encode())
    said = kubetape("serve", "--faults-file", "plan", "--", "true").stderr
    assert "'hold optional=yes' fired" in said
    assert "'gap optional=yes' fired" in said


def test_a_scenario_may_spell_truth_as_yaml_does():
    Path("s.YAML").write_text(
        "role: scheduler\npoke: FALSE\nready: watching\ngiven: [node: {name: n}]\nsteps:\n"
        "- create: {pod: {name: p}}\n"
        + "".join(f"- expect: {{pod: p, bound: {word}}}\n" for word in ("True", "yes", "n"))
    )
    assert "PASS s " in kubetape("test", "s.YAML", "--", SCHEDULER).stdout


def test_import_takes_indented_utf_16():
    thing = configmap("c") | {"data": {"a": "café \U0001f600"}}
    Path("in").write_bytes(yaml.safe_dump(thing).encode())
    assert "in:1" in kubetape("tape", "import", "in", "-o", "t.tape", code=2).stderr
    text = json.dumps({"kind": "List", "items": [thing]}, indent=4, ensure_ascii=False)
    Path("in").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    kubetape("tape", "import", "in", "-o", "t.tape", "--keep-values=data")
    assert [line["object"] for line in exported("t.tape")] == [thing]


def test_import_takes_times_as_date_and_python_write_them():
    times = ("2025-01-01 00:00:00Z", "2025-01-01T01:00:01+0100", "2024-12-31 19:00:02.5-05:00")
    imports(*({"time": time, "type": "ADDED", "object": node(time[:4])} for time in times))
    assert [line["time"][11:21] for line in exported("t.tape")] == [
        "00:00:00.0",
        "00:00:01.0",
        "00:00:02.5",
    ]


def test_import_warns_of_an_object_that_a_client_could_not_read():
    said = imports(pod("good", newField=1), pod("p", priority="7"), pod("q", hostNetwork="yes"))
    assert "unable to read 2 of the objects, such as Pod default/p" in said
    assert "priority" in said


def test_audit_logs_are_sorted_and_what_they_lack_is_told():
    def at(version, **metadata):
        return configmap("c", uid="u", resourceVersion=str(version), **metadata)

    one = [audited(1, "create", at(1)), audited(4, "patch", at(4)), audited(5, "update", None)]
    other = [
        audited(2, "update", at(2)),
        audited(3, "update", at(3), code=409),
        audited(6, "get", at(2)),
        audited(7, "update", at(7), stage="RequestReceived"),
    ]
    assert "configmaps: 1 write is missing" in imports(*one, *other)
    assert events() == [("ADDED", "c"), ("MODIFIED", "c"), ("MODIFIED", "c")]
    assert state()["c"]["metadata"]["resourceVersion"] == "4"
    assert "1 write is missing" in info()["problems"][0]


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        (audited(1, "create", configmap("c"), code="409"), "must be a whole number"),
        (audited(1, "create", None), "at the level RequestResponse"),
        ({"textPayload": "x"}, "no watch event, audit event, object or list"),
    ],
)
def test_an_audit_log_that_cannot_be_used(entry, complaint):
    assert complaint in imports(entry, code=2)
