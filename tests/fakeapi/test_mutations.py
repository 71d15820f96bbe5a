"""The differential cases' requests, spoilt at random, get an answer and upset no sanitizer."""

import os
import random

import pytest

from differential import CASES, Transcript
from differential.transcript import TABLE

ODD = [None, "", "x", "a/b", "-1", "1e999", "%", 0, -1, 1 << 31, 1 << 63, 0.5, True]
ODD += [[], [None], [{}], ["x"], [[]], {}, {"": None}, {"$patch": "delete"}, {"a": {"b": [1]}}]
SEEDS = int(os.environ.get("KUBETAPE_SEEDS", "1"))  # more for a longer search


def spoilt(generator, value):
    """A copy in which one part is another thing, is gone, or is there twice."""
    if not isinstance(value, dict | list) or not value or generator.random() < 0.12:
        return generator.choice(ODD)
    copy = value.copy()
    key = generator.choice([*copy] if isinstance(copy, dict) else range(len(copy)))
    chance = generator.random()
    if chance < 0.1:
        del copy[key]
    elif chance < 0.2 and isinstance(copy, list):
        copy.append(copy[key])
    else:
        copy[key] = spoilt(generator, copy[key])
    return copy


class Recording:
    """A client that keeps its writes."""

    def __init__(self, client):
        self.client, self.writes = client, []

    def __getattr__(self, name):
        return getattr(self.client, name)

    def send(self, method, path, body=None, headers=None):
        if isinstance(body, dict | list):
            self.writes.append((method, path, body, headers))
        return self.client.send(method, path, body, headers)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_spoilt_writes_are_answered(serve, seed):
    generator, recording = random.Random(seed), Recording(serve())
    for conversation in CASES:
        conversation(Transcript(recording, conversation.__name__.replace("_", "-")))
    fake, codes = serve("--simulate", "all", "--nodes", "1"), set()
    for method, path, body, headers in recording.writes:
        for attempt in (spoilt(generator, body), body, spoilt(generator, body)):
            codes.add(fake.send(method, path, attempt, headers).code)
        codes.add(fake.send("GET", path.partition("?")[0], headers=TABLE).code)
    assert {200, 201, 400, 409, 422} <= codes
    assert fake.send("GET", "/openapi/v3").code == 200
