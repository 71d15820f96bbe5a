"""Watches over a WebSocket, which is how the fabric8 client for Java makes all of its own."""

from differential.transcript import TABLE, Transcript, case, cases, steady
from harness import PROTOBUF, configmap, version_of
from lib.client import Json
from socket_watch import CLOSE, PING, PONG, TEXT, SocketWatch, frame


def from_now(ask: Transcript, query: str = "", headers: Json | None = None) -> SocketWatch:
    maps = ask.path("configmaps")
    path = f"{maps}?resourceVersion={version_of(ask.client, maps)}{query}"
    watch = SocketWatch(ask.client, path, headers)
    ask.lines.append(watch.code)
    return watch


@case
def websocket_events(ask: Transcript) -> None:
    with from_now(ask, headers={"Sec-WebSocket-Protocol": "any"}) as watch:
        ask.lines.append(sorted((name.lower(), value) for name, value in watch.headers.items()))
        ask.create(configmap("a"))
        ask.patch(configmap("a"), {"data": {"long": "x" * 70_000}})
        ask("DELETE", ask.address(configmap("a")))
        ask.lines += [steady(next(watch)) for _ in range(3)]


@case
def websocket_starts_with_what_exists(ask: Transcript) -> None:
    ask.create(configmap("a"))
    with SocketWatch(ask.client, ask.path("configmaps"), TABLE) as watch:
        event = next(watch)
        ask.lines.append((event["type"], event["object"]["rows"][0]["cells"][0]))


@case
def websocket_in_protobuf(ask: Transcript) -> None:
    with from_now(ask, headers={"Accept": PROTOBUF}) as watch:
        ask.create(configmap("a"))
        opcode, payload = watch.receive()
        ask.lines.append((opcode, payload[:8], b"k8s\0" in payload))


@case
def websocket_times_out(ask: Transcript) -> None:
    with from_now(ask, "&timeoutSeconds=1") as watch:
        ask.lines += [watch.receive(), watch.reader.read()]


@case
def websocket_hears_only_pings_and_goodbyes(ask: Transcript) -> None:
    with from_now(ask) as watch:
        for size in (0, 200, 70_000):
            watch.socket.sendall(frame(TEXT, b"\x88" * size) + frame(PONG))
        for byte in frame(PING, b"in pieces"):
            watch.socket.sendall(bytes([byte]))
        ask.lines.append(watch.receive())
        watch.socket.sendall(frame(CLOSE))
        ask.lines += [watch.receive(), watch.reader.read()]


@case
def websocket_ends_at_a_frame_without_a_mask(ask: Transcript) -> None:
    with from_now(ask) as watch:
        watch.socket.sendall(b"\x81\x00")
        ask.lines.append(watch.receive()[0])


@cases(
    "websocket_handshake",
    {
        "no_key": {"Sec-WebSocket-Key": None},
        "old_version": {"Sec-WebSocket-Version": "8"},
        "no_origin": {"Origin": None},
        "null_origin": {"Origin": "null"},
        "two_protocols": {"Sec-WebSocket-Protocol": "a, b"},
        "odd_case": {"Upgrade": "WebSocket", "Connection": "keep-alive, upgrade"},
        "wrong_token": {"Authorization": "Bearer wrong"},
    },
)
def handshake(ask: Transcript, headers: Json) -> None:
    with from_now(ask, headers=headers):
        pass
