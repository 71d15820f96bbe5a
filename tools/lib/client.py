"""A small HTTP/1.1 client for an apiserver, real or fake, that hides nothing of its answers."""

import base64
import http.client
import json
import select
import ssl
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import yaml

T = TypeVar("T")
Json = dict[str, Any]


def wait_for(what: str, condition: Callable[[], T | None], seconds: float = 90) -> T:
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds}s for {what}")
        time.sleep(0.02)
    return result


@dataclass
class Answer:
    code: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self) -> Json:
        value: Json = json.loads(self.body)
        return value


class Watch:
    """An open watch. Iterating gives its JSON events until the server ends it."""

    def __init__(self, connection: http.client.HTTPSConnection) -> None:
        self.connection = connection
        self.response = connection.getresponse()

    def __iter__(self) -> Iterator[Json]:
        return self

    def __next__(self) -> Json:
        line = self.response.readline()
        if not line:
            raise StopIteration
        event: Json = json.loads(line)
        return event

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()


class Client:
    def __init__(self, kubeconfig: Path, agent: str = "test-client") -> None:
        config = yaml.safe_load(kubeconfig.read_text())
        cluster = config["clusters"][0]["cluster"]
        self.authority = base64.b64decode(cluster["certificate-authority-data"]).decode()
        self.kubeconfig = kubeconfig
        self.url: str = cluster["server"]
        self.token: str = config["users"][0]["user"]["token"]
        self.context = ssl.create_default_context(cadata=self.authority)
        self.headers = {"Authorization": f"Bearer {self.token}", "User-Agent": agent}
        self.connection = self.connect()

    def connect(self) -> http.client.HTTPSConnection:
        address = urlsplit(self.url).netloc
        return http.client.HTTPSConnection(address, context=self.context, timeout=60)

    def send(
        self, method: str, path: str, body: object = None, headers: Json | None = None
    ) -> Answer:
        """Sends `body` as it is if it is bytes, and as JSON otherwise."""
        merged = dict(self.headers)
        if body is not None:
            patch = "application/merge-patch+json"
            merged["Content-Type"] = patch if method == "PATCH" else "application/json"
        merged.update(headers or {})
        payload = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        # A real apiserver closes a connection that has been idle for 90 s.
        if self.connection.sock and select.select([self.connection.sock], [], [], 0)[0]:
            self.connection.close()
        try:
            self.connection.request(method, path, payload, merged)
            response = self.connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        except (OSError, http.client.HTTPException):
            self.connection.close()
            raise

    def call(self, method: str, path: str, body: object = None) -> Json:
        """As `send`, for a request that must succeed."""
        answer = self.send(method, path, body)
        if answer.code >= 300:
            raise RuntimeError(f"{method} {path}: {answer.code} {answer.body.decode()}")
        return answer.json

    def get(self, path: str) -> Json:
        return self.call("GET", path)

    def watch(self, path: str, headers: Json | None = None) -> Watch:
        connection = self.connect()
        path += "&watch=true" if "?" in path else "?watch=true"
        connection.request("GET", path, None, self.headers | (headers or {}))
        return Watch(connection)
