"""Whatever was written before a recorder or a proxy stopped is on its tape, or inside a gap."""

import contextlib
import http.client
import json
import random
import signal
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness import MAPS, NODES, Running, configmap, exported, kubetape, names, node, version_of
from lib.client import Client, wait_for
from recording import holds, info, reasons
from relay import Relay

Start = Callable[..., Running]
WAITING = "waiting for the cluster's last events"
both_ways = pytest.mark.parametrize("command", ["record", "proxy"])


def follow(start: Start, command: str, kubeconfig: Path, *more: str) -> Running:
    """Starts to save ConfigMaps and nodes to t.tape."""
    if command == "record":
        running = start(
            "record", "--kubeconfig", kubeconfig, "-o", "t.tape", "--resources", "cm,nodes", *more
        )
        running.says("kubetape: recording")
    else:
        running = start("proxy", "--kubeconfig", kubeconfig, "--save", "t.tape")
        for path in (MAPS, NODES):
            running.client().get(path)
    return running


@contextlib.contextmanager
def wired(server: Client) -> Iterator[Relay]:
    """The kubeconfig `wired` leads through it."""
    with Relay(server.url) as wire:
        Path("wired").write_text(server.kubeconfig.read_text().replace(server.url, wire.url))
        yield wire


def write(server: Client, count: int, stem: str = "c") -> dict[str, float]:
    """Creates large ConfigMaps. Gives the time by which each existed."""
    generator, times = random.Random(1), {}
    for name in (f"{stem}{number}" for number in range(count)):
        data = {"data": {"a": generator.randbytes(25_000).hex()}}
        server.call("POST", MAPS, configmap(name) | data)
        times[name] = time.time()
    return times


def saved() -> list[str]:
    return names(line["object"] for line in exported("t.tape"))


def first_gap_start() -> float:
    gaps = (gap for gap in info()["missed"] if gap["resource"] == "configmaps")
    return datetime.fromisoformat(next(gaps)["from"]).timestamp()


@both_ways
@pytest.mark.parametrize("is_cut", [False, True])
def test_a_backlog_is_drained(start: Start, fake: Client, command: str, is_cut: bool) -> None:
    with wired(fake) as wire:
        running = follow(start, command, Path("wired"))
        wire.allow(0)
        written = write(fake, 100)
        running.process.send_signal(signal.SIGTERM)
        running.says(WAITING)
        waited = time.time()
        if is_cut:
            wire.cut()
        wire.allow()
        running.ends()
    assert sorted(saved()) == sorted(written)
    assert datetime.fromisoformat(info()["start"]).timestamp() + info()["seconds"] < waited
    # The proxy lists again where the recorder resumes its watch.
    expected = {"its watch was cut off"} if is_cut and command == "proxy" else set()
    assert {reason for _, reason in reasons()} == expected


def test_so_it_is_when_the_duration_is_over(start: Start, serve: Callable[..., Client]) -> None:
    fake = serve("--fault", "hold resource=configmaps")
    follow(start, "record", fake.kubeconfig).stop()
    written = write(fake, 3)
    recorder = follow(start, "record", fake.kubeconfig, "--append", "--duration", "1ms")
    recorder.says(WAITING)
    kubetape("fault", "clear", "--kubeconfig", fake.kubeconfig)
    recorder.ends()
    assert (saved(), reasons()) == (list(written), [])


@both_ways
def test_a_second_interrupt_leaves_a_gap_that_covers_the_backlog(
    start: Start, fake: Client, command: str
) -> None:
    with wired(fake) as wire:
        running = follow(start, command, Path("wired"))
        wire.allow(0)
        written = write(fake, 20)
        wire.allow(300_000)
        wait_for("an event that comes late", holds("ADDED", "c0"))
        running.process.send_signal(signal.SIGINT)
        running.says(WAITING)
        running.stop()
    lost = written.keys() - saved()
    assert first_gap_start() <= min(written[name] for name in lost)
    assert "`kubetape tape info` lists" in running.stderr


@pytest.mark.parametrize("history", [1000, 50])
def test_append_goes_on_from_where_a_killed_recorder_was_whole(
    start: Start, serve: Callable[..., Client], history: int
) -> None:
    fake = serve("--history", history)
    with wired(fake) as wire:
        recorder = follow(start, "record", Path("wired"))
        wire.allow(0)
        written = write(fake, 20)
        wire.allow(300_000)
        wait_for("an event that comes late", holds("ADDED", "c0"))
        recorder.stop(-signal.SIGKILL, signal.SIGKILL)
    lost = written.keys() - saved()
    written |= write(fake, 50, "more")
    follow(start, "record", fake.kubeconfig, "--append").stop()
    assert sorted(saved()) == sorted(written)
    if history > len(written):
        assert reasons() == []
    else:
        assert first_gap_start() <= min(written[name] for name in lost)


def test_two_signals_at_once_count_as_one(start: Start, fake: Client) -> None:
    """timeout(1) sends two."""
    recorder = follow(start, "record", fake.kubeconfig)
    write(fake, 1)
    for number in (signal.SIGSTOP, signal.SIGINT, signal.SIGTERM, signal.SIGCONT):
        recorder.process.send_signal(number)
    recorder.ends()
    assert (saved(), reasons()) == (["c0"], [])


@both_ways
def test_a_busy_cluster_ends_without_a_gap(start: Start, fake: Client, command: str) -> None:
    running = follow(start, command, fake.kubeconfig)
    fake.call("POST", NODES, node("a"))
    written = write(fake, 5)
    running.process.send_signal(signal.SIGINT)
    for number in range(100_000):
        if running.process.poll() is not None:
            break
        fake.call("PATCH", f"{NODES}/a", {"metadata": {"labels": {"n": str(number)}}})
    running.ends()
    assert (written.keys() - saved(), reasons()) == (set(), [])


def test_nor_does_a_quiet_resource_whose_history_is_gone_leave_one(
    start: Start, cluster: Client
) -> None:
    """Events have no watch cache, so a new watch of them needs etcd's history."""
    recorder = follow(start, "record", cluster.kubeconfig, "--resources", "events,cm")
    written = write(cluster, 3)
    with contextlib.closing(http.client.HTTPConnection(urlsplit(cluster.etcd_url).netloc)) as etcd:
        etcd.request(
            "POST", "/v3/kv/compaction", json.dumps({"revision": version_of(cluster, MAPS)})
        )
        assert etcd.getresponse().status == 200
    recorder.stop()
    assert (written.keys() - saved(), reasons()) == (set(), [])


def test_a_saved_run_tells_what_the_mirror_missed(
    start: Start, serve: Callable[..., Client]
) -> None:
    fake = serve("--history", 1, "--fault", "status code=403 message=no resource=secrets")

    def add_fault(text: str) -> None:
        kubetape("fault", "add", text, "--kubeconfig", fake.kubeconfig)

    with wired(fake) as wire:
        proxy = follow(start, "proxy", Path("wired"))
        assert proxy.client().send("GET", "/api/v1/secrets").code == 403
        add_fault("hold resource=configmaps")
        written = write(fake, 3)
        kubetape("fault", "remove", "2", "--kubeconfig", fake.kubeconfig)
        wait_for("the difference", holds("ADDED", "c2"))
        assert reasons() == [("configmaps", "the server no longer had the history")]
        assert first_gap_start() <= written["c0"]
        wire.is_down = True
        wire.cut()
        proxy.says("cannot follow the cluster")
        proxy.stop()
    unreached = "it was out of reach when the recording stopped"
    assert reasons()[1:] == [("configmaps", unreached), ("nodes", unreached)]
    assert [problem.split(":")[0] for problem in info()["problems"]] == ["secrets", "the cluster"]
