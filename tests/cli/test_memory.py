"""A server on which things come and go does not grow, and forgets nothing that is still needed."""

import contextlib
import json
import os

import pytest

import wire
from harness import DEFINITIONS, MAPS, PROTOBUF, configmap, definition, manifest, names, take
from lib.client import wait_for
from lib.workload import process_memory
from live import CONTROL

KIB, MIB = 1 << 10, 1 << 20
WIDGETS = "/apis/example.com/v1/namespaces/default/widgets"


@pytest.fixture
def running(start):
    options = os.environ["ASAN_OPTIONS"] + ":quarantine_size_mb=4"
    return start("serve", "--history", "20", env=os.environ | {"ASAN_OPTIONS": options})


def growth(running, work, first, rest):
    """How far the rounds `rest` raise the peak of memory that the rounds `first` have set."""
    peaks = []
    for rounds in (range(first), range(first, first + rest)):
        for number in rounds:
            work(number)
        peaks.append(process_memory(running.process.pid, "VmHWM"))
    return peaks[1] - peaks[0]


@contextlib.contextmanager
def defined(client, group, description=""):
    thing = definition("things", "Thing", schema={"type": "object", "description": description})
    thing["spec"]["group"] = group
    thing["metadata"]["name"] = f"things.{group}"
    client.call("POST", DEFINITIONS, thing)
    yield f"/apis/{group}/v1/namespaces/default/things"
    client.call("DELETE", f"{DEFINITIONS}/things.{group}")


def churn_definitions(client):
    """Enough for several sweeps."""
    for number in range(250):
        with defined(client, f"g{number}.example.com"):
            pass


@pytest.mark.parametrize("group", ["same.example.com", "g{}.example.com"])
def test_definitions(running, group):
    """Those of the second run have 40 MB."""
    client = running.client()

    def work(number):
        with defined(client, group.format(number), "x" * 100 * KIB) as path:
            client.call("POST", path, manifest("Thing", "a", f"{group.format(number)}/v1"))

    assert growth(running, work, 200, 400) < 15 * MIB


def test_a_snapshot_outlasts_its_definitions(running):
    client = running.client()
    client.call("POST", DEFINITIONS, definition("widgets", "Widget"))
    client.call("POST", WIDGETS, manifest("Widget", "a", "example.com/v1"))
    client.call("PUT", f"{CONTROL}/snapshots/full")
    client.call("POST", f"{CONTROL}/reset")
    churn_definitions(client)
    assert client.send("GET", WIDGETS).code == 404
    client.call("POST", f"{CONTROL}/reset", {"snapshot": "full"})
    assert names(client.get(WIDGETS)["items"]) == ["a"]


def test_a_paused_request_and_an_unread_table_outlast_their_definition(running):
    client = running.client()
    column = {"name": "Size", "type": "integer", "jsonPath": ".size"}
    client.call(
        "POST", DEFINITIONS, definition("widgets", "Widget", additionalPrinterColumns=[column])
    )
    for size in range(20):
        widget = manifest("Widget", f"w{size:02}", "example.com/v1", size=size, a="x" * 900 * KIB)
        client.call("POST", WIDGETS, widget)
    with contextlib.closing(client.connect()) as reader:
        accept = {"Accept": "application/json;as=Table;g=meta.k8s.io;v=v1"}
        reader.request("GET", f"{WIDGETS}?includeObject=Object", None, client.headers | accept)
        table = reader.getresponse()
        client.call("DELETE", f"{DEFINITIONS}/widgets.example.com")
        churn_definitions(client)
        assert [row["cells"][1] for row in json.load(table)["rows"]] == list(range(20))
    with contextlib.closing(client.connect()) as paused:
        with defined(client, "paused.example.com") as path:
            client.call("POST", f"{CONTROL}/faults", {"fault": "pause resource=things verb=get"})
            paused.request("GET", f"{path}/a", None, client.headers)
            wait_for("the request", lambda: client.get(f"{CONTROL}/faults/1")["waiting"])
        churn_definitions(client)
        client.call("DELETE", f"{CONTROL}/faults")
        assert json.load(paused.getresponse())["message"].startswith("things.paused.example.com")


def test_the_metrics_of_definitions_that_are_gone(running):
    client = running.client()
    for number in range(500):
        with defined(client, f"g{number}.example.com") as path:
            for method in ("GET", "DELETE"):
                client.send(method, path)
                client.send(method, f"{path}/a")
            client.send("PUT", f"{path}/a", {})
    metrics = client.send("GET", f"{CONTROL}/metrics").body.decode()
    assert "things.g0." not in metrics
    assert "things.g499." in metrics
    assert 'resource="customresourcedefinitions.apiextensions.k8s.io",code="201"} 500\n' in metrics


def test_faults_and_resets(running):
    """Those of the second run have 40 MB."""
    client = running.client()

    def work(number):
        fault = f"status code=500 resource=configmaps name=n{number} message={'x' * 10 * KIB}"
        added = client.call("POST", f"{CONTROL}/faults", {"fault": fault})
        assert added["id"] == number + 1
        assert client.send("GET", f"{MAPS}/n{number}").code == 500
        assert client.get(f"{CONTROL}/faults/{number + 1}")["fired"] == 1
        client.call("POST", f"{CONTROL}/reset")

    assert growth(running, work, 1100, 2000) < 15 * MIB
    metrics = client.send("GET", f"{CONTROL}/metrics").body.decode()
    assert 'kubetape_faults_fired_total{kind="status"} 3100\n' in metrics
    running.stop()
    assert "fault 'status (2500 removed earlier)' fired 2500 times" in running.stderr


def test_what_waits_outlasts_the_faults_that_are_summed_up(start):
    running = start("serve")
    client = running.client()

    def add(*faults):
        added = client.call("POST", f"{CONTROL}/faults", {"faults": faults})["faults"]
        return [f"{CONTROL}/faults/{fault['id']}" for fault in added]

    hold = "hold resource=configmaps"
    idle, first, second = add("drop resource=secrets", hold, hold)
    with client.watch(f"{MAPS}?resourceVersion=1") as watch:
        client.call("POST", MAPS, configmap("held"))
        for path in [idle, first, *add(*["drop resource=pods"] * 1000)]:
            client.call("DELETE", path)
        add("drop resource=pods")
        assert client.send("GET", first).code == 404
        assert client.get(second)["waiting"] == 1
        client.call("DELETE", second)
        assert take(watch, 1) == [("ADDED", "held")]
    running.stop()
    # The first that never fired is what a verdict would name.
    assert "'drop resource=secrets' fired 0 times" in running.stderr
    assert "'hold (1 removed earlier)' fired 1 time" in running.stderr


def test_user_agents(running):
    client, returning = running.client(), running.client("returning")

    def requests_by_client():
        listed = client.get(f"{CONTROL}/clients")["clients"]
        return {each["client"]: each["requests"] for each in listed}

    with running.client("watcher").watch(MAPS):
        for _ in range(2):
            returning.get("/version")
        for number in range(4200):
            client.send("GET", "/healthz", None, {"User-Agent": f"agent-{number // 2}"})
        returning.get("/version")
        counts = requests_by_client()
    assert (counts["returning"], counts["watcher"]) == (1, 1)


def test_protobuf_forms(running):
    """The objects have 90 MB, and so have their forms. A list has all of them all the same."""
    client = running.client()
    values = [f"{number:09}" * 100_000 for number in range(100)]
    for number, value in enumerate(values):
        client.call("POST", MAPS, configmap(f"m{number:03}") | {"data": {"value": value}})
    before = process_memory(running.process.pid, "VmHWM")
    body = client.send("GET", MAPS, headers={"Accept": PROTOBUF}).body
    items = [value for number, value in wire.parse(wire.content_of(body)) if number == 2]
    assert [wire.inner(item, 2, 2).decode() for item in items] == values
    assert process_memory(running.process.pid, "VmHWM") - before < 60 * MIB
