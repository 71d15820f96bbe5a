"""A server of webhooks on loopback, whose answers a test writes as functions."""

import base64
import contextlib
import itertools
import json
import ssl
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harness import definition, manifest
from lib.client import Json
from lib.cluster import make_certificate

REGISTRATION = "admissionregistration.k8s.io/v1"


@dataclass
class Raw:
    """A whole answer, in place of a review's response."""

    body: object
    code: int = 200


Behaviour = Callable[[Json], Json | Raw]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Webhooks"

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name, behaviour = self.server.behaviours[self.path.partition("?")[0]]
        if name:
            self.server.calls.append((name, review))
        answer = behaviour(review["request"])
        if not isinstance(answer, Raw):
            response = {"uid": review["request"]["uid"], **answer}
            answer = Raw(
                {"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}
            )
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.code)
        self.send_header("Content-Type", "application/json" if answer.code == 200 else "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


class Webhooks(ThreadingHTTPServer):
    """`calls` has the name and the review of each call."""

    request_queue_size = 64

    def __init__(self, certificate: Path, key: Path, port: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.port = self.server_address[1]
        self.bundle = base64.b64encode(certificate.read_bytes()).decode()
        self.behaviours: dict[str, tuple[str, Behaviour]] = {}
        self.calls: list[tuple[str, Json]] = []
        self.connections = 0
        self.numbers = itertools.count()

    def verify_request(self, *_: Any) -> bool:
        self.connections += 1
        return True

    def handle_error(self, *_: Any) -> None:
        """Callers hang up on purpose."""

    def add(self, name: str, behaviour: Behaviour) -> Json:
        """Returns its clientConfig. The calls to one without a name are not noted."""
        path = f"/{next(self.numbers)}"
        self.behaviours[path] = (name, behaviour)
        return {"url": f"https://127.0.0.1:{self.port}{path}", "caBundle": self.bundle}

    def hook(self, name: str, behaviour: Behaviour, *rules: Json, **more: object) -> Json:
        """An entry of a configuration. Without rules it is for all writes to ConfigMaps."""
        return {
            "name": f"{name}.example.com",
            "clientConfig": self.add(name, behaviour),
            "rules": list(rules) or [rule("configmaps")],
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
            **more,
        }

    def names(self) -> list[str]:
        return [name for name, _ in self.calls]


@contextlib.contextmanager
def serving(certificate: Path, key: Path, port: int = 0) -> Iterator[Webhooks]:
    with Webhooks(certificate, key, port) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def certify(folder: Path) -> tuple[Path, Path]:
    """A certificate and its key, for loopback and for the Service shop/hooks."""
    names = "subjectAltName=IP:127.0.0.1,DNS:hooks.shop.svc,IP:0.0.0.0"
    make_certificate(folder / "hooks", "/CN=hooks", "-addext", names)
    return folder / "hooks.crt", folder / "hooks.key"


def rule(resources: str, operations: str = "*", group: str = "*", version: str = "*") -> Json:
    return {
        "apiGroups": [group],
        "apiVersions": [version],
        "resources": resources.split(","),
        "operations": operations.split(","),
    }


def configuration(kind: str, name: str, *hooks: Json) -> Json:
    """`kind` is "Mutating" or "Validating"."""
    made: Json = manifest(f"{kind}WebhookConfiguration", name, REGISTRATION, webhooks=list(hooks))
    return made


def configurations(kind: str) -> str:
    return f"/apis/{REGISTRATION}/{kind.lower()}webhookconfigurations"


def allow(_: Json) -> Json:
    return {"allowed": True}


def deny(**status: object) -> Behaviour:
    return lambda _: {"allowed": False, **({"status": status} if status else {})}


def patched(*operations: Json) -> Json:
    patch = base64.b64encode(json.dumps(operations).encode()).decode()
    return {"allowed": True, "patchType": "JSONPatch", "patch": patch}


def setting(path: str, value: object) -> Behaviour:
    return lambda _: patched({"op": "add", "path": path, "value": value})


def labelling(key: str) -> Behaviour:
    def behave(request: Json) -> Json:
        labels = request["object"]["metadata"].get("labels", {})
        if key in labels:
            return allow(request)
        return patched({"op": "add", "path": "/metadata/labels", "value": labels | {key: "yes"}})

    return behave


TONES = {"v1": "tone", "v2": "toneName"}


def bells(client_config: Json, review: str = "v1") -> Json:
    """A definition whose spec.tone, in the stored v1, is spec.toneName in v2."""
    made: Json = definition("bells", "Bell")
    made["spec"]["versions"] = []
    for name, field in TONES.items():
        members = {field: {"type": "string"}, "size": {"type": "integer"}}
        part = {"type": "object", "properties": members}
        schema = {"type": "object", "properties": {"spec": part, "status": part}}
        scale = {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}
        made["spec"]["versions"].append(
            {
                "name": name,
                "served": True,
                "storage": name == "v1",
                "schema": {"openAPIV3Schema": schema},
                "subresources": {"status": {}, "scale": scale},
                "selectableFields": [{"jsonPath": f".spec.{field}"}],
            }
        )
    webhook = {"clientConfig": client_config, "conversionReviewVersions": [review]}
    made["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    return made


def convert_bells(request: Json) -> Json:
    wanted = request["desiredAPIVersion"]
    field = TONES[wanted.rpartition("/")[2]]
    objects = [
        {
            key: {field if "tone" in name else name: member for name, member in value.items()}
            if key in ("spec", "status")
            else value
            for key, value in (thing | {"apiVersion": wanted}).items()
        }
        for thing in request["objects"]
    ]
    return {"result": {"status": "Success"}, "convertedObjects": objects}
