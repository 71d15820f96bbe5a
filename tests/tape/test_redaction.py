"""What a tape leaves out: always, by masks, on request, and by pseudonyms."""

import base64
import ipaddress
import json
import re
from pathlib import Path

import pytest

import tapefile
from harness import (
    DEFINITIONS,
    MAPS,
    PODS,
    ROOT,
    SCHEDULER,
    configmap,
    container,
    definition,
    exported,
    kubetape,
    make_tape,
    manifest,
    node,
    owner,
    pod,
)
from lib.client import Json, wait_for
from recording import holds, info, record, state

APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
MASK = "masked[0-9a-f]{18}"
SECRET = "planted-hunter2"
ENCODED = base64.b64encode(SECRET.encode()).decode()


def imported(things, *options, tape="t.tape"):
    """The objects as the tape has them."""
    kubetape("tape", "import", "-", "-o", tape, *options, input=json.dumps(things))
    return [line["object"] for line in exported(tape)]


def everything(tape="t.tape"):
    return json.dumps([tapefile.records(tape), info(tape)])


def applied(thing):
    annotations = {APPLIED: json.dumps(thing) + "\n"}
    return thing | {"metadata": thing["metadata"] | {"annotations": annotations}}


def with_environment(**variables):
    env = [{"name": name, "value": value} for name, value in variables.items()]
    return pod("p", containers=[container("1", env=env)])


def variables(thing: Json) -> dict[str, str]:
    return {each["name"]: each["value"] for each in thing["spec"]["containers"][0]["env"]}


def test_equal_values_get_equal_masks_and_others_differ():
    things = [
        applied(with_environment(A=SECRET, B=SECRET, C=SECRET + "!", EMPTY="")),
        configmap("c") | {"data": {"a": SECRET}, "binaryData": {"b": ENCODED}},
    ]
    masked, settings = imported(things)
    found = variables(masked)
    assert found["A"] == found["B"] == settings["data"]["a"] != found["C"]
    assert (bool(re.fullmatch(MASK, found["C"])), found["EMPTY"]) == (True, "")
    assert variables(json.loads(masked["metadata"]["annotations"][APPLIED])) == found
    assert base64.b64decode(settings["binaryData"]["b"], validate=True) != SECRET.encode()
    assert "ConfigMap values, by masks" in kubetape("tape", "info", "t.tape").stdout

    assert variables(imported(things, tape="other.tape")[0])["A"] != found["A"]
    assert imported(things, "--key", "k", tape="1") == imported(things, "--key", "k", tape="2")
    assert Path("k").read_text().strip() not in everything("1")


def test_masks_stay_as_they_are_through_a_cut_an_import_and_a_saved_replay():
    noted = node("a", annotations={"db": f"postgres://me:{SECRET}@db/x"})
    masked = imported([noted, applied(with_environment(A=SECRET))])
    kubetape("tape", "cut", "t.tape", "-o", "cut.tape")
    assert [line["object"] for line in exported("cut.tape")] == masked
    lines = kubetape("tape", "export", "t.tape").stdout
    kubetape("tape", "import", "-", "-o", "again.tape", input=lines)
    assert exported("again.tape") == exported("t.tape")
    kubetape("replay", "t.tape", "--save", "run.tape", "--", "true")
    assert set(re.findall(MASK, everything("run.tape"))) == set(re.findall(MASK, everything()))


def test_kept_values_are_still_searched():
    by_name = "DB_PASSWORD PGPASSWORD MYSQL_PWD redis_pass apiKey APIKEY GITHUB_TOKEN SENTRY_DSN"
    by_name += " AWS_SECRET_ACCESS_KEY spring.datasource.password BASIC_AUTH KEY2"
    hidden = dict.fromkeys(by_name.split(), "#") | {
        "DATABASE_URL": "postgres://#@db/x",
        "JDBC": "jdbc:postgresql://db/x?user=me&password=#",
        "JAVA_OPTS": "-Xmx1g -Dtrust.storePassword=#",
        "CONFIG": "db:\n  password: #\nargs: [a]\n",
    }
    plain = {"LOG_LEVEL": "debug", "KEYCLOAK_URL": "https://id:8443/?a=b", "AUTHOR": "me"}
    plain |= {"OPTS": "-Dpassword.length=8 -Da=b", "SECRET_NAME": "db"}
    planted = {name: value.replace("#", f"me:{SECRET}") for name, value in hidden.items()}
    thing = with_environment(**planted, **plain)
    thing["spec"]["containers"][0]["args"] = [SECRET]
    (kept,) = imported([applied(thing)], "--keep-values", "pods:spec.containers.env")
    for copy in (kept, json.loads(kept["metadata"]["annotations"][APPLIED])):
        found = {name: re.sub(MASK, "#", value) for name, value in variables(copy).items()}
        assert found == hidden | plain
    assert SECRET not in everything()
    assert info()["redacted"][-1] == "but for the values at pods:spec.containers.env"


def test_only_what_a_path_names_is_kept():
    data = {"app.yaml": "level: debug", "other": SECRET}
    things = [
        with_environment(LOG_LEVEL="debug", OTHER=SECRET),
        configmap("c") | {"data": data},
        manifest("Widget", "w", "example.com/v1", data={"app.yaml": {"args": [SECRET]}}),
    ]
    paths = ["spec.containers.env.LOG_*", 'ConfigMap:data["*.yaml"]', "Pod:spec.tpyo"]
    options = [f"--keep-values={path}" for path in paths]
    said = kubetape("tape", "import", "-", "-o", "t.tape", *options, input=json.dumps(things))
    assert re.findall("--keep-values (.*) has matched no", said.stderr) == paths[2:]
    kubetape("tape", "cut", "t.tape", "-o", "cut.tape")
    kept, settings, _ = (line["object"] for line in exported("cut.tape"))
    assert (variables(kept)["LOG_LEVEL"], settings["data"]["app.yaml"]) == ("debug", "level: debug")
    assert SECRET not in everything()


@pytest.mark.parametrize("kind", ["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"])
def test_a_template_is_kept_in_the_copies_that_its_controller_compares(kind):
    spec = {"template": {"spec": with_environment(A="plain")["spec"]}}
    things = []
    for each in ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"):
        things.append(manifest(each, "a", "apps/v1", metadata={"namespace": "default"}, spec=spec))
    for parent in things[2:]:
        place = {"namespace": "default", "ownerReferences": [owner(parent)]}
        name = parent["kind"].lower()
        things.append(
            manifest("ControllerRevision", name, "apps/v1", metadata=place, data={"spec": spec})
        )
    masked = imported(things, "--keep-values", f"{kind}:spec.template.spec.containers.env")
    kept = [number for number, thing in enumerate(masked) if "plain" in json.dumps(thing)]
    assert kept == {"StatefulSet": [2, 4], "DaemonSet": [3, 5]}.get(kind, [0, 1])


def test_a_recorder_that_goes_on_gives_the_same_masks(start, fake):
    only_maps = ("--resources", "configmaps")
    fake.call("POST", MAPS, configmap("before") | {"data": {"a": SECRET}})
    record(start, fake, *only_maps).stop()
    fake.call("POST", MAPS, configmap("after") | {"data": {"a": SECRET}})
    recorder = record(start, fake, *only_maps, "--append")
    wait_for("the second", holds("ADDED", "after"))
    recorder.stop()
    maps = state()
    assert maps["before"]["data"] == maps["after"]["data"] != {"a": SECRET}
    key = Path(".t.tape.key")
    assert (key.stat().st_mode & 0o777, key.read_text().strip() in everything()) == (0o600, False)

    again = ("record", "-o", "t.tape", "--kubeconfig", fake.kubeconfig, *only_maps, "--append")
    assert "--append needs the same" in kubetape(*again, "--keep-values", "data", code=2).stderr
    key.unlink()
    assert "--append needs the same" in kubetape(*again, "--keep-values", "data", code=2).stderr
    assert not key.exists()


def test_a_proxy_masks_what_it_saves_and_not_what_it_passes_on(start, fake):
    words = ("--save", "run.tape", "--keep-values", "ConfigMap:data.level")
    proxy = start("proxy", "--kubeconfig", fake.kubeconfig, *words)
    data = {"level": "debug", "other": SECRET}
    assert proxy.client().call("POST", MAPS, configmap("c") | {"data": data})["data"] == data
    proxy.stop()
    assert ("debug" in everything("run.tape"), SECRET in everything("run.tape")) == (True, False)


def test_a_run_of_the_fake_is_saved_with_its_values_searched(start):
    running = start("serve", "--save", "run.tape")
    data = {"level": "debug", "DB_PASSWORD": SECRET, "url": f"redis://:{SECRET}@cache"}
    running.client().call("POST", f"{MAPS}?token={SECRET}", configmap("c") | {"data": data})
    running.client().call("POST", PODS, with_environment(WEBHOOK=SECRET))
    running.stop()
    assert ("debug" in everything("run.tape"), SECRET in everything("run.tape")) == (True, False)


def test_a_secret_is_found_wherever_it_stands():
    secret = manifest("Secret", "s", metadata={"namespace": "default"}, data={"k": ENCODED})
    template = with_environment(TOKEN=SECRET)
    probe = {"httpGet": {"httpHeaders": [{"name": "Authorization", "value": SECRET}]}}
    packed = {"objectset.rio.cattle.io/applied": base64.b64encode(b"x" * 42).decode() + ENCODED}
    things = [
        applied(secret | {"stringData": {"k": SECRET}}),
        applied(pod("init", initContainers=template["spec"]["containers"])),
        pod("probed", containers=[container("1", livenessProbe=probe)]),
        configmap("packed", annotations=packed),
        configmap("holder") | {"data": {"s.json": json.dumps(secret, indent=2)}},
        configmap("indented") | {"data": {"s.json": "\r\n\t" + json.dumps(secret)}},
        *(
            applied(manifest("Widget", f"w{number}", "example.com/v1", spec=spec))
            for number, spec in enumerate(
                [
                    {"job": {"template": template}},
                    {"manifests": [secret]},
                    {"env": {"PASSWORD": SECRET}},
                    {"env": {"PASSWORD": 1234567890123}},
                    {"extraEnv": [f"PASSWORD={SECRET}"]},
                    {"parameters": [{"name": "token", "value": [SECRET]}]},
                ]
            )
        ),
    ]
    assert len(imported(things)) == len(things)
    assert [word for word in (SECRET, ENCODED, "1234567890123") if word in everything()] == []
    assert "redacted  Secret values" in kubetape("tape", "info", "t.tape").stdout


@pytest.mark.parametrize(
    "path",
    [
        "Pod:spec.containers.args",
        "pods:.spec.containers[*].args",
        "spec.*ontainers.args",
        """$.spec["containers"][]['args']""",
    ],
)
def test_a_path_is_removed_from_the_object_and_its_copy(path):
    (kept,) = imported(
        [applied(pod("p", containers=[container("1", args=[SECRET])]))], "--redact", path
    )
    assert kept["spec"]["containers"] == [container("1")]
    assert SECRET not in everything()
    assert info()["redacted"][-1] == f"the path {path}"


def test_a_cut_redacts_afterwards():
    notes = {"vault.example.com/role": SECRET, "team": "a"}
    things = [applied(configmap("c") | {"data": {"a": SECRET}, "binaryData": {"b": ENCODED}})]
    imported([*things, node("a", annotations=notes)])
    assert SECRET in everything()
    paths = ('metadata.annotations["vault.example.com/*"]', "Node:spec.tpyo")
    options = ["--drop-configmap-data", "--redact", paths[0], "--redact", paths[1]]
    said = kubetape("tape", "cut", "t.tape", "-o", "out.tape", *options).stderr
    assert re.findall("--redact (.*) has matched nothing", said) == [paths[1]]
    assert [word for word in (SECRET, ENCODED) if word in everything("out.tape")] == []
    assert exported("out.tape")[1]["object"]["metadata"]["annotations"] == {"team": "a"}
    assert "ConfigMap data" in info("out.tape")["redacted"]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--redact metadata", "a tape needs metadata.name"),
        ("--redact spec.containers[0].args", "picks from a list"),
        ('--redact a["b', "a bracket is not closed"),
        ("--keep-values a[", "--keep-values a[: "),
        ("--keep-values secrets:data", "never holds a Secret's values"),
        ("--anonymise --key /dev/null", "shorter than 16 bytes"),
    ],
)
def test_a_bad_option_is_named(options, complaint):
    words = ("tape", "import", "-", "-o", "t.tape", *options.split())
    assert complaint in kubetape(*words, input=json.dumps(node("a")), code=2).stderr


def test_pseudonyms_hide_every_name_and_keep_every_relation():
    labels = {"acme.example/tier": "payroll", "topology.kubernetes.io/zone": "narnia"}
    place = {"namespace": "finance", "labels": labels}
    host = node("ip-10-1-2-3", labels=labels) | {"spec": {"podCIDR": "10.8.4.0/24"}}
    host["status"]["addresses"] = [{"type": "InternalIP", "address": "2001:db8::7"}]
    selector = {"selector": {"matchLabels": labels}}
    parent = manifest("ReplicaSet", "ledger", "apps/v1", metadata=place, spec=selector)
    child = pod(
        "ledger-x7k2p",
        on="ip-10-1-2-3",
        metadata=place | {"ownerReferences": [owner(parent, uid="1234")]},
        nodeSelector=labels,
        containers=[container("900m", image="quay.acme.example/ledger:1.2", args=["--to=mordor"])],
    )
    child["status"]["podIP"] = "10.8.4.9"
    custom = manifest("Widget", "w", "example.com/v1", spec={"env": {"narnia": "mordor"}})
    things = [host, parent, applied(child), custom]
    options = ("--anonymise", "--key", "key")
    host, parent, child, _ = hidden = imported(things, *options)
    words = "acme payroll narnia finance ledger x7k2p mordor quay 10-1-2-3 10.8.4. 2001:db8"
    assert [word for word in words.split() if word in everything()] == []

    labels = child["metadata"]["labels"]
    assert parent["spec"]["selector"]["matchLabels"] == child["spec"]["nodeSelector"] == labels
    assert (host["metadata"]["labels"], "topology.kubernetes.io/zone" in labels) == (labels, True)
    assert child["metadata"]["ownerReferences"] == [owner(parent, uid="1234")]
    assert child["metadata"]["name"].startswith(parent["metadata"]["name"] + "-")
    assert child["spec"]["nodeName"] == host["metadata"]["name"]
    network = ipaddress.ip_network(host["spec"]["podCIDR"])
    assert ipaddress.ip_address(child["status"]["podIP"]) in network
    assert child["spec"]["containers"][0]["resources"] == {"requests": {"cpu": "900m"}}
    assert child["status"]["phase"] == "Running"

    assert Path("key").stat().st_mode & 0o777 == 0o600
    assert imported(things, *options, tape="same.tape") == hidden
    assert imported(things, "--anonymise", tape="other.tape") != hidden


def test_anonymised_objects_are_still_valid():
    security = {"seLinuxOptions": {"level": "s0"}}
    template = {"spec": {"containers": [container("1")], "restartPolicy": "Never"}}
    job = {"schedule": "@daily", "jobTemplate": {"spec": {"template": template}}}
    place = {"namespace": "default", "uid": "u", "creationTimestamp": "2025-01-01T00:00:00Z"}
    things = [
        node("a"),
        pod("p", on="a", securityContext=security),
        manifest("CronJob", "nightly", "batch/v1", metadata=place, spec=job),
    ]
    assert imported(things, "--anonymise")[2]["metadata"].items() >= place.items()
    objects = kubetape("tape", "export", "t.tape", "--at", "0s").stdout
    kubetape("serve", "--load", "-", "--", "true", input=objects)


def test_no_two_names_share_a_pseudonym():
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    things = [configmap(first + second) for first in letters for second in ["", *letters]]
    found = {thing["metadata"]["name"] for thing in imported(things, "--anonymise")}
    assert len(found) == len(things)


@pytest.mark.parametrize(("bug", "code"), [([], 0), (["--bug", "forget-pods-of-deleted-node"], 1)])
def test_an_anonymised_tape_gives_the_same_verdicts(bug, code):
    kubetape("tape", "cut", ROOT / "fixtures/tapes/full-node.tape", "-o", "t.tape", "--anonymise")
    fault = ("--fault", "recreate-node at=1s")
    words = ("--as", "scheduler", *fault, "--settle", "500ms", "--", SCHEDULER, *bug)
    said = kubetape("replay", "t.tape", *words, code=code).stdout
    assert ("which now holds 1800m of 1000m cpu" in said, "second" in said) == (bool(bug), False)


def test_a_recording_of_several_namespaces_names_none_when_anonymised(start, serve):
    fake = serve("--fault", "status code=403 resource=configmaps namespace=payroll verb=list")
    fake.call("POST", "/api/v1/namespaces", manifest("Namespace", "payroll"))
    options = ["--resources", "configmaps", "-n", "default,payroll", "--anonymise"]
    record(start, fake, *options).stop()
    [problem] = [note for note in tapefile.notes("t.tape") if note["note"] == "problem"]
    assert problem["resource"].startswith("configmaps in ")
    assert "payroll" not in str(tapefile.records("t.tape"))


def test_an_anonymised_definition_still_serves_its_objects(start, tmp_path):
    widgets = definition("widgets", "Widget")
    widgets["metadata"]["labels"] = {"team": "payroll"}
    metadata = {"namespace": "default", "uid": "1"}
    widget = manifest("Widget", "payroll", "example.com/v1", metadata=metadata)
    kubetape(
        "tape",
        "cut",
        make_tape(tmp_path / "t.tape", [widgets, widget]),
        "-o",
        "a.tape",
        "--anonymise",
    )
    assert "payroll" not in str(tapefile.records("a.tape"))
    fake = start("replay", "a.tape").client()
    assert fake.get(f"{DEFINITIONS}/widgets.example.com")["spec"] == widgets["spec"]
    assert len(fake.get("/apis/example.com/v1/widgets")["items"]) == 1
