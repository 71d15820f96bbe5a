"""A conversation with one server, noted so that two can be compared."""

import contextlib
import re

from harness import manifest

STRATEGIC = {"Content-Type": "application/strategic-merge-patch+json"}
JSON_PATCH = {"Content-Type": "application/json-patch+json"}
METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"
VOLATILE = {"resourceVersion", "continue", "clusterIP", "clusterIPs"}


def steady(value):
    """Without what must differ between two servers."""
    if isinstance(value, dict):
        kept = {key: member for key, member in value.items() if key != "managedFields"}
        return {
            key: bool(member) if key in VOLATILE else steady(member) for key, member in kept.items()
        }
    if isinstance(value, list):
        return [steady(element) for element in value]
    if isinstance(value, str):
        value = re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UID", value)
        value = re.sub(r"20[2-9]\d-\d\d-\d\dT\d\d:\d\d:\d\dZ", "TIME", value)
        return re.sub(r"(meta: |record \()\d+", r"\1N", value)
    return value


class Transcript:
    """Our own words may differ where the server explains a bad body or an invalid field."""

    def __init__(self, client, namespace):
        self.client, self.namespace, self.lines = client, namespace, []
        self("POST", "/api/v1/namespaces", manifest("Namespace", namespace))

    def path(self, plural, group="/api/v1"):
        return f"{group}/namespaces/{self.namespace}/{plural}"

    def __call__(self, method, path, body=None, headers=None, words=True):
        if isinstance(body, dict) and body.get("metadata", {}).get("namespace") == "default":
            body["metadata"]["namespace"] = self.namespace
        answer = self.client.send(method, path, body, headers)
        value = answer.json if "json" in answer.headers["Content-Type"] else answer.body
        told = steady(value)
        if answer.code >= 400 and isinstance(value, dict) and (answer.code == 422 or not words):
            causes = value.get("details", {}).get("causes", [])[:1]
            told = value.get("reason"), [(cause["reason"], cause.get("field")) for cause in causes]
        self.lines.append((method, path.partition("?")[0], answer.code, told))
        return value

    @contextlib.contextmanager
    def watching(self, path, count, headers=None):
        """Notes the first `count` events that the block causes."""
        version = self.client.get(path)["metadata"]["resourceVersion"]
        joint = "&" if "?" in path else "?"
        with self.client.watch(f"{path}{joint}resourceVersion={version}", headers) as watch:
            yield
            self.lines += [steady(next(watch)) for _ in range(count)]


CASES = []


def case(function):
    CASES.append(function)
    return function
