"""What an operator brings to a cluster, for tools/bench: a kind with CEL rules, and a webhook."""

import base64
import contextlib
import json
import ssl
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from lib.client import Client, Json, wait_for
from lib.cluster import make_certificate

GROUP = "bench.example.com"
DATABASES = f"/apis/{GROUP}/v1/namespaces/default/databases"
REFUSED = "refused"  # the name of the one object that the webhook does not allow


def database(name: str) -> Json:
    users = [{"name": f"user-{i}", "role": "reader" if i else "owner"} for i in range(5)]
    spec = {
        "version": "16.4",
        "replicas": {"least": 2, "wanted": 3, "most": 5},
        "storage": {"size": "100Gi", "class": "fast"},
        "users": users,
        "settings": {f"setting_{i}": f"value-{i}" for i in range(8)},
    }
    metadata = {"name": name, "labels": {"app": "shop", "tier": "data"}}
    return {"apiVersion": f"{GROUP}/v1", "kind": "Database", "metadata": metadata, "spec": spec}


def ruled(rule: str, **schema: object) -> Json:
    return {**schema, "x-kubernetes-validations": [{"rule": rule}]}


def definition() -> Json:
    word, number = {"type": "string", "maxLength": 63}, {"type": "integer", "minimum": 0}
    role = {"type": "string", "enum": ["owner", "writer", "reader"], "default": "reader"}
    user = {"type": "object", "required": ["name"], "properties": {"name": word, "role": role}}
    members = {
        "version": ruled("self.matches('^[0-9]+[.][0-9]+$')", **word),
        "replicas": ruled(
            "self.least <= self.wanted && self.wanted <= self.most",
            type="object",
            properties=dict.fromkeys(["least", "wanted", "most"], number),
        ),
        "storage": ruled(
            "quantity(self.size).isLessThan(quantity('1Ti'))",
            type="object",
            properties={"size": word, "class": word},
        ),
        "users": ruled(
            "self.exists_one(user, user.role == 'owner')", type="array", maxItems=32, items=user
        ),
        "settings": ruled(
            "self.all(key, !key.startsWith('internal_'))",
            type="object",
            maxProperties=64,
            additionalProperties=word,
        ),
    }
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": members}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"plural": "databases", "kind": "Database"}
    return {
        "metadata": {"name": f"databases.{GROUP}"},
        "spec": {"group": GROUP, "scope": "Namespaced", "names": names, "versions": [version]},
    }


def configuration(url: str, authority: Path) -> Json:
    rule = {"apiGroups": [GROUP], "apiVersions": ["v1"], "resources": ["databases"]}
    hook = {
        "name": f"databases.{GROUP}",
        "clientConfig": {"url": url, "caBundle": base64.b64encode(authority.read_bytes()).decode()},
        "rules": [rule | {"operations": ["CREATE"]}],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    return {"metadata": {"name": "databases"}, "webhooks": [hook]}


class Webhook(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        review["response"] = {"uid": request["uid"], "allowed": request["name"] != REFUSED}
        body = json.dumps(review)
        head = f"Content-Type: application/json\r\nContent-Length: {len(body)}"
        self.wfile.write(f"HTTP/1.1 200 OK\r\n{head}\r\n\r\n{body}".encode())


@contextlib.contextmanager
def installed(client: Client, folder: Path) -> Iterator[None]:
    """Gives way once the server asks the webhook."""
    make_certificate(folder / "hook", "/CN=hook", "-addext", "subjectAltName=IP:127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "hook.crt", folder / "hook.key")

    def is_asked() -> bool:
        answer = client.send("POST", f"{DATABASES}?dryRun=All", database(REFUSED))
        return b"denied the request" in answer.body

    with ThreadingHTTPServer(("127.0.0.1", 0), Webhook) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hooks = configuration(f"https://127.0.0.1:{server.server_port}", folder / "hook.crt")
        registration = "/apis/admissionregistration.k8s.io/v1"
        client.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition())
        client.call("POST", f"{registration}/validatingwebhookconfigurations", hooks)
        wait_for("the webhook to be asked", is_asked)
        yield
        server.shutdown()
