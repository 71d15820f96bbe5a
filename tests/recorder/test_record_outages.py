"""A recorder goes through every kind of trouble while a real cluster is being written to."""

import contextlib
import http.client
import json
import random
import re
import resource
import signal
import threading
import time
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

from harness import MAPS, configmap, exported, kubetape
from lib.client import Client, wait_for
from lib.cluster import write_kubeconfig
from recording import by_name, info, record, state
from relay import Relay

ONLY_MAPS = ("--resources", "configmaps", "-n", "default", "--keep-values=data")


class Writer:
    """Creates, changes, deletes and recreates a few ConfigMaps, and remembers what succeeded."""

    def __init__(self, cluster):
        self.client = Client(cluster.kubeconfig)
        self.done, self.is_wanted = [], True
        self.thread = threading.Thread(target=self.run)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.is_wanted = False
        self.thread.join()

    def run(self):
        generator = random.Random(1)
        for _ in range(20_000):
            if not self.is_wanted:
                return
            time.sleep(0.02)
            with contextlib.suppress(OSError, http.client.HTTPException):
                self.write(generator)

    def write(self, generator):
        name, data = f"c{generator.randrange(12)}", {"a": generator.randbytes(500).hex()}
        sent = time.time()
        if generator.random() < 0.2:
            answer = self.client.send("DELETE", f"{MAPS}/{name}")
        elif (answer := self.client.send("PATCH", f"{MAPS}/{name}", {"data": data})).code == 404:
            answer = self.client.send("POST", MAPS, configmap(name) | {"data": data})
        if answer.code < 300:
            mark = answer.json["metadata"].get("resourceVersion") or answer.json["details"]["uid"]
            self.done.append(SimpleNamespace(mark=mark, sent=sent, answered=time.time()))

    def goes_on(self):
        count = len(self.done) + 15
        wait_for("more writes", lambda: len(self.done) >= count)


def watched():
    """What names each write that the tape shows: a deletion's UID, or else the version."""
    return {
        line["object"]["metadata"]["uid" if line["type"] == "DELETED" else "resourceVersion"]
        for line in exported("t.tape")
        if "resourceVersion" in line["object"]["metadata"]
    }


def follows(writer):
    """Waits until the tape has a write that is yet to be made."""
    first = len(writer.done) + 1
    wait_for("a new write", lambda: watched() & {write.mark for write in writer.done[first:]})


def missed():
    return [gap for gap in info()["missed"] if gap["resource"] == "configmaps"]


def losses(writer):
    """The writes that the tape lacks, though it has a later one."""
    done, on_tape = list(writer.done), watched()
    last = max(index for index, write in enumerate(done) if write.mark in on_tape)
    return [write for write in done[:last] if write.mark not in on_tape]


def is_marked(write, gaps):
    def seconds(text):
        return datetime.fromisoformat(text).timestamp()

    return any(
        seconds(gap["from"]) <= write.answered and write.sent <= seconds(gap["until"])
        for gap in gaps
    )


def compact(cluster):
    revision = cluster.get(MAPS)["metadata"]["resourceVersion"]
    with contextlib.closing(http.client.HTTPConnection(urlsplit(cluster.etcd_url).netloc)) as etcd:
        etcd.request("POST", "/v3/kv/compaction", json.dumps({"revision": revision}))
        assert etcd.getresponse().status == 200


def test_through_every_outage_the_tape_ends_as_the_cluster_does(start, cluster):
    tokens = cluster.kubeconfig.parent / "tokens.csv"
    admin = tokens.read_text()
    with Relay(cluster.url) as wire:
        Path("token").write_text(cluster.token)
        authority = cluster.kubeconfig.parent / "server.crt"
        write_kubeconfig(Path("k"), wire.url, authority, {"tokenFile": "token"})
        through_wire = SimpleNamespace(kubeconfig="k")
        recorder = record(start, through_wire, *ONLY_MAPS)
        with Writer(cluster) as writer:
            # A cut connection loses nothing.
            follows(writer)
            wire.cut()
            follows(writer)
            assert missed() == []

            # Nor does a recorder that is killed and started again.
            recorder.stop(-signal.SIGKILL, signal.SIGKILL)
            assert "its writer was killed" in kubetape("tape", "verify", "t.tape").stdout
            writer.goes_on()
            recorder = record(start, through_wire, *ONLY_MAPS, "--append")
            follows(writer)
            assert (missed(), losses(writer)) == ([], [])

            # The apiserver is killed and comes back, with one more token and without its cache.
            tokens.write_text(f"{admin}second,second,second,system:masters\n")
            cluster.start("--watch-cache=false")
            follows(writer)

            # The token is refused until its file is replaced.
            Path("token").write_text("revoked")
            wire.cut()
            recorder.says("cannot follow the cluster: 401")
            Path("token").write_text("second")
            follows(writer)
            assert (missed(), losses(writer)) == ([], [])

            # etcd drops the history while the recorder is cut off: a 410.
            wire.is_down = True
            wire.cut()
            writer.goes_on()
            compact(cluster)
            wire.is_down = False
            follows(writer)
            assert [gap["reason"] for gap in missed()] == ["the server no longer had the history"]

            # The disk fills up, and is then cleared. Only a watched event, and not the difference
            # after a gap, says at which version the tape ends.
            follows(writer)
            size = Path("t.tape").stat().st_size
            resource.prlimit(recorder.process.pid, resource.RLIMIT_FSIZE, (size, size))
            recorder.ends(3)
            assert re.search(r"cannot write t.tape.* The tape is whole up to", recorder.stderr)
            kubetape("tape", "verify", "t.tape")
            last = exported("t.tape")[-1]["object"]["metadata"]["resourceVersion"]
            then = cluster.get(f"{MAPS}?resourceVersion={last}&resourceVersionMatch=Exact")
            assert state() == by_name(then["items"])
            writer.goes_on()
            compact(cluster)
            recorder = record(start, through_wire, *ONLY_MAPS, "--append")
            follows(writer)
            assert missed()[-1]["reason"] == "the recorder was not running"

        truth = by_name(cluster.get(MAPS)["items"])
        wait_for("the cluster's state", lambda: state() == truth)
        recorder.stop()
    assert state() == truth
    lost, gaps = losses(writer), missed()
    assert lost
    assert [write for write in lost if not is_marked(write, gaps)] == []
    assert [problem for problem in info()["problems"] if "over after" not in problem] == []
