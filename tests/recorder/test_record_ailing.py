"""The recorder and the proxy get past what client-go gets past, against a scripted apiserver."""

import contextlib
import http.server
import json
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import pytest

from harness import Running, brief, configmap, exported, kubetape
from lib.client import wait_for
from recording import info, reasons

Start = Callable[..., Running]
MAPS = "/api/v1/configmaps"
SLOW = "slow.example.com/v1"


class Apiserver(http.server.ThreadingHTTPServer):
    """Serves ConfigMaps over HTTP/1.1. Only a watch with a short timeout is sent its events."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.maps: list[dict[str, Any]] = []
        self.refusals: dict[str, list[int]] = {}  # by path; 0 hangs up
        self.groups: list[str] = []  # which answer only once `has_recovered`
        self.expires_tokens = False
        self.has_recovered, self.is_watched, self.has_ended = (threading.Event() for _ in range(3))

    def create(self, name: str) -> None:
        self.maps.append(configmap(name, uid=name, resourceVersion=str(len(self.maps) + 2)))


class Handler(http.server.BaseHTTPRequestHandler):
    server: Apiserver

    def log_message(self, *_: object) -> None:
        pass

    def answer(self, code: int, *documents: object) -> None:
        self.send_response(code)
        if code in (429, 503):
            self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(b"".join(json.dumps(each).encode() + b"\n" for each in documents))

    def do_GET(self) -> None:
        path, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
        if refusals := self.server.refusals.get(path):
            if code := refusals.pop():
                self.answer(code, {"message": "not now"})
        elif path == MAPS and "watch" in query:
            self.watch(int(query["resourceVersion"]), int(query["timeoutSeconds"]))
        elif path == MAPS:
            self.list(query)
        else:
            with contextlib.suppress(OSError):
                self.discover(path)

    def discover(self, path: str) -> None:
        entry = {
            "name": "configmaps",
            "kind": "ConfigMap",
            "namespaced": True,
            "verbs": ["list", "watch"],
        }
        groups = [{"versions": [{"groupVersion": name}]} for name in self.server.groups]
        documents = {"/apis": {"groups": groups}, "/api/v1": {"resources": [entry]}}
        if path.startswith("/apis/"):
            self.server.has_recovered.wait()
        self.answer(200, documents.get(path, {"gitVersion": "v1.34.3"}))

    def list(self, query: dict[str, str]) -> None:
        maps = self.server.maps
        if "continue" in query and self.server.expires_tokens:
            self.answer(410, {"reason": "Expired"})
            return
        first = int(query.get("continue", 0))
        end = first + int(query.get("limit", len(maps)))
        metadata = {"resourceVersion": str(len(maps) + 1), "continue": str(end) * (end < len(maps))}
        self.answer(200, {"metadata": metadata, "items": maps[first:end]})

    def watch(self, version: int, seconds: int) -> None:
        missed = self.server.maps[version - 1 :] if seconds < 10 else []
        self.answer(200, *({"type": "ADDED", "object": each} for each in missed))
        self.server.is_watched.set()
        self.server.has_ended.wait(seconds)


@pytest.fixture
def server() -> Iterator[Apiserver]:
    """The kubeconfig `k` leads to it."""
    with Apiserver() as apiserver:
        cluster = {"server": f"http://127.0.0.1:{apiserver.server_port}"}
        contexts = [{"name": "c", "context": {"cluster": "c"}}]
        config = {"clusters": [{"name": "c", "cluster": cluster}], "contexts": contexts}
        Path("k").write_text(json.dumps(config | {"current-context": "c"}))
        threading.Thread(target=apiserver.serve_forever, args=[0.02], daemon=True).start()
        yield apiserver
        apiserver.has_recovered.set()
        apiserver.has_ended.set()
        apiserver.shutdown()


@pytest.fixture(params=["record", "proxy"])
def follow(request: pytest.FixtureRequest, start: Start) -> Callable[[], Running]:
    def record() -> Running:
        running = start("record", "--kubeconfig", "k", "-o", "t.tape")
        running.says("kubetape: recording")
        return running

    def proxy() -> Running:
        running = start("proxy", "--kubeconfig", "k", "--save", "t.tape")
        running.client().get(f"{MAPS}?limit=1")
        return running

    return record if request.param == "record" else proxy


def test_it_asks_again_when_it_is_told_to(server: Apiserver, follow: Callable[[], Running]) -> None:
    server.create("a")
    server.refusals = {
        "/version": [503, 429, 0],
        "/api": [503],
        "/apis": [503] * 5,
        "/api/v1": [429],
        MAPS: [503, 429],
    }
    follow().stop()
    assert list(map(brief, exported("t.tape"))) == [("ADDED", "a")]
    assert (reasons(), info()["problems"]) == ([], [])


@pytest.mark.parametrize(("refusals", "left"), [([503] * 12, 1), ([500] * 2, 1)])
def test_but_not_for_ever_nor_unasked(server: Apiserver, refusals: list[int], left: int) -> None:
    server.refusals = {"/version": list(refusals)}
    run = kubetape("record", "--kubeconfig", "k", "-o", "t.tape", code=3)
    assert ("not now" in run.stderr, len(server.refusals["/version"])) == (True, left)


def test_a_list_whose_pages_expire_is_made_in_one_piece(
    server: Apiserver, follow: Callable[[], Running]
) -> None:
    server.expires_tokens = True
    for number in range(501):
        server.create(f"c{number}")
    follow().stop()
    assert (len(exported("t.tape")), reasons(), info()["problems"]) == (501, [], [])


def test_a_watch_that_is_stuck_is_not_taken_for_an_idle_one(
    server: Apiserver, follow: Callable[[], Running]
) -> None:
    running = follow()
    wait_for("the watch", server.is_watched.is_set)
    server.create("a")
    running.stop()
    assert (list(map(brief, exported("t.tape"))), reasons()) == ([("ADDED", "a")], [])


def test_a_silent_group_holds_nothing_else_up(server: Apiserver, start: Start) -> None:
    server.groups = [SLOW]
    recorder = start("record", "--kubeconfig", "k", "-o", "t.tape")
    proxy = start("proxy", "--kubeconfig", "k", "--as", "gc", "--subject", "nobody")
    # Well before a request would be given up on.
    wait_for("both", lambda: "recording" in recorder.stderr and "serving" in proxy.stderr, 60)
    assert f"cannot follow {SLOW}" in recorder.stderr
    server.has_recovered.set()
    recorder.says(f"the problem with {SLOW} is over")
