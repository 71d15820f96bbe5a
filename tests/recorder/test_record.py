"""`record`, against real apiservers and, where it must misbehave, the fake."""

import base64
import json
import re
import signal
import stat

import pytest

import tapefile
from harness import (
    MAPS,
    brief,
    configmap,
    exported,
    kubetape,
    manifest,
    names,
    node,
    pod,
)
from lib.client import wait_for
from lib.cluster import reserved_port
from recording import events, holds, info, record


def test_secret_values_never_reach_a_tape(start, tmp_path):
    value = "hunter2-is-the-password"
    encoded = base64.b64encode(value.encode()).decode()
    annotations = {
        "kubectl.kubernetes.io/last-applied-configuration": json.dumps(
            {"stringData": {"old": value[::-1]}}
        ),
        "example.com/copy": f"it is {value}",
        "example.com/owner": "team",
    }
    secrets = "/api/v1/namespaces/default/secrets"
    server = start("serve", "--save", "run.tape")
    fake = server.client()
    fake.call(
        "POST",
        secrets,
        manifest("Secret", "listed", data={"k": encoded}, metadata={"annotations": annotations}),
    )
    recorder = record(start, fake)
    fake.call("POST", secrets, manifest("Secret", "watched", data={"k": encoded}))
    fake.call("DELETE", f"{secrets}/listed")
    wait_for("the deletion", holds("DELETED", "listed"))
    recorder.stop()
    server.stop()
    for tape in ("t.tape", "run.tape"):
        whole = json.dumps(tapefile.records(tape))
        assert not [secret for secret in (value, value[::-1], encoded) if secret in whole]
        kept = next(line["object"] for line in exported(tape) if brief(line) == ("ADDED", "listed"))
        assert (kept["data"], kept["metadata"]["annotations"]["example.com/owner"]) == (
            {"k": ""},
            "team",
        )
        assert stat.S_IMODE((tmp_path / tape).stat().st_mode) == 0o600
    methods = {
        n["method"] for n in tapefile.notes("run.tape") if n.get("client") == "kubetape-recorder"
    }
    assert methods == {"GET"}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_however_it_stops_the_tape_is_whole(start, fake, how):
    recorder = record(start, fake)
    fake.call("POST", MAPS, configmap("c"))
    wait_for("the event", holds("ADDED", "c"))
    recorder.stop(-how if how == signal.SIGKILL else 0, how)
    assert (events(), info()["closed"]) == ([("ADDED", "c")], how != signal.SIGKILL)


def test_a_watch_that_is_cut_is_resumed(start, serve):
    fake = serve("--fault", "disconnect resource=configmaps every=50ms")
    recorder = record(start, fake, "--resources", "cm")
    for number in range(300):
        fake.call("POST", MAPS, configmap(f"c{number}"))
    wait_for("the last event", holds("ADDED", "c299"))
    recorder.stop()
    assert events() == [("ADDED", f"c{number}") for number in range(300)]
    assert [gap for gap in info()["missed"] if "recording stopped" not in gap["reason"]] == []


def test_after_410_the_difference_is_written_and_marked(start, serve):
    fake = serve("--history", 1, "--fault", "pause verb=watch")
    for name in ("gone", "again", "changed", "same"):
        fake.call("POST", MAPS, configmap(name))
    recorder = start(
        "record", "-o", "t.tape", "--kubeconfig", fake.kubeconfig, "--resources", "configmaps"
    )
    recorder.says("recording")
    fake.call("DELETE", f"{MAPS}/gone")
    fake.call("DELETE", f"{MAPS}/again")
    fake.call("POST", MAPS, configmap("again"))
    fake.call("PATCH", f"{MAPS}/changed", {"data": {"a": "b"}})
    kubetape("fault", "clear", "--kubeconfig", fake.kubeconfig)
    wait_for("the difference", holds("DELETED", "gone"))
    recorder.stop()
    assert events() == [
        ("DELETED", "again"),
        ("ADDED", "again"),
        ("MODIFIED", "changed"),
        ("DELETED", "gone"),
    ]
    assert info()["gaps"] == 1
    first = kubetape("tape", "log", "t.tape").stdout.splitlines()[0]
    assert re.search("GAP +configmaps +events since .* no longer had the history", first)
    assert "1 gap" in kubetape("tape", "export", "t.tape").stderr
    # The gap was written after this part had ended, and still belongs to it.
    kubetape("tape", "cut", "t.tape", "-o", "part.tape", "--until", "0s")
    assert (events("part.tape"), info("part.tape")["gaps"]) == ([], 1)


def test_long_lists_and_one_namespace(start, serve, tmp_path):
    things = [configmap(f"c{n}") for n in range(1200)] + [
        configmap("x", namespace="other"),
        node("a"),
        pod("p"),
    ]
    (tmp_path / "in.json").write_text("\n".join(map(json.dumps, things)))
    record(
        start, serve("--load", "in.json"), "-n", "default", "--resources", "ConfigMap,nodes"
    ).stop()
    assert {name: counts["objects"] for name, counts in info()["resources"].items()} == {
        "configmaps": 1200,
        "nodes": 1,
    }


def test_a_refused_or_broken_resource_stops_nothing_else(start, serve):
    fake = serve(
        "--fault",
        "status code=403 message=no resource=secrets",
        "--fault",
        "status code=500 resource=pods",
    )
    recorder = record(start, fake)
    recorder.stop()
    assert recorder.stderr.count("cannot follow secrets: 403 no") == 1
    assert [problem.split(":")[0] for problem in info()["problems"]] == ["secrets", "pods"]
    assert "default" in names(line["object"] for line in exported("t.tape"))


def test_a_tape_is_never_overwritten(fake, tmp_path):
    (tmp_path / "t.tape").write_text("precious")
    for command in (
        ["record", "--kubeconfig", fake.kubeconfig, "-o"],
        ["serve", "--save"],
        ["tape", "import", "/dev/null", "-o"],
    ):
        assert "never overwritten" in kubetape(*command, "t.tape", code=2).stderr
    assert (tmp_path / "t.tape").read_text() == "precious"


def test_each_failure_to_connect_names_its_cause(serve, tmp_path):
    fake, stranger = serve(), serve()
    good = fake.kubeconfig.read_text()
    with reserved_port() as port:
        for text, code, complaint in (
            (good.replace(fake.url, f"https://127.0.0.1:{port}"), 3, "Connection refused"),
            (good.replace(fake.url, stranger.url), 3, "certificate is not trusted"),
            (
                good.replace("    server:", "    tls-server-name: other\n    server:"),
                3,
                "hostname mismatch",
            ),
            (good.replace(fake.token, "wrong"), 3, "401 Unauthorized"),
            (good.replace(fake.url, "https://:x"), 2, "is not a URL"),
            (good.replace("token:", "tokenFile:"), 2, "No such file"),
            (
                good.replace(f'token: "{fake.token}"', "exec: {command: x}"),
                2,
                "exec: its apiVersion must be",
            ),
            (good.replace("context: kubetape", "context: kubetap"), 2, 'did you mean "kubetape"?'),
            (good.replace("-data: ", "-data: !!str x"), 2, "not base64"),
            ("[", 2, "k:2: did not find"),
        ):
            (tmp_path / "k").write_text(text)
            assert (
                complaint
                in kubetape("record", "-o", "t.tape", "--kubeconfig", "k", code=code).stderr
            )
    assert "no kubeconfig at" in kubetape("record", "-o", "t.tape", code=2).stderr
    run = kubetape(
        "record", "-o", "t.tape", "--kubeconfig", fake.kubeconfig, "--resources", "podz", code=2
    )
    assert 'did you mean "pods"?' in run.stderr
    assert not (tmp_path / "t.tape").exists()
