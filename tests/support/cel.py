"""Asks a server what it makes of CEL rules."""

import re

from harness import DEFINITIONS, definition, manifest
from lib.client import wait_for

RULES = "x-kubernetes-validations"
DRY = "?dryRun=All"


def causes(answer):
    """Of a refusal, as sorted "FIELD: MESSAGE"; none if the request succeeded."""
    if answer.code < 300:
        return []
    assert answer.code == 422, answer.body
    return sorted(
        f"{each.get('field')}: {each['message']}" for each in answer.json["details"]["causes"]
    )


def record(rules=(), **properties):
    """The schema of an object."""
    return {"type": "object", "properties": properties, RULES: [*map(spelt_out, rules)]}


def spelt_out(rule):
    return rule if isinstance(rule, dict) else {"rule": rule}


class Kind:
    """A custom resource whose name is its own, so that tests can share a server."""

    def __init__(self, client, name):
        self.client, self.name = client, name
        self.path = f"/apis/cel.example.com/v1/namespaces/default/{name}"
        self.address = f"{DEFINITIONS}/{name}.cel.example.com"

    def definition(self, schema, **version):
        made = definition(self.name, self.name.title(), schema=schema, **version)
        made["metadata"]["name"] = f"{self.name}.cel.example.com"
        made["spec"]["group"] = "cel.example.com"
        return made

    def draft(self, schema):
        """What is wrong with a definition of this schema."""
        found = causes(self.client.send("POST", DEFINITIONS + DRY, self.definition(schema)))
        return [cause.removeprefix("spec.validation.openAPIV3Schema") for cause in found]

    def define(self, schema, **version):
        self.client.call("POST", DEFINITIONS, self.definition(schema, **version))
        wait_for("the definition", lambda: self.client.send("GET", self.path).code == 200)
        return self

    def redefine(self, schema, **version):
        """Returns when the server uses it, which a new field's default shows."""
        marked = schema | {
            "properties": schema["properties"] | {"new": {"type": "integer", "default": 1}}
        }
        self.client.call(
            "PATCH", self.address, {"spec": self.definition(marked, **version)["spec"]}
        )
        wait_for(
            "the schema", lambda: all("new" in each for each in self.client.get(self.path)["items"])
        )

    def create(self, name="it", query="", **content):
        made = manifest(self.name.title(), name, "cel.example.com/v1", **content)
        return self.client.send("POST", self.path + query, made)

    def patch(self, change, suffix=DRY, name="it"):
        return self.client.send("PATCH", f"{self.path}/{name}{suffix}", change)


def batches(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def compile_all(client, fields, expressions):
    """For each, its estimated cost or why it is refused. A server tells a cost only when that is
    over its budget, so each rule is padded to just that, and is about ten objects."""
    outcomes = []
    padded = fields | {"pad": {"type": "string", "maxLength": 2_500_000}}
    for batch in batches(expressions, 80):
        rules = [{"rule": f"{each}\n|| self.pad.trim() == ''", "message": "m"} for each in batch]
        schema = record(all={"type": "array", "maxItems": 10, "items": record(rules, **padded)})
        told = {}
        for cause in Kind(client, "drafts").draft(schema):
            if found := re.search(
                r"\[(\d+)\]\.rule: .*?(factor of (.*?)x |\}: ([a-z ]+ failed: .*|cel .*))",
                cause,
                re.S,
            ):
                told[int(found[1])] = found[3] or re.sub(r"selfType\d+[\w.@]*", "object", found[4])
        outcomes += [told[index] for index in range(len(batch))]
    return outcomes


def run_all(client, name, fields, value, expressions):
    """For each, "" if it holds, or else what the server says."""
    outcomes = []
    for number, batch in enumerate(batches(expressions, 100)):
        rules = [{"rule": each, "message": f"<{index}>"} for index, each in enumerate(batch)]
        kind = Kind(client, f"{name}{number}").define(record(spec=record(rules, **fields)))
        told = causes(kind.create(query=DRY, spec=value))
        found = {int(cause.rpartition("<")[2][:-1]): cause.rpartition("<")[0] for cause in told}
        outcomes += [found.get(index, "") for index in range(len(batch))]
    return outcomes
