"""Events for `make_tape`: what becomes of pods and nodes in a recorded cluster."""

from harness import node, pod
from lib.client import Json

Event = tuple[float, str, Json]
PREEMPTED = "PreemptionByScheduler"
EVICTED = "EvictionByEvictionAPI"


def changed(thing: Json, **parts: Json) -> Json:
    return {**thing, **{key: {**thing.get(key, {}), **part} for key, part in parts.items()}}


def owned_by(kind: str) -> Json:
    owner = {"apiVersion": "apps/v1", "kind": kind, "name": "o", "uid": "o", "controller": True}
    return {"ownerReferences": [owner]}


def named_node(name: str, cpu: str = "8") -> Json:
    return node(name, cpu, labels={"name": name})


def bound_for(name: str, place: str, **more: object) -> Json:
    """A pod that a scheduler can put only on that node."""
    return pod(name, nodeSelector={"name": place}, **more)


def running(thing: Json, place: str) -> Json:
    conditions = [{"type": "PodScheduled", "status": "True"}]
    status = {"phase": "Running", "conditions": conditions}
    return changed(thing, spec={"nodeName": place}, status=status)


def unschedulable(thing: Json, message: str = "no room", **status: object) -> Json:
    condition = {"type": "PodScheduled", "status": "False", "message": message}
    return changed(thing, status={"conditions": [condition], **status})


def disrupted(thing: Json, reason: str, message: str = "default-scheduler: preempting") -> Json:
    condition = {"type": "DisruptionTarget", "status": "True", "reason": reason, "message": message}
    return changed(thing, status={"conditions": [condition]})


def cordoned(machine: Json) -> Json:
    return changed(machine, spec={"unschedulable": True})


def tainted(machine: Json, key: str = "broken", effect: str = "NoExecute") -> Json:
    return changed(machine, spec={"taints": [{"key": key, "effect": effect}]})


def placed(thing: Json, place: str, arrives: float = 1, bound: float = 2) -> list[Event]:
    return [(arrives, "ADDED", thing), (bound, "MODIFIED", running(thing, place))]


def deleted(thing: Json, at: float, takes: float = 2, reason: str = "") -> list[Event]:
    """Of a pod that runs. With a reason it first gets the condition that gives it."""
    thing = disrupted(thing, reason) if reason else thing
    going = changed(thing, metadata={"deletionTimestamp": "2025-01-01T00:00:00Z"})
    notice = [(at, "MODIFIED", thing)] if reason else []
    return [*notice, (at, "MODIFIED", going), (at + takes, "DELETED", going)]


def in_order(events: list[Event]) -> list[Event]:
    return sorted(events, key=lambda event: event[0])
