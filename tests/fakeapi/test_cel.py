"""One table of CEL expressions, put to a real apiserver and to the fake."""

from pathlib import Path

import pytest
import yaml

from cel import compile_all, run_all

pytestmark = pytest.mark.xdist_group("oracle")

FOLDER = Path(__file__).parent / "cel"
SUBJECT = yaml.safe_load((FOLDER / "subject.yaml").read_text())
FIELDS = {name: parts[0] for name, parts in SUBJECT.items()}
VALUE = {name: parts[1] for name, parts in SUBJECT.items() if parts[1:]}


def read_table():
    """Each expression, with its heading."""
    table, heading = {}, None
    for line in (FOLDER / "expressions.txt").read_text().splitlines():
        if line.startswith(("[true", "[fails", "[refused")):
            heading = line.strip("[]")
        elif line and not line.startswith("#"):
            table[line] = heading
    return table


TABLE = read_table()


def disagreements(expressions, theirs, ours):
    return [
        f"{expression}\n  real: {real}\n  fake: {fake}"
        for expression, real, fake in zip(expressions, theirs, ours, strict=True)
        if real != fake and "other words" not in TABLE[expression]
    ]


def test_each_is_refused_or_costs_the_same(oracle, shared_fake):
    theirs, ours = (compile_all(client, FIELDS, [*TABLE]) for client in (oracle, shared_fake))
    for outcomes in (theirs, ours):
        refused = {each for each, told in zip(TABLE, outcomes, strict=True) if "failed: " in told}
        assert refused == {each for each, fate in TABLE.items() if fate.startswith("refused")}
    assert not disagreements(TABLE, theirs, ours)


def test_each_has_the_same_outcome(oracle, shared_fake):
    valid = [each for each, fate in TABLE.items() if not fate.startswith("refused")]
    theirs, ours = (run_all(c, "runs", FIELDS, VALUE, valid) for c in (oracle, shared_fake))
    for outcomes in (theirs, ours):
        true = {each for each, told in zip(valid, outcomes, strict=True) if not told}
        assert true == {each for each in valid if TABLE[each].startswith("true")}
    assert not disagreements(valid, theirs, ours)
