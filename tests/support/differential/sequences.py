"""Seeded random sequences of writes by several managers."""

import random

from differential.samples import BOX, sample
from differential.transcript import JSON_PATCH, STRATEGIC, cases, merged
from harness import manifest

STEPS = 40


def some(dice, choices):
    return dice.sample(choices, dice.randint(0, len(choices)))


def words(dice):
    return {key: dice.choice("12") for key in some(dice, ["a", "b", "c"])}


def fragment(dice, kind, name):
    metadata = {"labels": words(dice), "finalizers": some(dice, ["a.io/1", "a.io/2"])}
    metadata = {key: metadata[key] for key in some(dice, list(metadata)) if metadata[key]}
    if kind == "ConfigMap":
        return manifest(kind, name, metadata=metadata, data=words(dice) or {"z": ""})
    containers = [
        BOX
        | {
            "name": box,
            "image": f"app:{dice.choice('12')}",
            "env": [
                {"name": key, "value": value} for key, value in (words(dice) or {"z": "1"}).items()
            ],
        }
        for box in some(dice, ["main", "side", "third"]) or ["main"]
    ]
    spec = {"replicas": dice.randint(0, 2), "template": {"spec": {"containers": containers}}}
    return manifest(
        kind,
        name,
        "apps/v1",
        metadata=metadata,
        spec={key: spec[key] for key in some(dice, list(spec)) or ["replicas"]},
    )


def step(ask, dice):
    kind, name, manager = (
        dice.choice(["ConfigMap", "Deployment"]),
        dice.choice("xy"),
        dice.choice("abc"),
    )
    part = fragment(dice, kind, name)
    whole, query = merged(sample(kind, name), part), f"?fieldManager={manager}"
    removal = [
        {"op": "remove", "path": dice.choice(["/metadata/finalizers", "/metadata/labels/a"])}
    ]
    actions = [
        lambda: ask.create(whole, query),
        lambda: ask("PUT", ask.address(whole) + query, whole),
        lambda: ask.patch(whole, part, query),
        lambda: ask.patch(whole, part, query, STRATEGIC),
        lambda: ask.patch(whole, removal, query, JSON_PATCH),
        lambda: ask.apply(manager, whole, words=False),
        lambda: ask.apply(manager, whole, force=True),
        lambda: ask.apply(manager, part, words=False),
        lambda: ask.apply(manager, part, force=True),
        lambda: ask("DELETE", ask.address(whole)),
        lambda: ask("GET", ask.collection(whole) + "?labelSelector=a%3D1"),
    ]
    dice.choice(actions)()


@cases("sequence", {str(seed): seed for seed in range(12)})
def sequence(ask, seed):
    dice = random.Random(seed)
    for _ in range(STEPS):
        step(ask, dice)
