"""A conversation with one server, noted so that two can be compared."""

import contextlib
import json
import re

from harness import DEFINITIONS, manifest
from lib.client import wait_for

STRATEGIC = {"Content-Type": "application/strategic-merge-patch+json"}
JSON_PATCH = {"Content-Type": "application/json-patch+json"}
APPLY = {"Content-Type": "application/apply-patch+yaml"}
METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"
TABLE = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io"}
VOLATILE = {"resourceVersion", "continue", "clusterIP", "clusterIPs", "token"}
VOLATILE |= {"nodePort", "healthCheckNodePort"}


def steady(value, key=None):
    """Without what must differ between two servers."""
    if key in VOLATILE and value != "None" and not isinstance(value, dict):
        return bool(value)
    if isinstance(value, dict):
        return {steady(name): steady(member, name) for name, member in value.items()}
    if isinstance(value, list):
        elements = [steady(element) for element in value]
        # Managers are ordered by their times, and conflicts with several of them by chance.
        if key in ("managedFields", "causes"):
            elements.sort(key=lambda element: json.dumps(element, sort_keys=True))
        return elements
    if isinstance(value, str):
        value = re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UID", value)
        value = re.sub(r"20[2-9]\d-\d\d-\d\dT\d\d:\d\d:\d\dZ", "TIME", value)
        return re.sub(r"(meta: |record \()\d+", r"\1N", value)
    return value


def merged(base, change):
    """A copy with a JSON Merge Patch applied."""
    if not isinstance(change, dict):
        return change
    both = (base if isinstance(base, dict) else {}) | change
    return {
        key: merged(base.get(key) if isinstance(base, dict) else None, value)
        if key in change
        else value
        for key, value in both.items()
        if value is not None or key not in change
    }


class Transcript:
    """Our own words may differ where the server explains a bad body or an invalid field."""

    def __init__(self, client, namespace):
        self.client, self.namespace, self.lines = client, namespace, []
        self("POST", "/api/v1/namespaces", manifest("Namespace", namespace))

    def path(self, plural, group="/api/v1"):
        return f"{group}/namespaces/{self.namespace}/{plural}"

    def __call__(self, method, path, body=None, headers=None, words=True):
        if isinstance(body, dict) and body.get("metadata", {}).get("namespace") == "default":
            body = merged(body, {"metadata": {"namespace": self.namespace}})
        answer = self.client.send(method, path, body, headers)
        value = answer.json if "json" in answer.headers["Content-Type"] else answer.body
        told = steady(value)
        if answer.code >= 400 and isinstance(value, dict) and (answer.code == 422 or not words):
            causes = value.get("details", {}).get("causes", [])
            told = value.get("reason"), sorted({(c["reason"], c.get("field", "")) for c in causes})
        warnings = sorted(w for w in answer.headers.get_all("Warning", []) if ' field \\"' in w)
        self.lines.append((method, path.partition("?")[0], answer.code, told, warnings))
        return value

    def collection(self, thing):
        """Where objects like this one live."""
        version, kind = thing["apiVersion"], thing["kind"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        entries = self.client.get(root)["resources"]
        entry = next(e for e in entries if e["kind"] == kind and "/" not in e["name"])
        return self.path(entry["name"], root) if entry["namespaced"] else f"{root}/{entry['name']}"

    def own(self, thing):
        """What has no namespace is named after ours, so that cases can share a server."""
        if "/namespaces/" in self.collection(thing):
            return thing
        return merged(
            thing, {"metadata": {"name": f"{self.namespace}-{thing['metadata']['name']}"}}
        )

    def address(self, thing):
        return f"{self.collection(thing)}/{self.own(thing)['metadata']['name']}"

    def create(self, thing, query="", **options):
        return self("POST", self.collection(thing) + query, self.own(thing), **options)

    def patch(self, thing, change, suffix="", headers=None, **options):
        return self("PATCH", self.address(thing) + suffix, change, headers, **options)

    def apply(self, manager, thing, suffix="", force=False, **options):
        query = f"?fieldManager={manager}" + "&force=true" * force
        return self.patch(thing, self.own(thing), suffix + query, APPLY, **options)

    def when(self, thing, condition):
        """Waits until a dry run's answer shows that the real server's caches have caught up."""
        path, body = self.collection(thing) + "?dryRun=All", self.own(thing)
        wait_for("admission", lambda: condition(self.client.send("POST", path, body)))

    def define(self, definition):
        """Gives the definition a group of our own, and returns its first apiVersion."""
        spec, group = definition["spec"], f"{self.namespace}.example.com"
        name = f"{spec['names']['plural']}.{group}"
        self(
            "POST",
            DEFINITIONS,
            merged(definition, {"metadata": {"name": name}, "spec": {"group": group}}),
        )
        served = [f"{group}/{version['name']}" for version in spec["versions"] if version["served"]]
        paths = [
            f"/apis/{version}{rest}"
            for version in served
            for rest in ("", f"/{spec['names']['plural']}")
        ]
        wait_for(
            "the definition", lambda: all(self.client.send("GET", p).code == 200 for p in paths)
        )
        return served[0]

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


def cases(prefix, rows):
    """Makes a case of each row, for a function that takes the transcript and the row."""

    def register(function):
        for name, row in rows.items():

            def conversation(ask, row=row):
                function(ask, row)

            conversation.__name__ = f"{prefix}_{name}"
            case(conversation)
        return function

    return register


def converse(conversation, client, suffix=""):
    """Returns its lines as text. With a suffix it can be had again with the same server."""
    namespace = conversation.__name__.replace("_", "-")
    transcript = Transcript(client, namespace + suffix)
    conversation(transcript)
    spell = json.JSONEncoder(default=str, sort_keys=True).encode
    return [spell(line).replace(namespace + suffix, namespace) for line in transcript.lines]


def contrast(expected, actual):
    """The lines that differ."""
    pairs = zip(expected, actual, strict=True)
    return "\n\n".join(f"expected: {a}\nactual:   {b}" for a, b in pairs if a != b)
