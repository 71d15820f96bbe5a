"""Each limit of docs/reference/limits.md, met and passed, under a cap on memory and CPU time."""

import contextlib
import json
import os
import resource
import socket
import struct
from pathlib import Path
from urllib.parse import urlsplit

import h2.connection
import h2.events
import lmdb
import pytest
import zstandard

from harness import MAPS, PROTOBUF, Running, configmap, kubetape, make_tape, node, version_of
from lib.client import wait_for
from lib.workload import process_memory
from tapefile import notes

KIB, MIB = 1 << 10, 1 << 20
MOST_MEMORY, MOST_SECONDS, DESCRIPTORS, HISTORY = 256 * MIB, 20, 64, 20
METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
pytestmark = pytest.mark.xdist_group("limits")


def capped():
    """ASan reserves too much address space for an rlimit, so it holds the cap on memory itself."""

    def set_limits():
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))

    options = f":quarantine_size_mb=4:hard_rss_limit_mb={MOST_MEMORY // MIB}"
    environment = os.environ | {"ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + options}
    return {"preexec_fn": set_limits, "env": environment}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits") / "run"
    arguments = ("--kubeconfig-out", folder / "kubeconfig", "--history", HISTORY)
    running = Running(folder, "serve", *arguments, **capped())
    yield running
    running.stop()


@pytest.fixture
def fake(server):
    """After each test the server must still answer, and never have passed the cap."""
    client = server.client()
    yield client
    client.connection.close()
    assert client.send("GET", "/healthz").code == 200
    client.connection.close()
    assert peak_memory(server) < MOST_MEMORY


def peak_memory(running):
    return process_memory(running.process.pid, "VmHWM")


def dial(client, protocol=None):
    address = urlsplit(client.url)
    plain = socket.create_connection((address.hostname, address.port), timeout=60)
    if not protocol:
        return plain
    client.context.set_alpn_protocols([protocol])
    connection = client.context.wrap_socket(plain, server_hostname=address.hostname)
    client.context.set_alpn_protocols(["http/1.1"])
    return connection


def refusal(answer):
    return answer.code, answer.json["message"]


def nested(depth):
    return b"[" * depth + b"]" * depth


def test_a_body(fake):
    body = json.dumps(configmap("padded")).encode().ljust(3 * MIB)
    assert fake.send("POST", MAPS, body).code == 201
    too_large = (413, "Request entity too large: limit is 3145728")
    assert refusal(fake.send("POST", MAPS, body + b" ")) == too_large


def test_a_body_larger_than_the_memory_is_not_kept(fake):
    pieces = MOST_MEMORY // MIB + 1
    headers = fake.headers | {"Content-Length": str(pieces * MIB)}
    fake.connection.request("POST", MAPS, (bytes(MIB) for _ in range(pieces)), headers)
    assert fake.connection.getresponse().status == 413


@pytest.mark.parametrize("kind", ["application/json", "application/yaml"])
def test_nesting(fake, kind):
    def send(depth):
        body = json.dumps(configmap("deep")).encode()[:-1] + b', "x": ' + nested(depth - 1) + b"}"
        return fake.send("POST", f"{MAPS}?dryRun=All", body, {"Content-Type": kind})

    assert send(256).code == 201
    for depth in (257, MIB):
        code, message = refusal(send(depth))
        assert code == 400
        assert "more than 256 levels" in message


def test_yaml_aliases(fake):
    def send(levels):
        lines = "".join(f"\nx{n}: &a [*a, *a, *a, *a]" for n in range(levels))
        body = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: aliased}\nx: &a [x]" + lines
        headers = {"Content-Type": "application/yaml"}
        return fake.send("POST", f"{MAPS}?dryRun=All", body.encode(), headers)

    assert send(6).code == 201
    code, message = refusal(send(40))
    assert code == 400
    assert "aliases expand to more than 64 MB" in message


def test_a_json_patch(fake):
    fake.call("POST", MAPS, configmap("patched"))

    def send(operations):
        headers = {"Content-Type": "application/json-patch+json"}
        return fake.send("PATCH", f"{MAPS}/patched", operations, headers)

    check = {"op": "test", "path": "/kind", "value": "ConfigMap"}
    assert send([check] * 10_000).code == 200
    code, message = refusal(send([check] * 10_001))
    assert code == 413
    assert "10000" in message
    doubling = [{"op": "copy", "from": "/x", "path": "/x/-"}] * 60
    code, message = refusal(send([{"op": "add", "path": "/x", "value": ["x" * KIB]}, *doubling]))
    assert code // 100 == 4
    assert "(copy " in message


def test_the_head_of_http1(fake):
    def send(size):
        with dial(fake, "http/1.1") as connection:
            head = f"GET /healthz HTTP/1.1\r\nAuthorization: Bearer {fake.token}\r\nx: "
            connection.sendall(head.encode().ljust(size - 4, b"x") + b"\r\n\r\n")
            return connection.recv(KIB)

    assert send(80 * KIB).startswith(b"HTTP/1.1 200")
    assert send(80 * KIB + 1).startswith(b"HTTP/1.1 431")


def test_the_head_and_the_streams_of_http2(fake):
    session = h2.connection.H2Connection()
    session.initiate_connection()
    head = [(":method", "GET"), (":path", "/healthz"), (":scheme", "https"), (":authority", "x")]
    head.append(("authorization", f"Bearer {fake.token}"))

    def send(more):
        session.send_headers(session.get_next_available_stream_id(), head + more, end_stream=True)
        while True:
            connection.sendall(session.data_to_send())
            received = connection.recv(64 * KIB)
            assert received
            for event in session.receive_data(received):
                assert not isinstance(event, h2.events.StreamReset)
                if isinstance(event, h2.events.ResponseReceived):
                    return int(dict(event.headers)[b":status"])

    # Compression sends a repeated header as one byte.
    large, small = ("x", "x" * 2000), ("x", "x")
    with dial(fake, "h2") as connection:
        assert [send([large] * count) for count in (39, 41, 200, 0)] == [200, 431, 431, 200]
        assert [send([small] * count) for count in (2000, 2500)] == [200, 431]
    assert session.remote_settings.max_concurrent_streams == 10_000


def test_a_watcher_that_does_not_read_gets_410_and_delays_nobody(fake):
    fake.call("POST", MAPS, configmap("busy"))
    path = f"{MAPS}?resourceVersion={version_of(fake, MAPS)}"
    with fake.watch(path) as stalled, fake.watch(path) as reading:
        versions = []
        for number in range(150):  # more than the kernel's buffers and the history hold
            change = {"data": {"a": str(number).ljust(100 * KIB)}}
            versions.append(fake.call("PATCH", f"{MAPS}/busy", change)["metadata"])
            assert next(reading)["object"]["metadata"] == versions[-1]
        *events, last = stalled
    assert [event["object"]["metadata"] for event in events] == versions[: len(events)]
    assert (last["type"], last["object"]["code"]) == ("ERROR", 410)


def test_the_history_of_large_objects_is_bounded_in_bytes(tmp_path):
    """300 versions would be more than the cap."""
    folder = tmp_path / "run"
    running = Running(folder, "serve", "--kubeconfig-out", folder / "kubeconfig", **capped())
    client = running.client()
    first = client.call("POST", MAPS, configmap("large") | {"data": {"a": "x" * 900 * KIB}})
    for number in range(300):
        change = {"metadata": {"labels": {"n": str(number)}}}
        answer = client.send("PATCH", f"{MAPS}/large", change, {"Accept": METADATA})
    newest = int(answer.json["metadata"]["resourceVersion"])
    with client.watch(f"{MAPS}?resourceVersion={first['metadata']['resourceVersion']}") as old:
        assert next(old)["object"]["code"] == 410
    with client.watch(f"{MAPS}?resourceVersion={newest - 50}") as recent:
        assert next(recent)["type"] == "MODIFIED"
    running.stop()


LARGE = "/api/v1/namespaces/kube-public/configmaps"
STREAMED = "watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan"
TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1"
FILLING = b"x" * 900 * KIB


def create_large(client):
    for number in range(20):
        thing = configmap(f"c{number}", namespace="kube-public")
        client.call("POST", LARGE, thing | {"data": {"a": FILLING.decode()}})


def open_unread(stack, client, path, accept):
    """Twenty answers of 18 MB would be more than the cap."""
    unread = []
    for _ in range(20):
        connection = stack.enter_context(contextlib.closing(client.connect()))
        connection.request("GET", path, None, client.headers | {"Accept": accept})
        unread.append(connection.getresponse())
    return unread


@pytest.mark.parametrize("accept", ["application/json", PROTOBUF])
def test_lists_that_are_not_read_are_not_held_whole(fake, accept):
    create_large(fake)
    whole = fake.send("GET", LARGE, None, {"Accept": accept}).body
    assert whole.count(FILLING) == 20
    with contextlib.ExitStack() as stack:
        unread = open_unread(stack, fake, LARGE, accept)
        fake.call("DELETE", LARGE)
        assert unread[0].read() == whole


def test_tables_that_are_not_read_are_not_held_whole(fake):
    create_large(fake)
    with contextlib.ExitStack() as stack:
        unread = open_unread(stack, fake, f"{LARGE}?includeObject=Object", TABLE)
        fake.call("DELETE", LARGE)
        rows = json.load(unread[0])["rows"]
    assert [row["cells"][0] for row in rows] == sorted(f"c{number}" for number in range(20))
    assert all(row["object"]["data"]["a"].encode() == FILLING for row in rows)


@pytest.mark.parametrize(
    ("query", "accept", "is_mirrored"),
    [
        ("", "application/json", False),
        ("", "application/json", True),
        ("", PROTOBUF, True),
        ("includeObject=Object", TABLE, True),
        (STREAMED, "application/json", False),
    ],
)
def test_the_proxy_holds_no_unread_list_whole(start, serve, query, accept, is_mirrored):
    cluster = serve()
    create_large(cluster)
    saving = ("--save", "run.tape", "--drop-configmap-data") if is_mirrored else ()
    running = start("proxy", "--kubeconfig", cluster.kubeconfig, *saving, **capped())
    client = running.client()
    with contextlib.ExitStack() as stack:
        first, *_, last = open_unread(stack, client, f"{LARGE}?{query}", accept)
        # The cluster has had the time to send all the others, if the proxy lets it.
        for answer in (last, first):
            lines = (answer.readline() for _ in range(20)) if "watch" in query else [answer.read()]
            assert sum(line.count(FILLING) for line in lines) == 20
        assert peak_memory(running) < MOST_MEMORY
    running.stop()
    if is_mirrored:
        told = [note["members"] for note in notes("run.tape") if note["note"] == "listed"]
        assert [len(set(members) - {0}) for members in told] == [20, 20]


def open_descriptors(server):
    return len(list(Path(f"/proc/{server.process.pid}/fd").iterdir()))


def test_clients_that_stall_or_vanish_cost_the_others_nothing(server, fake):
    version_of(fake, MAPS)
    before = open_descriptors(server)
    authorization = f"Authorization: Bearer {fake.token}\r\n"
    stalled = [dial(fake)]
    for protocol, start in [
        (None, "\x16\x03\x01"),
        ("h2", "PRI * HTTP"),
        ("http/1.1", "GET /heal"),
        ("http/1.1", f"POST {MAPS} HTTP/1.1\r\n{authorization}Content-Length: 99\r\n\r\n{{"),
        ("http/1.1", f"GET {MAPS}?watch=1 HTTP/1.1\r\n{authorization}\r\n"),
    ]:
        stalled.append(dial(fake, protocol))
        stalled[-1].sendall(start.encode())
    fake.call("POST", MAPS, configmap("while-stalled"))
    for connection in stalled:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.close()
    fake.call("POST", MAPS, configmap("once-vanished"))
    wait_for("their descriptors to be closed", lambda: open_descriptors(server) <= before)


def test_a_request_that_stalls_is_ended_and_a_quiet_watch_is_not(fake):
    with contextlib.ExitStack() as stack:
        watch = stack.enter_context(fake.watch(f"{MAPS}?fieldSelector=metadata.name%3Dlater"))
        stalled = [stack.enter_context(dial(fake))]
        for start in ["", "GET /heal", f"POST {MAPS} HTTP/1.1\r\nContent-Length: 99\r\n\r\n{{"]:
            stalled.append(stack.enter_context(dial(fake, "http/1.1")))
            stalled[-1].sendall(start.encode())
        wire, session = stack.enter_context(dial(fake, "h2")), h2.connection.H2Connection()
        session.initiate_connection()
        head = [(":method", "POST"), (":scheme", "https"), (":authority", "a"), (":path", MAPS)]
        session.send_headers(1, head)
        wire.sendall(session.data_to_send())
        for connection in [*stalled, wire]:
            connection.settimeout(120)
        assert [connection.recv(KIB) for connection in stalled] == [b""] * len(stalled)
        events = []
        while not any(isinstance(event, h2.events.StreamReset) for event in events):
            received = wire.recv(KIB)
            assert received
            events = session.receive_data(received)
        fake.call("POST", MAPS, configmap("later"))
        assert next(watch)["type"] == "ADDED"


def test_running_out_of_descriptors(server, fake):
    version_of(fake, MAPS)
    with contextlib.ExitStack() as crowd:
        for _ in range(2 * DESCRIPTORS):
            crowd.enter_context(dial(fake))
        wait_for("all descriptors to be used", lambda: open_descriptors(server) == DESCRIPTORS)
        fake.call("POST", MAPS, configmap("in-a-crowd"))
        waiting = dial(fake)
    with fake.context.wrap_socket(waiting, server_hostname=urlsplit(fake.url).hostname) as late:
        late.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert late.recv(KIB).startswith(b"HTTP/1.1 401")


def test_a_tape_s_block(tmp_path):
    tape = make_tape(tmp_path / "t.tape", [node("a")])
    frame = zstandard.ZstdCompressor(write_checksum=True).compress(bytes(64 * MIB + 1))
    with lmdb.open(str(tape), subdir=False, lock=False) as file, file.begin(write=True) as state:
        state.put(b"b" + bytes(8), frame)
    run = kubetape("tape", "verify", tape, code=2, **capped())
    assert "it would expand to more than 64 MiB" in run.stderr


def test_a_tape_s_record():
    line = json.dumps({**configmap("c"), "data": {"a": "x" * 32 * MIB}})
    words = ("tape", "import", "-", "-o", "t.tape", "--keep-values=data")
    run = kubetape(*words, input=line, code=2, **capped())
    assert "a record may have 32 MiB" in run.stderr
    assert not Path("t.tape").exists()
