"""Each kind of fault, added to a running server: on the fake, and in front of a real apiserver."""

import http.client
import json
import time
from pathlib import Path

import pytest

from harness import (
    NODES,
    PROTOBUF,
    STREAMING,
    binding,
    brief,
    manifest,
    names,
    node,
    pod,
    take,
    version_of,
)
from lib.client import wait_for
from live import Live, start_proxy, unique
from socket_watch import CLOSE, HANDSHAKE, PING, SocketWatch, frame

BROKEN = (OSError, http.client.HTTPException)


@pytest.fixture(params=["serve", pytest.param("proxy", marks=pytest.mark.xdist_group("oracle"))])
def launch(request, start):
    def launch(*arguments):
        arguments = ("--subject", "victim", "--seed", 1, *arguments)
        if request.param == "serve":
            return Live(start("serve", *arguments))
        upstream = request.getfixturevalue("oracle")
        return Live(start_proxy(start, upstream, *arguments), upstream)

    return launch


@pytest.fixture
def live(launch):
    return launch()


def added(letters):
    return [("ADDED", name) for name in letters]


def order(watch, count):
    return "".join(name for _, name in take(watch, count))


def sent_to_victim(live):
    clients = {client["client"]: client for client in live.control("GET", "clients")["clients"]}
    return sum(watch["sent"] for watch in clients["victim"]["watches"])


def await_backlog(live, fault, count):
    wait_for(f"a backlog of {count}", lambda: live.fault(fault)["waiting"] == count)


def test_hold_keeps_events_until_they_are_stepped_or_let_go(live):
    with live.watches() as (held, free):
        fault = live.add("hold resource=configmaps client=victim")
        live.create("abc")
        assert take(free, 3) == added("abc")
        await_backlog(live, fault, 3)
        assert sent_to_victim(live) == 0
        assert live.run("fault", "step", fault).stdout == "ADDED configmaps/a\n"
        assert (take(held, 1), sent_to_victim(live)) == (added("a"), 1)
        live.remove(fault)
        assert take(held, 2) == added("bc")


def test_a_held_watch_whose_backlog_passes_the_limit_ends_with_410(launch):
    live = launch("--history", 5)
    with live.watches() as (held, free):
        fault = live.add("hold client=victim")
        live.create("abcde")
        await_backlog(live, fault, 5)
        live.create("f")
        assert [(event["type"], event["object"]["code"]) for event in held] == [("ERROR", 410)]
        assert take(free, 6) == added("abcdef")


def test_delay_makes_events_late(live):
    with live.watches() as (late, free):
        endless = live.add("delay by=1h client=victim name=a")
        live.create("a")
        assert take(free, 1) == added("a")
        await_backlog(live, endless, 1)
        live.remove(endless)
        live.add("delay by=300ms client=victim")
        before = time.monotonic()
        live.create("bc")
        assert take(late, 3) == added("abc")
        assert time.monotonic() - before >= 0.3


def test_reorder_lets_one_stream_overtake_another(live):
    secrets = live.path("secrets")
    with live.watches() as (maps, free), live.watches(secrets) as (hidden, _):
        fault = live.add("reorder window=100h resource=configmaps client=victim")
        live.create("ab")
        live.truth.call("POST", secrets, manifest("Secret", "later"))
        assert (take(hidden, 1), take(free, 2)) == (added(["later"]), added("ab"))
        await_backlog(live, fault, 2)
        live.remove(fault)
        assert take(maps, 2) == added("ab")


def test_a_gap_ends_in_410(live):
    with live.watches() as (withheld, free):
        fault = live.add("gap resource=configmaps client=victim")
        live.create("a")
        await_backlog(live, fault, 1)
        live.remove(fault)
        assert [(event["type"], event["object"]["code"]) for event in withheld] == [("ERROR", 410)]
        live.create("b")
        assert take(free, 2) == added("ab")


def test_a_watch_cannot_resume_across_a_gap(live):
    before = live.from_now(live.maps)
    with live.client.watch(before):
        fault = live.add("gap resource=configmaps client=victim")
        live.create("a")
        await_backlog(live, fault, 1)
        live.remove(fault)
    for _ in range(2):
        with live.client.watch(before) as again:
            assert [event["object"]["code"] for event in again] == [410]
    with live.other.watch(before) as free:
        assert take(free, 1) == added("a")
    with live.client.watch(live.from_now(live.maps)) as fresh:
        live.create("b")
        assert take(fresh, 1) == added("b")


def test_disconnect_cuts_a_watch(live):
    with live.watches() as (cut, free):
        live.add("disconnect client=victim")
        with pytest.raises(BROKEN):
            cut.response.read()
        live.create("a")
        assert take(free, 1) == added("a")


@pytest.mark.parametrize(
    ("fault", "expected"), [("duplicate name=b", "abbcdef"), ("drop nth=2 count=2", "adef")]
)
def test_duplicate_and_drop(live, fault, expected):
    with live.watches() as (spoiled, free):
        live.add(f"{fault} client=victim")
        live.create("abcdef")
        assert (order(spoiled, len(expected)), order(free, 6)) == (expected, "abcdef")


def test_shuffle_swaps_events_of_one_stream(live):
    with live.watches() as (shuffled, free):
        hold = live.add("hold client=victim")
        live.add("shuffle window=6 client=victim")
        live.create("abcdef")
        await_backlog(live, hold, 6)
        live.remove(hold)
        got = order(shuffled, 6)
        assert got != order(free, 6) == "".join(sorted(got))


def test_stale_list_answers_from_the_past_and_a_watch_catches_up(live):
    live.add("stale-list behind=1h resource=configmaps client=victim")
    live.create("a")
    wait_for("the mirror", lambda: names(live.other.get(f"{live.maps}?resourceVersion=0")["items"]))
    stale = live.client.get(f"{live.maps}?resourceVersion=0")
    assert (names(stale["items"]), names(live.client.get(live.maps)["items"])) == ([], ["a"])
    version = stale["metadata"]["resourceVersion"]
    with live.client.watch(f"{live.maps}?resourceVersion={version}") as watch:
        assert take(watch, 1) == added("a")
    with live.client.watch(f"{live.maps}?resourceVersion=0&{STREAMING}") as watch:
        assert take(watch, 2) == [("BOOKMARK", None), ("ADDED", "a")]


def test_no_delivery_fault_touches_a_streaming_list(live):
    live.create("ab")
    live.add("drop name=b")
    live.add("drop name=c")
    with live.client.watch(f"{live.maps}?{STREAMING}") as watch:
        assert take(watch, 3) == [*added("ab"), ("BOOKMARK", None)]
        live.create("cd")
        assert take(watch, 1) == added("d")


def test_faults_reach_a_watch_over_a_websocket(live: Live) -> None:
    live.create("a")
    with SocketWatch(live.client, f"{live.maps}?{STREAMING}") as watch:
        assert take(watch, 2) == [*added("a"), ("BOOKMARK", None)]
        live.add("duplicate name=b")
        live.create("b")
        assert take(watch, 2) == added("bb")
        gap = live.add("gap resource=configmaps")
        live.create("c")
        await_backlog(live, gap, 1)
        live.remove(gap)
        assert [(event["type"], event["object"]["code"]) for event in watch] == [("ERROR", 410)]
    with SocketWatch(live.client, live.from_now(live.maps)) as watch:
        live.add("disconnect")
        with pytest.raises(BROKEN):
            next(watch)


def test_a_websocket_may_say_goodbye_before_it_is_open(live: Live) -> None:
    connection = live.client.connect()
    connection.connect()
    head = "".join(f"{k}: {v}\r\n" for k, v in (live.client.headers | HANDSHAKE).items())
    request = f"GET {live.maps}?watch=true HTTP/1.1\r\nHost: a\r\n{head}\r\n".encode()
    connection.sock.sendall(request + frame(PING, b"hi") + frame(CLOSE))
    head, _, frames = connection.sock.makefile("rb").read().partition(b"\r\n\r\n")
    assert (head.split()[1], frames) == (b"101", b"\x8a\x02hi\x88\x02\x03\xe8")


def test_faults_match_objects_inside_protobuf(live):
    def frame(watch):
        return watch.response.read(int.from_bytes(watch.response.read(4)))

    with live.client.watch(live.from_now(live.maps), {"Accept": PROTOBUF}) as watch:
        live.add("drop labels=mark=unwanted")
        live.truth.call("POST", live.maps, live.configmap("first", labels={"mark": "unwanted"}))
        live.create(["second"])
        assert b"second" in frame(watch)
        live.remove(live.add("gap"))
        assert b"ERROR" in (error := frame(watch))
        assert b"too old resource version" in error


@pytest.mark.parametrize("commits", ["yes", "no"])
def test_status_and_reset_spoil_an_answer(live, commits):
    live.add(f"status code=504 name=a verb=create commit={commits} client=victim")
    live.add(f"reset name=b verb=create commit={commits} client=victim")
    answer = live.client.send("POST", live.maps, live.configmap("a"))
    assert (answer.code, answer.json["reason"]) == (504, "Timeout")
    with pytest.raises(BROKEN):
        live.client.send("POST", live.maps, live.configmap("b"))
    expected = 409 if commits == "yes" else 201
    assert [live.other.send("POST", live.maps, live.configmap(n)).code for n in "ab"] == [
        expected
    ] * 2


def test_a_request_is_matched_by_the_labels_of_the_object_that_it_names(live):
    live.truth.call("POST", live.maps, live.configmap("a", labels={"mark": "yes"}))
    live.create("b")
    live.add("status code=503 resource=configmaps labels=mark=yes")
    assert [live.client.send("GET", f"{live.maps}/{name}").code for name in "ab"] == [503, 200]


@pytest.mark.parametrize("kind", ["pause", "latency by=1h"])
def test_a_request_waits(live, kind):
    fault = live.add(f"{kind} verb=create client=victim")
    waiting = live.client.connect()
    headers = {**live.client.headers, "Content-Type": "application/json"}
    waiting.request("POST", live.maps, json.dumps(live.configmap("slow")), headers)
    await_backlog(live, fault, 1)
    live.other.call("POST", live.maps, live.configmap("quick"))
    assert names(live.truth.get(live.maps)["items"]) == ["quick"]
    if kind == "pause":
        assert live.run("fault", "step", fault).stdout == "POST configmaps\n"
    else:
        live.remove(fault)
    assert waiting.getresponse().status == 201
    waiting.close()


def test_scope_error(live):
    live.add("scope-error code=400 client=victim")
    answer = live.client.send("GET", "/api/v1/pods/p")
    assert (answer.code, answer.json["message"]) == (400, "Namespace parameter required.")
    assert live.other.send("GET", "/api/v1/pods/p").code == 404


def uid(thing):
    return thing["metadata"]["uid"]


def recreation(watch, name):
    deleted, created = next(watch), next(watch)
    assert [brief(deleted), brief(created)] == [("DELETED", name), ("ADDED", name)]
    assert uid(deleted["object"]) != uid(created["object"])
    return created["object"]


def test_recreate_node(live):
    name = unique("node")
    is_proxy = live.control("GET", "")["mode"] == "proxy"
    real = live.truth.call("POST", NODES, node(name))
    path = f"{NODES}?fieldSelector=metadata.name%3D{name}"
    with live.watches(path) as (misled, free):
        live.run("fault", "add", "recreate-node", f"name={name}")
        shown = recreation(misled, name)
        if not is_proxy:
            assert uid(recreation(free, name)) == uid(shown)
        live.truth.call("PATCH", f"{NODES}/{name}", {"metadata": {"labels": {"a": "b"}}})
        later, plain = next(misled)["object"], next(free)
    assert (uid(later), later["metadata"]["labels"]) == (uid(shown), {"a": "b"})
    assert uid(live.client.get(f"{NODES}/{name}")) == uid(shown)
    assert [uid(item) for item in live.client.get(path)["items"]] == [uid(shown)]
    truth = uid(real if is_proxy else shown)
    assert (plain["type"], uid(plain["object"])) == ("MODIFIED", truth)
    assert uid(live.truth.get(f"{NODES}/{name}")) == uid(live.other.get(f"{NODES}/{name}")) == truth


def test_recreate_pod(live):
    is_proxy = live.control("GET", "")["mode"] == "proxy"
    real = live.truth.call(
        "POST", live.pods, pod("p", on="a", metadata={"namespace": live.namespace})
    )
    version = version_of(live.truth, live.pods)
    live.add(f"recreate-pod namespace={live.namespace}")
    with live.client.watch(f"{live.pods}?resourceVersion={version}") as watch:
        shown = recreation(watch, "p")
        assert "nodeName" not in shown["spec"]
        live.client.call("POST", f"{live.pods}/p/binding", binding("p", "b", uid=uid(shown)))
        bound = next(watch)["object"]
    assert bound["spec"]["nodeName"] == "b"
    assert bound["metadata"]["resourceVersion"] != shown["metadata"]["resourceVersion"]
    truth = live.other.get(f"{live.pods}/p")
    assert (uid(truth), truth["spec"]["nodeName"]) == (
        (uid(real), "a") if is_proxy else (uid(shown), "b")
    )


def test_restart(launch):
    def starts():
        return Path("starts").read_text().split() if Path("starts").exists() else []

    live = launch("--", "sh", "-c", "echo $$ >>starts; exec sleep 600")
    with live.watches() as (_, free):
        wait_for("the subject", starts)
        live.add("restart")
        wait_for("a second start", lambda: len(set(starts())) == 2)
        live.create("a")
        assert take(free, 1) == added("a")
