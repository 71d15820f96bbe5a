"""The control API and its commands. test_live_faults.py has what each fault does."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import (
    DEFINITIONS,
    KUBETAPE,
    MAPS,
    NODES,
    PODS,
    ROOT,
    binding,
    configmap,
    definition,
    kubetape,
    make_tape,
    manifest,
    names,
    node,
    pod,
    real,
    take,
)
from lib.client import Client, wait_for
from live import CONTROL, Live


@pytest.fixture
def live(start):
    return Live(start("serve"))


def rows(run):
    return [line.split(maxsplit=4) for line in run.stdout.splitlines()[1:]]


def test_faults_are_added_counted_and_removed(live, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(live.client.kubeconfig))
    words = ["status", "code=503", "count=2", "message=it's down"]
    assert kubetape("fault", "add", *words).stdout == "1\n"
    assert kubetape("fault", "add", "hold resource=pods at=1h").stdout == "2\n"
    assert live.client.send("GET", MAPS).json["message"] == "it's down"
    assert rows(kubetape("fault", "list")) == [
        ["1", "active", "1", "0", 'status code=503 count=2 message="it\'s down"'],
        ["2", "scheduled", "0", "0", "hold resource=pods at=1h"],
    ]
    assert [live.client.send("GET", MAPS).code for _ in "ab"] == [503, 200]
    assert live.fault(1).items() >= {"state": "spent", "fired": 2}.items()
    assert kubetape("fault", "remove", 1).stdout == "removed fault 1, which fired 2 times\n"
    assert "no fault has the ID" in kubetape("fault", "remove", 1, code=2).stderr
    assert kubetape("fault", "clear").stdout == "removed 1 fault\n"
    assert rows(kubetape("fault", "list")) == []


def test_no_fault_reaches_the_control_api_and_only_a_token_does(live):
    live.add("reset")
    assert [fault["fired"] for fault in live.ask("fault", "list")["faults"]] == [0]
    assert (
        live.other.send("GET", f"{CONTROL}/faults", None, {"Authorization": "Bearer x"}).code == 401
    )


def test_a_command_steers_the_server_that_runs_it():
    script = f"{KUBETAPE} fault add scope-error code=400 && {KUBETAPE} fault list"
    assert "scope-error code=400" in kubetape("serve", "--", "sh", "-c", script).stdout


@pytest.mark.parametrize(
    ("words", "code", "complaint"),
    [
        ("fault ad hold", 2, 'did you mean "fault add"?'),
        ("fault add hodl", 2, 'did you mean "hold"?'),
        ("fault add hold resouce=pods", 2, 'did you mean "resource"?'),
        ("fault add hold resource=pod", 2, 'did you mean "pods"?'),
        ("fault add", 2, "usage: kubetape fault add FAULT"),
        ("fault add restart", 2, "no subject to restart"),
        ("fault add recreate-node name=absent", 3, "found nothing to act on"),
        ("requests verb=craete", 2, 'did you mean "create"?'),
        ("requests clint=a", 2, 'did you mean "client"?'),
        ("reset strat", 2, 'did you mean "start"?'),
        ("snapshot save a/b", 2, "a snapshot's name"),
        ("player pause", 2, "plays no tape"),
        ("checks", 2, "start the server with --as"),
    ],
)
def test_a_wrong_word_is_explained(live, words, code, complaint):
    assert complaint in live.run(*words.split(), code=code).stderr


def test_bad_requests_change_nothing(live):
    delay = live.add("delay by=1s")
    for method, path, body, code in [
        ("POST", "faults", b"hold", 400),
        ("POST", "faults", [], 400),
        ("POST", "faults", {"falt": "hold"}, 400),
        ("POST", "faults", {"fault": 3}, 400),
        ("POST", "faults", {"fault": "hold\0 x"}, 400),
        ("POST", "faults", {"faults": ["hold", "delay"]}, 400),
        ("POST", "faults?fault=hold", None, 400),
        ("POST", f"faults/{delay}/step", {"count": 0}, 400),
        ("POST", f"faults/{delay}/step", None, 409),
        ("DELETE", "faults?id=7", None, 400),
        ("DELETE", "faults/-1", None, 404),
        ("PUT", "faults", None, 405),
        ("GET", "fault", None, 404),
        ("GET", "requests?after=x", None, 400),
    ]:
        answer = live.other.send(method, f"{CONTROL}/{path}", body)
        assert (answer.code, answer.json["details"]) == (code, {"group": "kubetape"}), path
    assert [fault["id"] for fault in live.control("GET", "faults")["faults"]] == [delay]


@pytest.mark.xdist_group("oracle")
def test_a_server_that_is_gone_or_is_not_ours_is_named(live, oracle):
    run = kubetape("fault", "list", "--kubeconfig", oracle.kubeconfig, code=2)
    assert "is not a kubetape server" in run.stderr
    live.running.stop()
    assert "is the server still running?" in live.run("fault", "list", code=3).stderr
    assert "the file that serve, replay or proxy wrote" in kubetape("clients", code=2).stderr


def test_a_plan_is_read_from_a_file(start):
    fault = "status code=500 verb=list count=1 message='no # comment'"
    plan = f"# a plan\r\n\r\n{fault}  # one\r\n  hold at=1h\r\n"
    Path("plan").write_text(plan, encoding="utf-8-sig")
    live = Live(start("serve", "--faults-file", "plan"))
    assert live.client.send("GET", MAPS).json["message"] == "no # comment"
    assert live.run("fault", "add", "--faults-file", "plan").stdout == "3\n4\n"
    states = [fault["state"] for fault in live.ask("fault", "list")["faults"]]
    assert states == ["spent", "scheduled", "active", "scheduled"]
    Path("plan").write_text("hold\n\ndelay bye=1s\n")
    assert 'plan:3: unknown key "bye"' in kubetape("serve", "--faults-file", "plan", code=2).stderr


def test_stepping_follows_the_order_of_events_across_watches(live):
    secrets = live.path("secrets")
    with live.client.watch(secrets) as hidden, live.client.watch(live.maps) as maps:
        fault = live.add("hold")
        assert "holding nothing" in live.run("fault", "step", fault, code=3).stderr
        live.create("a")
        live.truth.call("POST", secrets, manifest("Secret", "s"))
        live.create("b")
        assert re.search(r"configmaps in live-\w+ +0 sent, 2 held for", live.run("clients").stdout)
        assert live.ask("fault", "step", fault, "-n", 2) == {
            "released": ["ADDED configmaps/a", "ADDED secrets/s"],
            "waiting": 1,
        }
        assert take(maps, 1) + take(hidden, 1) == [("ADDED", "a"), ("ADDED", "s")]


def test_removing_a_fault_brings_back_what_it_took_down(live):
    live.truth.call("POST", NODES, node("a"))
    fault = live.add("recreate-node down=1h")
    assert (live.fault(fault)["state"], live.client.get(NODES)["items"]) == ("active", [])
    live.remove(fault)
    assert names(live.client.get(NODES)["items"]) == ["a"]


def test_only_connected_clients_are_listed(live):
    def connected():
        return [client["client"] for client in live.ask("clients")["clients"]]

    live.client.get(MAPS)
    assert connected() == ["test", "victim"]
    live.client.connection.close()
    wait_for("it to leave", lambda: connected() == ["test"])


def test_an_onlooker_with_the_same_agent_does_not_hide_the_subject(start):
    words = ["--", "sh", "-c", 'cp "$KUBECONFIG" copy; mv copy own; exec sleep 600']
    live = Live(start("serve", *words))
    wait_for("the subject's kubeconfig", Path("own").exists)
    with Client(Path("own"), "victim").watch(live.maps):
        live.client.get(live.maps)
        assert "subject victim" in live.run("clients").stdout


def test_the_history_and_the_log_tell_of_requests(start):
    live = Live(start("serve", "-v"))
    before = live.control("GET", "requests")["newest"]
    live.add("status code=500 resource=pods/binding")
    live.client.call("POST", PODS, pod("p"))
    live.client.send("POST", f"{PODS}/p/binding", binding("p", "a"))
    Client(live.client.kubeconfig, "odd\x9b2J").get("/apis/apps/v1/deployments")
    history = live.control("GET", f"requests?after={before}")["requests"]
    assert [(r["verb"], r["resource"], r["name"], r["code"], r.get("fault")) for r in history] == [
        ("create", "pods", "p", 201, None),
        ("create", "pods/binding", "p", 500, 1),
        ("list", "deployments.apps", "", 200, None),
    ]
    assert live.ask("requests", "resource=deployments")["requests"] == history[2:]
    line = live.run("requests", "client=vic", "verb=create", "-n", 1).stdout
    assert re.fullmatch(
        r"[\d:.]{12}  victim +500 +\d+ms  POST pods/p/binding to a in default  \(fault 1\)\n", line
    )
    assert line in live.running.stderr
    assert "odd\ufffd2J" in live.running.stderr


def test_each_snapshot_brings_back_its_own_megabytes(start):
    live = Live(start("serve"))

    def write(word):
        for name in "abcdefgh":
            made = configmap(name) | {"data": {"text": (word + name) * 30_000}}
            live.client.send("DELETE", f"{MAPS}/{name}")
            live.client.call("POST", MAPS, made)
        return state()

    def state():
        items = live.client.get(MAPS)["items"]
        return [(item["metadata"]["uid"], item["data"]) for item in items]

    saved = {}
    for word in ("first", "second"):
        saved[word] = write(word)
        live.run("snapshot", "save", word)
    write("third")
    for word in ("first", "second", "first"):
        live.run("reset", word)
        assert state() == saved[word]


def test_a_reset_is_seen_as_changes(start):
    Path("start.json").write_text("".join(json.dumps(configmap(name)) for name in "abc"))
    live = Live(start("serve", "--load", "start.json"))
    first = live.client.get(MAPS)["items"]
    live.client.call("POST", DEFINITIONS, definition("widgets", "Widget"))
    widgets = "/apis/example.com/v1/namespaces/default/widgets"
    live.client.call("POST", widgets, manifest("Widget", "w", "example.com/v1"))
    live.client.call("POST", PODS, pod("p"))
    live.run("snapshot", "save", "ready")
    live.client.call("POST", f"{PODS}/p/binding", binding("p", "a"))
    with live.client.watch(live.from_now(PODS)) as watch:
        live.run("reset", "ready")
        assert take(watch, 2) == [("DELETED", "p"), ("ADDED", "p")]
    assert live.ask("reset", "ready")["changes"] == 0

    live.client.call("DELETE", f"{MAPS}/a")
    live.client.call("PATCH", f"{MAPS}/b", {"data": {"x": "y"}})
    live.client.call("POST", MAPS, configmap("d"))
    with live.client.watch(live.from_now(MAPS)) as watch:
        live.add("status code=500")
        assert live.ask("reset")["faultsRemoved"] == 1
        assert take(watch, 3) == [("DELETED", "d"), ("ADDED", "a"), ("MODIFIED", "b")]
    assert live.ask("requests")["requests"] == []
    again = live.client.get(MAPS)["items"]
    for item in first + again:
        del item["metadata"]["resourceVersion"]
    assert (again, live.client.send("GET", widgets).code) == (first, 404)
    live.run("reset", "ready")
    assert names(live.client.get(widgets)["items"]) == ["w"]
    live.run("snapshot", "remove", "ready")
    assert [snapshot["name"] for snapshot in live.ask("snapshot", "list")["snapshots"]] == ["start"]


def test_a_replay_is_paused_stepped_and_sped_up(start, tmp_path):
    events = [(3600 * (i + 1), "ADDED", configmap(name)) for i, name in enumerate("abcd")]
    live = Live(start("replay", make_tape(tmp_path / "t", [node("a")], *events), "--paused"))

    def played():
        return "".join(names(live.client.get(MAPS)["items"]))

    assert (
        live.run("player", "speed", "max").stdout
        == "paused at 0s of 4h00m, after 0 events, at speed max\n"
    )
    assert (live.ask("player", "step")["positionSeconds"], played()) == (3600, "a")
    fault = live.add("recreate-node at=90m")
    live.run("player", "step")
    assert (played(), live.fault(fault)["fired"]) == ("ab", 0)
    live.run("player", "step")
    assert (played(), live.fault(fault)["fired"]) == ("abc", 1)
    live.run("player", "speed", 1)
    assert (live.ask("player", "resume")["state"], played()) == ("playing", "abc")
    fault = live.add("recreate-node at=10ms")
    wait_for("a fault between two events", lambda: live.fault(fault)["fired"])
    assert 3 * 3600 < live.ask("player", "pause")["positionSeconds"] < 4 * 3600
    live.run("player", "resume")
    live.run("player", "speed", 100000)
    wait_for("the end", lambda: live.ask("player", "status")["state"] == "ended")
    assert played() == "abcd"


def test_metrics_are_those_of_the_manual(start):
    live = Live(start("serve", "--as", "gc", "--subject", "victim"))
    with live.watches():
        live.add("hold client=victim")
        live.create("ab")
        answer = live.other.send("GET", f"{CONTROL}/metrics")
    text = answer.body.decode()
    samples = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    expected = {
        'kubetape_requests_total{verb="create",resource="configmaps",code="201"}': "2",
        "kubetape_watches": "2",
        "kubetape_watch_events_total": "2",
        "kubetape_watch_backlog_events": "2",
        'kubetape_store_objects{resource="configmaps"}': "2",
        'kubetape_faults_fired_total{kind="hold"}': "1",
        'kubetape_check_failed{check="alive"}': "0",
    }
    assert samples.items() >= expected.items()
    assert answer.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    manual = (ROOT / "docs/reference/control.md").read_text()
    assert [name for name in re.findall(r"# TYPE (\w+)", text) if f"`{name}`" not in manual] == []


def test_a_live_verdict_needs_a_subject_that_watched(start):
    assert "whom to judge" in kubetape("serve", "--as", "gc", code=2).stderr
    live = Live(start("serve", "--as", "scheduler", "--subject", "victim"))
    assert "not watching yet" in live.run("checks", code=3).stderr
    for command in ("reset", "snapshot list", "snapshot save ready", "snapshot remove start"):
        assert "could blame the subject wrongly" in live.run(*command.split(), code=2).stderr
    live.running.stop(code=3)
    assert "the subject never connected" in live.running.stdout


def test_a_run_that_is_stopped_with_work_pending_is_no_pass(start):
    live = Live(start("serve", "--as", "scheduler", "--subject", "victim"))
    with live.client.watch(NODES), live.client.watch(PODS):
        live.running.says("checks have begun")
        live.truth.call("POST", NODES, node("a"))
        live.truth.call("POST", PODS, pod("p"))
        live.running.stop(code=3)
    assert "not yet overdue" in live.running.stdout


def test_kubectl_can_use_the_api(live):
    kubectl = [real("1.34.3", "kubectl"), "--kubeconfig", live.client.kubeconfig]
    command = [*kubectl, "create", "--raw", f"{CONTROL}/faults", "-f", "-"]
    answer = subprocess.check_output(command, input=b'{"fault": "gap resource=pods for=5s"}')
    assert json.loads(answer)["state"] == "active"
