"""A watch over a WebSocket, frame by frame, which hides nothing that the server sends."""

import http.client
import json
import struct

from lib.client import Client, Json

TEXT, BINARY, CLOSE, PING, PONG = 1, 2, 8, 9, 10
GOODBYE = (CLOSE, struct.pack("!H", 1000))
HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Origin": "https://127.0.0.1",
    "Sec-WebSocket-Key": "YSBrZXkgZm9yIGEgdGVzdA==",
    "Sec-WebSocket-Version": "13",
}


def frame(opcode: int, payload: bytes = b"") -> bytes:
    mask, size = b"mask", len(payload)
    if size < 126:
        length = struct.pack("!B", 0x80 | size)
    else:
        length = struct.pack("!BH", 0xFE, size) if size < 2**16 else struct.pack("!BQ", 0xFF, size)
    masked = bytes(byte ^ mask[i % 4] for i, byte in enumerate(payload))
    return bytes([0x80 | opcode]) + length + mask + masked


class SocketWatch:
    """Iterating gives its JSON events, as `Watch` does. A header that is None is left out."""

    def __init__(self, client: Client, path: str, headers: Json | None = None) -> None:
        self.connection = client.connect()
        path += "&watch=true" if "?" in path else "?watch=true"
        merged = client.headers | HANDSHAKE | (headers or {})
        self.connection.request("GET", path, None, {k: v for k, v in merged.items() if v})
        self.socket = self.connection.sock
        self.reader = self.socket.makefile("rb")
        self.code = int(self.reader.readline().split()[1])
        self.headers = http.client.parse_headers(self.reader)

    def read(self, size: int) -> bytes:
        if len(data := self.reader.read(size)) < size:
            raise ConnectionError("the socket was closed without a goodbye")
        return data

    def receive(self) -> tuple[int, bytes]:
        first, size = self.read(2)
        assert first & 0xF0 == 0x80 and size < 128, "a fragment, or a masked frame"
        if size >= 126:
            size = int.from_bytes(self.read(2 if size == 126 else 8))
        return first & 0x0F, self.read(size)

    def __iter__(self) -> "SocketWatch":
        return self

    def __next__(self) -> Json:
        opcode, payload = self.receive()
        if (opcode, payload) == GOODBYE:
            raise StopIteration
        assert opcode == TEXT
        event: Json = json.loads(payload)
        return event

    def __enter__(self) -> "SocketWatch":
        return self

    def __exit__(self, *_: object) -> None:
        self.reader.close()
        self.connection.close()
