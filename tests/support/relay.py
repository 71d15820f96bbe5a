"""What may stand between a client and a server, on loopback: a wire to cut, and proxies."""

import base64
import contextlib
import math
import selectors
import socket
import threading
from urllib.parse import urlsplit


def read_exactly(connection, count):
    data = b""
    while len(data) < count:
        data += connection.recv(count - len(data)) or b"\0" * count
    return data


class Relay:
    """Passes every connection on to the server at `url`, whatever a proxy request names."""

    def __init__(self, url, greet=None, tls=None):
        self.aim_at(url)
        self.greet, self.tls = greet, tls
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.url = f"https://127.0.0.1:{self.port}"
        self.sockets, self.asked, self.frozen = [], [], set()
        self.accepted = 0
        self.is_down = False
        self.allowance, self.allowed = math.inf, threading.Condition()
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()
        self.allow()

    def aim_at(self, url):
        self.target = ("127.0.0.1", urlsplit(url).port)

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                self.accepted += 1
                threading.Thread(target=self.serve, args=[near], daemon=True).start()

    def serve(self, plain):
        with (
            contextlib.suppress(OSError),
            plain,
            self.tls.wrap_socket(plain, server_side=True) if self.tls else plain as near,
        ):
            self.sockets.append(near)
            if not self.is_down and (not self.greet or self.greet(near, self.asked)):
                with socket.create_connection(self.target) as far:
                    self.copy({near: far, far: near}, near)

    def copy(self, peers, near):
        with selectors.DefaultSelector() as selector:
            for side in peers:
                selector.register(side, selectors.EVENT_READ)
            while True:
                for ready, _ in selector.select():
                    if not (data := ready.fileobj.recv(1 << 16)):
                        return
                    if ready.fileobj is not near:
                        self.spend(len(data))
                    if near not in self.frozen:
                        peers[ready.fileobj].sendall(data)

    def allow(self, size: float = math.inf) -> None:
        """About so many more bytes reach the clients. The rest wait, as on a slow link."""
        with self.allowed:
            self.allowance = size
            self.allowed.notify_all()

    def spend(self, size: int) -> None:
        with self.allowed:
            self.allowed.wait_for(lambda: self.allowance > 0)
            self.allowance -= size

    def cut(self):
        for connection in list(self.sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def freeze(self):
        """The connections of now stay open and carry nothing more, as behind a dead balancer."""
        self.frozen |= set(self.sockets)


def http_proxy(connection, asked):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := connection.recv(1)):
        head += byte
    if b"Basic " + base64.b64encode(b"me:p@ss") not in head:
        connection.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
        return False
    asked.append(head.split()[1].decode())
    connection.sendall(b"HTTP/1.1 200 Connection established\r\nVia: test\r\n\r\n")
    return True


def socks_proxy(connection, asked):
    def counted():
        return read_exactly(connection, read_exactly(connection, 1)[0])

    read_exactly(connection, 1)
    counted()
    connection.sendall(b"\5\2")
    read_exactly(connection, 1)
    is_known = (counted(), counted()) == (b"me", b"p@ss")
    connection.sendall(b"\1\0" if is_known else b"\1\1")
    if not is_known or read_exactly(connection, 4) != b"\5\1\0\3":
        return False
    asked.append(f"{counted().decode()}:{int.from_bytes(read_exactly(connection, 2))}")
    connection.sendall(b"\5\0\0\1" + bytes(6))
    return True
