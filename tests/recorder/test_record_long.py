"""What a recorder needs to be left running: appending, folding, gentleness and new resources."""

import json
import random
import signal
from pathlib import Path
from types import SimpleNamespace

import yaml

import tapefile
from harness import (
    MAPS,
    NODES,
    configmap,
    exported,
    kubetape,
    manifest,
    node,
)
from lib.client import wait_for
from recording import by_name, events, holds, info, metrics, reasons, record, state
from relay import Relay

ONLY_MAPS = ("--resources", "configmaps")
METRICS = ("--metrics", "127.0.0.1:0")


def requests(tape):
    """The recorder's, each with its time, from a server's saved run."""
    return [
        (time, note["path"])
        for kind, _, time, _, note in tapefile.records(tape)
        if kind == tapefile.NOTE and note.get("client") == "kubetape-recorder"
    ]


def test_append_refuses_what_it_cannot_go_on_with(start, serve):
    fake, other = serve(), serve()
    again = ("record", "-o", "t.tape", "--append", "--kubeconfig")
    recorder = record(start, fake, "--append", *ONLY_MAPS)
    assert info()["writing"]
    assert "by another process" in kubetape(*again, fake.kubeconfig, *ONLY_MAPS, code=2).stderr
    recorder.stop()
    before = Path("t.tape").read_bytes()
    for words, complaint in (
        ([other.kubeconfig, *ONLY_MAPS], "a recording of another cluster"),
        ([fake.kubeconfig], "other filters, redaction or --key"),
        ([fake.kubeconfig, *ONLY_MAPS, "--drop-configmap-data"], "other filters, redaction"),
        ([fake.kubeconfig, *ONLY_MAPS, "--anonymise"], "needs --key FILE"),
    ):
        assert complaint in kubetape(*again, *words, code=2).stderr
    assert Path("t.tape").read_bytes() == before
    Path("t.tape").rename("old.tape")
    kubetape("tape", "cut", "old.tape", "-o", "t.tape")
    assert "straight from `record`" in kubetape(*again, fake.kubeconfig, code=2).stderr
    Path("t.tape").write_text("precious" * 9000)
    assert "is not a tape" in kubetape(*again, fake.kubeconfig, code=2).stderr
    assert Path("t.tape").read_text() == "precious" * 9000


def test_append_finishes_a_start_that_was_cut_short(start, serve):
    fake = serve("--fault", "latency by=1h verb=list resource=nodes count=1")
    fake.call("POST", MAPS, configmap("gone"))
    words = ("--append", "--resources", "configmaps,nodes")
    first = start("record", "-o", "t.tape", "--kubeconfig", fake.kubeconfig, *words)

    def has_listed():
        run = kubetape("tape", "verify", "t.tape", code=None)
        return run.returncode == 0 and ": 4 records" in run.stdout

    wait_for("the first list", has_listed)
    first.stop(-signal.SIGKILL, signal.SIGKILL)
    assert "cannot be played" in kubetape("tape", "verify", "t.tape").stdout
    fake.call("DELETE", f"{MAPS}/gone")
    fake.call("POST", NODES, node("a"))
    record(start, fake, *words).stop()
    assert (list(state()), events(), reasons()) == (["a"], [], [])


def test_an_anonymised_tape_goes_on_under_the_same_pseudonyms(start, serve):
    fake = serve("--history", 1)
    words = (*ONLY_MAPS, "--append", "--anonymise", "--key", "key")
    for name in ("gone", "same"):
        fake.call("POST", MAPS, configmap(name))
    record(start, fake, *words).stop()
    gone, same = (line["object"]["metadata"]["name"] for line in exported("t.tape"))
    fake.call("DELETE", f"{MAPS}/gone")
    for number in range(3):
        fake.call("POST", NODES, node(f"n{number}"))
        fake.call("POST", MAPS, configmap("brief"))
        fake.call("DELETE", f"{MAPS}/brief")
    recorder = record(start, fake, *words)
    wait_for("the difference", holds("DELETED", gone))
    recorder.stop()
    assert (events(), list(state())) == ([("DELETED", gone)], [same])
    assert {gone, same}.isdisjoint({"gone", "same"})


def test_a_tape_that_ends_in_an_outage_says_so(start, fake):
    with Relay(fake.url) as wire:
        Path("k").write_text(fake.kubeconfig.read_text().replace(fake.url, wire.url))
        recorder = record(start, SimpleNamespace(kubeconfig="k"), "--resources", "cm,nodes")
        wire.is_down = True
        wire.cut()
        recorder.says("cannot follow the cluster: cannot connect")
        recorder.stop()
    reason = "it was out of reach when the recording stopped"
    assert reasons() == [("configmaps", reason), ("nodes", reason)]
    assert recorder.stderr.count("cannot follow") == 1
    assert f"in configmaps and 1 more: {reason}" in kubetape("tape", "info", "t.tape").stdout


def test_a_store_that_went_back_in_time_is_listed_again(start, serve):
    ahead, restored = serve(), serve()
    for number in range(20):
        ahead.call("POST", MAPS, configmap(f"c{number}"))
    restored.call("POST", MAPS, configmap("old"))
    config = yaml.safe_load(ahead.kubeconfig.read_text())
    config["users"][0]["user"] = {"tokenFile": "token"}
    Path("token").write_text(ahead.token)
    with Relay(ahead.url) as wire:
        config["clusters"][0]["cluster"] = {"server": wire.url, "insecure-skip-tls-verify": True}
        Path("k").write_text(json.dumps(config))
        recorder = record(start, SimpleNamespace(kubeconfig="k"), *ONLY_MAPS)
        wire.is_down = True
        wire.cut()
        recorder.says("cannot follow the cluster")
        Path("token").write_text(restored.token)
        wire.aim_at(restored.url)
        wire.is_down = False
        wait_for("the restored state", lambda: list(state()) == ["old"])
        assert info()["gaps"]


def test_keep_folds_old_events_into_the_starting_state(start, serve):
    fake = serve("--fault", "status code=403 resource=secrets")
    words = ("--resources", "cm,secrets,nodes", "--keep", "1s", "--append", *METRICS)
    recorder = record(start, fake, *words)
    generator = random.Random(1)
    fake.call("POST", NODES, node("first"))

    def has_folded():
        for _ in range(20):
            name = f"c{generator.randrange(50)}"
            if fake.send("POST", MAPS, configmap(name)).code == 409:
                fake.call("DELETE", f"{MAPS}/{name}")
        kubetape("tape", "verify", "t.tape")
        return metrics(recorder)["folds_total"] >= 2

    wait_for("two folds", has_folded)
    recorder.stop(-signal.SIGKILL, signal.SIGKILL)
    recorder = record(start, fake, *words)
    truth = by_name(fake.get(MAPS)["items"] + fake.get(NODES)["items"])
    wait_for("the cluster's state", lambda: state() == truth)
    recorder.stop()
    told = info()
    assert (state(), told["folded"], told["gaps"], told["seconds"] >= 1) == (truth, True, 0, True)
    assert "first" in state(at="0s")
    assert [problem.split(":")[0] for problem in told["problems"]] == ["secrets"]
    assert [path.name for path in Path().glob("t.tape*")] == ["t.tape"]
    assert Path("t.tape").stat().st_mode & 0o777 == 0o600


def test_max_size_keeps_the_newest_that_fits(start, fake):
    generator = random.Random(1)

    def put(name):
        data = {"data": {"a": generator.randbytes(100_000).hex()}}
        if fake.send("PATCH", f"{MAPS}/{name}", data).code == 404:
            fake.call("POST", MAPS, configmap(name) | data)

    recorder = record(start, fake, *ONLY_MAPS, "--keep-values=data", "--max-size", "4MiB", *METRICS)
    written = 'events_total{resource="configmaps"}'
    for number in range(1, 61):
        put(f"c{number % 5}")
        wait_for("the event", lambda count=number: metrics(recorder)[written] == count)
        assert Path("t.tape").stat().st_size <= 4 << 20
    truth = by_name(fake.get(MAPS)["items"])
    wait_for("the cluster's state", lambda: state() == truth)
    assert 0 < info()["events"] < 40
    for number in range(40):
        put(f"more{number}")
    recorder.ends(3)
    assert "the cluster's state alone" in recorder.stderr
    assert state().items() >= truth.items()


def test_filters(start, serve):
    server = start("serve", "--save", "run.tape")
    fake = server.client()
    recorder = record(start, fake, "-n", "a,b", "-l", "app in (web)", "--exclude", "secrets,Lease")
    for space in "abc":
        fake.call("POST", "/api/v1/namespaces", manifest("Namespace", space))
        for name in ("web", "db"):
            thing = configmap(f"{name}-{space}", namespace=space, labels={"app": name})
            fake.call("POST", f"/api/v1/namespaces/{space}/configmaps", thing)
    relabelled = {"metadata": {"labels": {"app": "old"}}}
    fake.call("PATCH", "/api/v1/namespaces/a/configmaps/web-a", relabelled)
    expected = [("ADDED", name) for name in ("a", "web-a", "b", "web-b", "c")]
    wait_for("the events", lambda: events() == [*expected, ("DELETED", "web-a")])
    recorder.stop()
    server.stop()
    assert info()["filter"] == "--exclude secrets,Lease --namespace a,b --selector app in (web)"
    assert [path for _, path in requests("run.tape") if "secrets" in path or "leases" in path] == []


def test_it_keeps_to_its_rate_and_waits_when_it_is_told_to(start):
    busy = "status code=429 retry-after=1 resource=configmaps verb=list count=1"
    server = start("serve", "--save", "run.tape", "--fault", busy)
    record(start, server.client(), *ONLY_MAPS, "--qps", 4).stop()
    server.stop()
    asked = [(time / 1e9, path) for time, path in requests("run.tape") if "watch=" not in path]
    lists = [time for time, path in asked if "configmaps" in path]
    # Bounds from below, which no slow machine can break. The first request came late by the
    # handshake, so the count starts from the server's own start.
    begun = tapefile.records("run.tape")[0][2] / 1e9
    assert len(asked) > 24
    assert asked[-1][0] - begun >= (len(asked) - 16) / 4
    assert lists[1] - lists[0] >= 1
    assert info()["problems"] == []


def test_a_resource_that_comes_back_is_followed_and_in_order(start, serve):
    fake = serve("--fault", "status code=500 resource=configmaps verb=list count=5")
    recorder = record(start, fake, "--resources", "cm,nodes", *METRICS)
    fake.call("POST", MAPS, configmap("meanwhile"))
    recorder.says("the problem with configmaps is over")
    fake.call("POST", MAPS, configmap("later"))
    wait_for("the event", holds("ADDED", "later"))
    figures = metrics(recorder)
    recorder.stop()
    assert recorder.stderr.count("cannot follow") == 1
    assert reasons() == [("configmaps", "its first list came late")]
    assert "unordered" not in exported("t.tape")[-1]
    maps = [
        figures[f'{name}{{resource="configmaps"}}']
        for name in ("objects", "gaps_total", "streams_behind")
    ]
    assert (maps, figures["problems"], figures["request_failures_total"]) == ([2, 1, 0], 0, 5)
