"""Sends mutations to an apiserver as dry runs, and says how two servers' answers differ."""

import http.client
import json
import re
from collections.abc import Iterator
from typing import Any

from lib.client import Answer, Client, Json, wait_for
from lib.mutations import Edit, Mutation, Sample, edited

# What a real server needs to be like the fake, beyond the flags that lib.cluster gives it.
REAL_FLAGS = ("--allow-privileged=true", "--service-cluster-ip-range=10.0.0.0/16")
ALLOCATED = {"resourceVersion", "clusterIP", "clusterIPs", "nodePort", "healthCheckNodePort"}
UID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
NOW = re.compile(r"20(2[2-9]|[3-9]\d)-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def steady(members: Json) -> Json:
    """Without what each server allocates for itself, and without managedFields."""
    members.pop("managedFields", None)
    for key in ALLOCATED & members.keys():
        members[key] = "None" if members[key] in ("None", ["None"]) else True
    return members


def outcome(answer: Answer, sent: Json) -> Json:
    """The code, and the object or else the causes. The message is only for people to read."""
    if answer.code >= 300:
        causes = answer.json.get("details", {}).get("causes", []) if answer.code == 422 else []
        told = sorted({f"{cause.get('field', '')}: {cause.get('reason')}" for cause in causes})
        return {"code": answer.code, "causes": told, "message": answer.json["message"][:600]}
    text = NOW.sub("NOW", UID.sub("UID", answer.body.decode()))
    if not sent.get("metadata", {}).get("name"):
        text = text.replace(answer.json["metadata"]["name"], "GENERATED")
    return {"code": answer.code, "object": json.loads(text, object_hook=steady)}


class Bench:
    """A server that holds the samples. A release that lacks or refuses one goes without it."""

    def __init__(self, client: Client, samples: list[Sample]) -> None:
        self.client = client
        self.collections: dict[str, str] = {}
        self.stored: dict[str, Json] = {}
        for sample in samples:
            if collection := self.find_collection(sample.object):
                self.collections[sample.title] = collection
                if sample.is_stored:
                    self.store(sample, collection)

    def find_collection(self, thing: Json) -> str | None:
        version = thing["apiVersion"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        answer = self.client.send("GET", root)
        for entry in answer.json["resources"] if answer.code == 200 else []:
            if entry["kind"] == thing["kind"] and "/" not in entry["name"]:
                namespace = thing["metadata"].get("namespace", "main")
                scope = f"/namespaces/{namespace}" if entry["namespaced"] else ""
                return f"{root}{scope}/{entry['name']}"
        return None

    def store(self, sample: Sample, collection: str) -> None:
        def create() -> Answer | None:
            """A real server's admission learns of a new class a little later."""
            answer = self.client.send("POST", collection, sample.object)
            needs_class = "runtimeClassName" in sample.object.get("spec", {})
            is_hopeless = needs_class and "RuntimeClass/sandbox" not in self.stored
            return answer if answer.code != 403 or is_hopeless else None

        answer = wait_for(sample.title, create)
        if answer.code == 201 and "status" in sample.object:
            path = f"{collection}/{sample.object['metadata']['name']}/status"
            answer = self.client.send(
                "PUT", path, answer.json | {"status": sample.object["status"]}
            )
        if answer.code < 300:
            self.stored[sample.title] = edited(
                answer.json, (Edit("remove", ("metadata", "managedFields")),)
            )

    def ask(self, mutation: Mutation) -> Json:
        """An empty outcome if the server lacks the sample, or gives no answer."""
        sample = mutation.sample
        is_there = sample.title in self.stored if sample.is_stored else True
        if not is_there or sample.title not in self.collections:
            return {}
        path, name = self.collections[sample.title], sample.object["metadata"]["name"]
        if mutation.write == "create":
            method = "POST"
            unused = {"name": "new" if sample.is_stored else name}
            base = sample.object | {"metadata": sample.object["metadata"] | unused}
        elif mutation.write == "scale":
            method, path = "PUT", f"{path}/{name}/scale"
            base = self.client.get(path)
        else:
            method, base = "PUT", self.stored[sample.title]
            path += f"/{name}" + "/status" * (mutation.write == "status")
        body = edited(base, mutation.edits)
        try:
            result = outcome(self.client.send(method, path + "?dryRun=All", body), body)
        except http.client.RemoteDisconnected:  # as when a real server's validation panics
            return {}
        if method == "POST":  # the dry run of a creation has no version to show
            result.get("object", {}).get("metadata", {}).pop("resourceVersion", None)
        return result


def contrast(theirs: Any, ours: Any, path: str = "") -> Iterator[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        for key in sorted(theirs.keys() | ours.keys()):
            yield from contrast(theirs.get(key), ours.get(key), f"{path}.{key}")
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours, strict=True)):
            yield from contrast(*pair, path=f"{path}[{index}]")
    elif theirs != ours:
        yield f"{path} is {json.dumps(ours):.200}, not {json.dumps(theirs):.200}"


def difference(theirs: Json, ours: Json) -> tuple[str, str] | None:
    """The sort of difference between the real server's outcome and the fake's, and its details."""
    if not ours:
        return "refused wrongly", "kubetape lacks the sample, or gave no answer"
    if "object" in theirs and "object" in ours:
        lines = [*contrast(theirs, ours)] if theirs != ours else []
        return ("another object", "; ".join(lines)) if lines else None
    if "object" in theirs:
        return "refused wrongly", ours["message"]
    if "object" in ours:
        return "accepted wrongly", theirs["message"]
    if theirs["code"] != ours["code"]:
        return (
            "another code",
            f"{ours['code']} {ours['message']}, not {theirs['code']} {theirs['message']}",
        )
    lacking, extra = ({*a["causes"]} - {*b["causes"]} for a, b in ((theirs, ours), (ours, theirs)))
    if lacking or extra:
        return "other causes", f"lacks {sorted(lacking)}, adds {sorted(extra)}"
    return None
