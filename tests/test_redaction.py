"""What a tape leaves out: always, on request, and by pseudonyms."""

import base64
import ipaddress
import json
import re
from pathlib import Path

import pytest

import tapefile
from harness import (
    DEFINITIONS,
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
from recording import info, record

APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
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


def test_credentials_in_the_environment_go_and_other_values_stay():
    by_name = "DB_PASSWORD PGPASSWORD MYSQL_PWD redis_pass apiKey APIKEY GITHUB_TOKEN SENTRY_DSN"
    by_name += " AWS_SECRET_ACCESS_KEY spring.datasource.password BASIC_AUTH KEY2"
    hidden = dict.fromkeys(by_name.split(), SECRET) | {
        "DATABASE_URL": f"postgres://me:{SECRET}@db/x",
        "JDBC": f"jdbc:postgresql://db/x?user=me&password={SECRET}",
        "SQL": f"Server=db;Uid=me;Pwd={SECRET};",
        "JAVA_OPTS": f"-Xmx1g -Dtrust.storePassword={SECRET}",
        "IDENTITY": f"-----BEGIN EC PRIVATE KEY-----\n{SECRET}",
    }
    plain = {"LOG_LEVEL": "debug", "KEYCLOAK_URL": "https://id:8443/?a=b", "AUTHOR": "me"}
    plain |= {"OPTS": "-Dpassword.length=8 -Da=b"}
    (kept,) = imported([applied(with_environment(**hidden, **plain))])
    for copy in (kept, json.loads(kept["metadata"]["annotations"][APPLIED])):
        found = {each["name"]: each["value"] for each in copy["spec"]["containers"][0]["env"]}
        assert found == dict.fromkeys(hidden, "") | plain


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
        ("--key key", "--key needs --anonymise"),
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
    state = kubetape("tape", "export", "t.tape", "--at", "0s").stdout
    kubetape("serve", "--load", "-", "--", "true", input=state)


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
