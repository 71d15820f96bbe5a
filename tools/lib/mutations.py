"""Makes seeded changes to the valid objects of tests/mutations/, without asking any server."""

import copy
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from lib.client import Json

SAMPLES = Path(__file__).resolve().parents[2] / "tests" / "mutations"
FILES = ("pods", "workloads", "network", "cluster")
SCALED = {"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"}

WORDS = ["", "", "", "x", "other", "Not_Valid", "two words", " padded", "-dash", "dash-", "9lives"]
WORDS += ["a.b", "a/b", "example.com/name", "a/b/c", "*", "..", "../up", "/root", "a=b", "None"]
WORDS += ["0", "7", "-1", "50%", "101%", "x" * 64, "x" * 254, "é"]
ADDRESSES = ["10.1.2.3", "010.1.2.3", "300.1.1.1", "127.0.0.1", "169.254.1.1", "0.0.0.0", "::1"]
ADDRESSES += ["2001:db8::9", "2001:DB8:0::9", "10.1.2.0/24", "10.0.0.0/33", "2001:db8::/48"]
AMOUNTS = ["0", "-1", "1m", "1500m", "1", "3", "3Mi", "1Gi", "1073741824", "100Gi"]
NUMBERS = [-1, -1, 0, 0, 1, 2, 5, 31, 101, 512, 4000, 65536, 200_000, 2**31 - 1, 2**31]
TIMES = ["2019-01-01T00:00:00{}Z", "2021-01-01T00:00:00{}Z"]
KEYS = ["", "x", "Not Valid", "example.com/name", "a/b/c", "..a", "cpu", "storage", "pods"]
KEYS += ["hugepages-1Gi", "kubernetes.io/name", "x" * 64]
AMOUNT_MAPS = {"requests", "limits", "hard", "used", "capacity", "allocatable", "podFixed", "min"}
AMOUNT_MAPS |= {"max", "default", "defaultRequest", "maxLimitRequestRatio", "allocatedResources"}
MAPS = AMOUNT_MAPS | {"labels", "annotations", "matchLabels", "nodeSelector", "data", "binaryData"}
MAPS |= {"stringData", "parameters"}

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Sample:
    object: Json
    is_stored: bool

    @property
    def title(self) -> str:
        return f"{self.object['kind']}/{self.object['metadata']['name']}"


@dataclass(frozen=True)
class Edit:
    """`action` is "set", "remove", "rename" (a key), "append" or "repeat" (an element)."""

    action: str
    place: Place
    value: Any = None

    def __str__(self) -> str:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.place)
        value = "" if self.action in ("remove", "repeat") else f" {self.value!r:.200}"
        return f"{self.action} {path}{value}"


@dataclass(frozen=True)
class Mutation:
    """`write` is "create", "update", "status" or "scale"."""

    sample: Sample
    write: str
    edits: tuple[Edit, ...]

    @property
    def key(self) -> str:
        return f"{self.write} {self.sample.title} {self.edits!r}"

    def __str__(self) -> str:
        return f"{self.write} {self.sample.title}: {'; '.join(map(str, self.edits))}"


def edited(original: Json, edits: tuple[Edit, ...]) -> Json:
    """A copy. An edit of a place that the object lacks does nothing."""
    result: Json = json.loads(json.dumps(original))
    for edit in edits:
        holder: Any = result
        *steps, last = edit.place
        value = copy.deepcopy(edit.value)
        try:
            for step in steps:
                holder = holder[step]
            if not isinstance(holder, list if isinstance(last, int) else dict):
                continue
            if edit.action == "set":
                holder[last] = value
            elif edit.action == "remove":
                del holder[last]
            elif edit.action == "rename":
                holder[value] = holder.pop(last)
            elif edit.action == "append":
                holder[last].append(value)
            else:
                holder.append(copy.deepcopy(holder[last]))
        except (LookupError, TypeError, AttributeError):
            continue
    return result


def walk(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """The value and everything in it."""
    yield place, value
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(inner, (*place, step))


def names(place: Place) -> list[str]:
    return [step for step in place if isinstance(step, str)]


def family(kind: str, place: Place) -> str:
    """Values of one family tend to have one type, so one may stand in for another."""
    steps = names(place)
    if steps[-2:] == ["template", "spec"]:
        return "Pod.spec"
    is_shared = len(steps) > 1 and steps[-1] not in ("spec", "status")
    is_shared &= steps[-1:] != ["ports"] or kind == "Pod"
    return steps[-1] if is_shared or steps == ["metadata"] else f"{kind}.{''.join(steps[-1:])}"


def is_gated(mutation: Mutation) -> bool:
    """Whether it sets a field that a feature gate drops. kubetape keeps those, by design."""
    return mutation.sample.object["kind"] == "StatefulSet" and "maxUnavailable" in mutation.key


class Mutator:
    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self.values: dict[tuple[str, bool], list[Any]] = defaultdict(list)
        self.members: dict[str, list[tuple[str, Any]]] = defaultdict(list)
        for name in FILES:
            written = yaml.load((SAMPLES / f"{name}.yaml").read_text(), yaml.CSafeLoader)
            self.samples += [Sample(each, True) for each in written["objects"]]
            self.samples += [Sample(each, False) for each in written.get("drafts", [])]
            for key, groups in written["grafts"].items():
                for group in groups:
                    self.members[key] += group.items()
        for sample in self.samples:
            for place, value in walk(sample.object):
                self.learn(family(sample.object["kind"], place), place, value)
        self.places = {sample.title: [*walk(sample.object)] for sample in self.samples}
        self.weights = [len(places) for places in self.places.values()]

    def learn(self, key: str, place: Place, value: Any) -> None:
        known = self.values[key, bool(place) and isinstance(place[-1], int)]
        if value not in known:
            known.append(value)
        if isinstance(value, dict) and key != "metadata":
            fresh = [member for member in value.items() if member not in self.members[key]]
            self.members[key] += [m for m in fresh if place or m[0] not in ("apiVersion", "status")]

    def odd_value(self, chance: random.Random, place: Place, value: Any) -> Any:
        """Another value of the same type, which is often not allowed there."""
        if isinstance(value, bool):
            return not value
        if isinstance(value, int):
            return chance.choice([*NUMBERS, value + 1, value - 1, "x", "50%"])
        if not isinstance(value, str):
            return type(value)()
        if value.startswith("2020-"):
            return chance.choice(TIMES).format(".000000" if "." in value else "")
        is_amount = len(place) > 1 and place[-2] in AMOUNT_MAPS
        if is_amount or place[-1] in ("divisor", "sizeLimit", "averageValue"):
            return chance.choice(AMOUNTS)
        is_address = value[:1].isdigit() and (value.count(".") == 3 or ":" in value)
        if is_address and chance.random() < 0.7:
            return chance.choice(ADDRESSES)
        return chance.choice([*WORDS, value.upper(), value.lower(), value + "x", ADDRESSES[0]])

    def edit(self, chance: random.Random, kind: str, place: Place, value: Any) -> Edit:
        key, roll = family(kind, place), chance.random()
        if isinstance(value, dict) and self.members[key] and (roll < 0.6 or len(place) < 2):
            name, member = chance.choice(self.members[key])
            if not isinstance(member, dict | list) and chance.random() < 0.3:
                member = self.odd_value(chance, (*place, name), member)
            return Edit("set", (*place, name), member)
        if not place:
            return Edit("set", ("metadata", "labels"), {"a": "b"})
        if isinstance(value, list) and self.values[key, True] and roll < 0.4:
            return Edit("append", place, chance.choice(self.values[key, True]))
        roll = chance.random()
        if roll < 0.2:
            return Edit("remove", place)
        if roll < 0.45 and isinstance(place[-1], int):
            return Edit("repeat", place)
        if roll < 0.45 and len(place) > 1 and place[-2] in MAPS:
            return Edit("rename", place, chance.choice(KEYS))
        if roll < 0.6:
            peers = self.values[key, isinstance(place[-1], int)]
            peers = [peer for peer in peers if type(peer) is type(value) and peer != value]
            if peers:
                return Edit("set", place, chance.choice(peers))
        return Edit("set", place, self.odd_value(chance, place, value))

    def mutation(self, chance: random.Random) -> Mutation:
        sample = chance.choices(self.samples, self.weights)[0]
        kind = sample.object["kind"]
        shares = {"create": 10, "update": 6 * sample.is_stored}
        shares |= {"status": 5 * ("status" in sample.object), "scale": 1 * (kind in SCALED)}
        write = chance.choices([*shares], [*shares.values()])[0]
        if write == "scale":
            count = chance.choice(NUMBERS)
            return Mutation(sample, write, (Edit("set", ("spec", "replicas"), count),))
        # Most edits go where the write takes effect, and a few where the server should ignore them.
        is_in_status = (write == "status") != (chance.random() < 0.04)
        places = [
            (place, value)
            for place, value in self.places[sample.title]
            if place[:1] not in (("apiVersion",), ("kind",))
            and ((place[:1] == ("status",)) == is_in_status or not place)
        ]
        # An object's own members, such as its spec, have the most to be added to them.
        weights = [4 if len(place) == 1 and isinstance(v, dict) else 1 for place, v in places]
        chosen = chance.choices(places, weights, k=chance.choice([1, 1, 1, 1, 2]))
        return Mutation(sample, write, tuple(self.edit(chance, kind, *each) for each in chosen))

    def mutations(self, seed: int, count: int) -> list[Mutation]:
        """That many different ones."""
        chance, found = random.Random(seed), dict[str, Mutation]()
        while len(found) < count:
            mutation = self.mutation(chance)
            if not is_gated(mutation):
                found[mutation.key] = mutation
        return [*found.values()]
