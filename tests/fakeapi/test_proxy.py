"""What passes through the proxy, and what must not. test_live_*.py have its faults and checks."""

import base64
import contextlib
import gzip
import http.client
import http.server
import json
import random
import ssl
import threading
import time
import zlib
from collections.abc import Callable
from pathlib import Path

import pytest

from harness import (
    DEFINITIONS,
    NODES,
    PROTOBUF,
    Running,
    definition,
    exported,
    kubetape,
    manifest,
    names,
    node,
    pod,
    take,
)
from lib.client import Client, wait_for
from lib.cluster import make_certificate
from live import CONTROL, Live, start_proxy, unique
from relay import Relay
from tapefile import notes, records

pytestmark = pytest.mark.xdist_group("oracle")


@pytest.fixture
def proxied(start, oracle):
    return lambda *arguments: Live(start_proxy(start, oracle, *arguments), oracle)


def kubeconfig_for(client, path, url, **user):
    config = json.loads(client.kubeconfig.read_text())
    config["clusters"][0]["cluster"]["server"] = url
    config["users"][0]["user"].update(user)
    Path(path).write_text(json.dumps(config))
    return path


@pytest.mark.parametrize("accept", ["application/json", PROTOBUF])
def test_bytes_pass_as_they_are(proxied, oracle, accept):
    live = proxied("--save", "run.tape")
    start = live.from_now(live.maps)
    for name in "ab":
        oracle.call("POST", live.maps, live.configmap(name) | {"data": {"k": "v" * 100_000}})
    version = oracle.get(live.maps)["metadata"]["resourceVersion"]
    headers = {"Accept": accept, "Accept-Encoding": "gzip"}
    exact = f"{live.maps}?resourceVersion={version}&resourceVersionMatch=Exact"
    theirs, ours = (client.send("GET", exact, None, headers) for client in (oracle, live.client))
    assert ours.headers["Content-Encoding"] == "gzip"
    assert gzip.decompress(ours.body) == gzip.decompress(theirs.body)
    assert {name.lower() for name in ours.headers} ^ {name.lower() for name in theirs.headers} <= {
        "content-length",
        "transfer-encoding",
    }
    with (
        oracle.watch(f"{start}&timeoutSeconds=1", headers) as direct,
        live.client.watch(f"{start}&timeoutSeconds=1", headers) as through,
    ):
        assert through.response.read() == (events := direct.response.read())
    assert len(events) > 200_000
    live.running.stop()
    told = [(note["note"], note.get("objects")) for note in notes("run.tape")]
    assert (told.count(("listed", 2)), told.count(("delivery", None))) == (1, 2)


def test_a_fault_can_name_a_custom_resource_that_no_client_has_asked_for(proxied, oracle):
    live = proxied()
    plural = unique("things").replace("-", "")
    path = f"/apis/example.com/v1/namespaces/default/{plural}"
    oracle.call(
        "POST", DEFINITIONS, definition(plural, plural.title(), subresources={"status": {}})
    )
    wait_for(
        "discovery", lambda: plural in oracle.send("GET", "/apis/example.com/v1").body.decode()
    )
    wait_for(
        "its group",
        lambda: "example.com" in names({"metadata": g} for g in oracle.get("/apis")["groups"]),
    )
    live.add(f"status code=503 resource={plural}/status")
    assert [live.client.send("GET", f"{path}/a{rest}").code for rest in ("", "/status")] == [
        404,
        503,
    ]
    assert (
        f'did you mean "{plural}"?'
        in live.run("fault", "add", "hold", f"resource={plural[1:]}", code=2).stderr
    )
    oracle.call("DELETE", f"{DEFINITIONS}/{plural}.example.com")


def test_a_dead_cluster_gives_502_until_it_returns(start, oracle):
    with Relay(oracle.url) as wire:
        config = kubeconfig_for(oracle, "wired", wire.url)
        live = Live(start("proxy", "--kubeconfig", config, "--save", "run.tape"), oracle)
        resumption = live.from_now(live.maps)
        with live.client.watch(resumption) as watch:
            wire.is_down = True
            wire.cut()
            with pytest.raises((OSError, http.client.HTTPException)):
                watch.response.read()
        answer = live.client.send("GET", live.maps)
        assert (answer.code, answer.json["kind"]) == (502, "Status")
        live.create("a")
        wire.is_down = False
        with live.client.watch(resumption) as watch:
            assert take(watch, 1) == [("ADDED", "a")]
        live.running.says("following the cluster again")
        assert (
            "kubetape_upstream_failures_total 1\n"
            in live.other.send("GET", f"{CONTROL}/metrics").body.decode()
        )
        live.running.stop()
        wire.is_down = True
        assert "cannot use the cluster" in kubetape("proxy", "--kubeconfig", config, code=3).stderr
    saved = [event["object"]["metadata"] for event in exported("run.tape")]
    assert [m["name"] for m in saved if m.get("namespace") == live.namespace] == ["a"]


def test_credentials_and_secrets_stay_behind(proxied, oracle):
    live = proxied(
        "-v", "--save", "run.tape", "--", "sh", "-c", 'env; cat "$KUBECONFIG"; exec sleep 600'
    )
    secret = manifest("Secret", "s", stringData={"key": "a-planted-value"})
    live.client.call("POST", live.path("secrets"), secret)
    live.client.send("POST", f"{live.pods}/p/exec?command=another-planted-value")
    assert live.client.send("GET", live.maps, None, oracle.headers).code == 401
    wait_for("the subject", lambda: "token:" in live.running.stdout)
    told = live.run("requests", "--json").stdout + live.client.kubeconfig.read_text()
    live.running.stop(code=130)
    saved = json.dumps(records("run.tape"))
    assert '"data": {"key": ""}' in saved
    assert "/p/exec" in saved
    assert "another-planted-value" not in saved
    for hidden in (oracle.token, "a-planted-value", base64.b64encode(b"a-planted-value").decode()):
        assert hidden not in told + saved + live.running.stdout + live.running.stderr


@pytest.mark.parametrize("is_proxy", [False, True])
def test_what_is_meant_for_a_container_is_neither_saved_nor_logged(
    start: Callable[..., Running], fake: Client, is_proxy: bool
) -> None:
    words = ("-v", "--save", "run.tape", "--fault", "status code=503")
    running = start_proxy(start, fake, *words) if is_proxy else start("serve", *words)
    here = "/api/v1/namespaces/default"
    cut = [
        (f"{here}/pods/p/proxy", "/planted?planted", "/..."),
        (f"{here}/pods/p/proxy", "/?planted", ""),
        (f"{here}/pods/p/pro%78y", "%2Fplanted", "/..."),
        (f"/{here}/services/https:s:443//proxy", "/planted", "/..."),
        (f"{here}/pods/proxy/proxy", "/api/v1/planted", "/..."),
        ("/api/v1/nodes/n/proxy", "/planted", "/..."),
        ("/api/v1/proxy/nodes/n", "/planted", "/..."),
        ("/api/v1/proxy/namespaces/default/services/s", "?planted", ""),
        ("/apis/example.com/v1/clusters/c/proxy", "/planted", "/..."),
        ("/apis/example.com/v1/namespaces/default/machines/m/console", "?planted", ""),
        (f"{here}/pods/p/exec", "?command=planted", ""),
        (f"{here}/pods/p/attach", "?planted", ""),
    ]
    whole = [
        "/api/v1/namespaces/proxy/pods?labelSelector=a",
        f"{here}/pods/proxy/log?follow=true",
        "/api/v1/namespaces/proxy/status?pretty=true",
        "/apis?timeout=32s",
    ]
    client = running.client()
    for path in [*(kept + rest for kept, rest, _ in cut), *whole]:
        client.send("GET", path)
    told = kubetape("requests", "--json", "--kubeconfig", client.kubeconfig).stdout
    running.stop()
    saved = [note["path"] for note in notes("run.tape") if note["note"] == "request"]
    assert saved == [*(kept + mark for kept, _, mark in cut), *whole]
    assert "planted" not in json.dumps(records("run.tape")) + told + running.stderr


def test_more_can_be_left_out_of_a_saved_run(start, fake):
    words = ["--save", "run.tape", "--drop-configmap-data", "--redact", "metadata.labels.team"]
    live = Live(start_proxy(start, fake, *words), fake)
    labelled = live.configmap("a", labels={"team": "planted", "app": "kept"})
    live.client.call("POST", live.maps, labelled | {"data": {"key": "planted"}})
    live.running.stop()
    saved = json.dumps(records("run.tape"))
    assert ("kept" in saved, "planted" in saved) == (True, False)
    assert "metadata.labels.team" in kubetape("tape", "info", "run.tape").stdout


def test_a_client_cannot_widen_an_impersonation(start, oracle):
    config = kubeconfig_for(oracle, "narrow", oracle.url, **{"as": "nobody"})
    client = start("proxy", "--kubeconfig", config).client()
    review = manifest("SelfSubjectReview", "", "authentication.k8s.io/v1")
    path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
    assert client.call("POST", path, review)["status"]["userInfo"]["username"] == "nobody"
    assert client.send("POST", path, review, {"Impersonate-User": "admin"}).code == 403


def test_read_only_refuses_whatever_could_write(proxied, oracle):
    live = proxied("--read-only")
    live.create("a")
    for method, path, headers in [
        ("POST", live.maps, {}),
        ("PUT", f"{live.maps}/a", {}),
        ("PATCH", f"{live.maps}/a", {}),
        ("DELETE", f"{live.maps}/a", {}),
        ("DELETE", live.maps, {}),
        ("POST", "/apis/unknown.example.com/v1/things", {}),
        ("GET", f"{live.pods}/p/exec", {"Connection": "Upgrade", "Upgrade": "websocket"}),
        ("GET", f"{live.pods}/p/proxy/drop", {}),
        ("GET", f"{live.pods}/p/pro%78y/drop", {}),
    ]:
        answer = Client(live.client.kubeconfig).send(method, path, live.configmap("b"), headers)
        assert (answer.code, "--read-only" in answer.json["message"]) == (403, True), path
    assert names(live.client.get(live.maps)["items"]) == ["a"]
    detour = f"/apis/authorization.k8s.io/v1/subjectaccessreviews//../../../..{live.maps}"
    assert "no path with" in live.client.send("POST", detour, live.configmap("b")).json["message"]
    review = manifest("SelfSubjectAccessReview", "", "authorization.k8s.io/v1")
    review["spec"] = {"resourceAttributes": {"verb": "get"}}
    live.client.call("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review)
    assert "real cluster's" in live.run("reset", code=2).stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--listen 0.0.0.0:0", "loopback only"),
        ("--kubeconfig k --kubeconfig-out ./k", "is left alone"),
        ("--redact data", "need --save"),
        ("--read-only --save t --redact a[", "--redact a["),
        ("--poke", "needs --as scheduler"),
        ("--as scheduler --checks fitting-pod-binds", "allow that with --poke"),
        ("--api-version 1.18", "unknown option"),
    ],
)
def test_bad_usage_is_explained(words, complaint):
    Path("k").write_text("precious")
    assert complaint in kubetape("proxy", *words.split(), code=2).stderr
    assert Path("k").read_text() == "precious"


def test_writes_never_go_to_whichever_context_is_current(start, fake, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(fake.kubeconfig))
    refusal = kubetape("proxy", "--", "touch", "started", code=2).stderr
    assert "name it with --context NAME or --kubeconfig FILE" in refusal
    assert not Path("started").exists()
    assert start("proxy", "--read-only").client().get(NODES)["items"] == []


@contextlib.contextmanager
def serving(handler, tls=None):
    handler.protocol_version = "HTTP/1.1"
    handler.log_message = lambda *_: None
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


LOG = random.Random(1).randbytes(1 << 20) * 24


class Kubelet(http.server.BaseHTTPRequestHandler):
    """It has a long log, and echoes whatever follows an upgrade."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", len(LOG))
        self.end_headers()
        self.wfile.write(LOG)

    def do_POST(self):
        self.wfile.write(
            b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n"
            b"Upgrade: SPDY/3.1\r\n\r\nhello"
        )
        while (data := self.rfile.read1()) and not data.endswith(b"goodbye"):
            self.wfile.write(data)
        self.close_connection = True


def test_exec_port_forward_and_logs_pass_untouched(proxied, oracle, tmp_path):
    make_certificate(tmp_path / "kubelet", "/CN=kubelet")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("kubelet.crt", "kubelet.key")
    live, name = proxied(), unique("kubelet")
    with serving(Kubelet, tls) as port:
        machine = node(name)
        machine["status"]["addresses"] = [{"type": "InternalIP", "address": "127.0.0.1"}]
        machine["status"]["daemonEndpoints"] = {"kubeletEndpoint": {"Port": port}}
        oracle.call("POST", NODES, machine)
        oracle.call("POST", live.pods, pod("p", on=name, metadata={"namespace": live.namespace}))
        assert live.client.send("GET", f"{live.pods}/p/log").body == LOG
        for action in ("exec?command=cat&stdin=true&stdout=true", "portforward"):
            connection = live.client.connect()
            headers = live.client.headers | {"Connection": "Upgrade", "Upgrade": "SPDY/3.1"}
            connection.request("POST", f"{live.pods}/p/{action}", None, headers)
            with contextlib.closing(connection), connection.sock.makefile("rb") as reader:
                head = b"".join(iter(reader.readline, b"\r\n")).lower()
                assert head.startswith(b"http/1.1 101")
                assert b"upgrade: spdy/3.1" in head
                assert reader.read(5) == b"hello"
                for size in (1, 100, 100_000):
                    connection.sock.sendall(LOG[:size])
                    assert reader.read(size) == LOG[:size]
                connection.sock.sendall(b"goodbye")
                assert reader.read() == b""


def event(name):
    return (
        json.dumps({"type": "ADDED", "object": manifest("ConfigMap", name)}, indent=1).encode()
        + b"\n"
    )


class OddServer(http.server.BaseHTTPRequestHandler):
    """Its watches are packed, indented, and sent in small pieces. That of Secrets is damaged."""

    def do_GET(self):
        is_watch = "watch=true" in self.path
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Connection", "close")
        self.send_header("Set-Cookie", "session=of-a-gateway")
        if is_watch:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        packer = zlib.compressobj(wbits=31)
        body = packer.compress(b"".join(map(event, "abc"))) + packer.flush(zlib.Z_SYNC_FLUSH)
        body += b"\xff" * 9 if "secrets" in self.path else packer.flush()
        for at in range(0, len(body) if is_watch else 0, 7):
            self.wfile.write(body[at : at + 7])
            time.sleep(0.002)
        self.wfile.write(b"" if is_watch else b'{"gitVersion": "v1.99.0"}')


def test_a_packed_watch_is_cut_into_events(start):
    with serving(OddServer) as port:
        clusters = [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{port}"}}]
        contexts = [{"name": "c", "context": {"cluster": "c"}}]
        Path("odd").write_text(json.dumps({"clusters": clusters, "contexts": contexts}))
        words = ["--kubeconfig", "odd", "--context", "c", "--fault", "drop name=b"]
        client = start("proxy", *words).client()
        with client.watch("/api/v1/configmaps") as watch:
            assert watch.response.read() == event("a") + event("c")
            assert "Set-Cookie" not in watch.response.headers
        with (
            pytest.raises((OSError, http.client.HTTPException)),
            client.watch("/api/v1/secrets") as watch,
        ):
            watch.response.read()


@pytest.mark.parametrize("accept", ["application/json", PROTOBUF])
def test_a_large_packed_list_passes_in_pieces_and_is_told_of(proxied, oracle, accept):
    live = proxied("--save", "run.tape")
    for number in range(30):
        noise = random.Random(number).randbytes(100_000).hex()
        oracle.call("POST", live.maps, live.configmap(f"c{number}") | {"data": {"k": noise}})
    exact = f"{live.from_now(live.maps)}&resourceVersionMatch=Exact"
    headers = {"Accept": accept, "Accept-Encoding": "gzip"}
    theirs, ours = (client.send("GET", exact, None, headers) for client in (oracle, live.client))
    assert len(ours.body) > 3_000_000
    assert gzip.decompress(ours.body) == gzip.decompress(theirs.body)
    live.running.stop()
    [members] = [note["members"] for note in notes("run.tape") if note["note"] == "listed"]
    assert len(set(members) - {0}) == 30
    oracle.call("DELETE", live.maps)
