"""Splits the tables of fixtures/api/ by release, and merges them again.

Each line of a table starts with the minors that it holds for, such as "9-16,34".
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from lib.apiresources import Release

FOLDER = Path(__file__).resolve().parent.parent.parent / "fixtures" / "api"
HEADING = "# Made by tools/generate-api-tables from tools/releases/. Do not edit."

Fields = dict[str, list[str]]  # each type's lines, by its name


def includes(ranges: str, minor: int) -> bool:
    spans = (span.split("-") for span in ranges.split(","))
    return any(int(span[0]) <= minor <= int(span[-1]) for span in spans)


def lines_of(name: str, minor: int) -> Iterator[str]:
    for row in (FOLDER / name).read_text().splitlines()[1:]:
        ranges, _, line = row.strip().partition(" ")
        if includes(ranges, minor):
            yield line


def types_of(minor: int) -> Fields:
    types: Fields = {}
    fields: list[str] = []
    for line in lines_of("types.txt", minor):
        if len(words := line.split()) == 2:  # a field's line is longer
            fields = types[words[1]] = []
        else:
            fields.append(line)
    return types


def ranges_of(minors: set[int], known: Iterable[int]) -> str:
    """{9, 15, 16, 34} is "9-16,34": a range skips the minors that have no tables."""
    runs = itertools.groupby(sorted(known), key=lambda minor: minor in minors)
    spans = [list(run) for present, run in runs if present]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in spans)


def merge(lines: dict[int, list[str]]) -> list[str]:
    having: dict[str, set[int]] = defaultdict(set)
    for minor, own in lines.items():
        for line in own:
            having[line].add(minor)
    return [f"{ranges_of(having[line], lines)} {line}" for line in sorted(having)]


def merge_resources(releases: list[Release]) -> list[str]:
    heads = [f"{r.minor} release v{r.version} {','.join(r.order)}" for r in reversed(releases)]
    return heads + merge({r.minor: [str(row) for row in r.resources] for r in releases})


def merge_order(merged: list[str], older: list[str]) -> None:
    """Adds the other lines where `older` has them, as JSON keeps the order of fields."""
    position = 0
    for line in older:
        if line not in merged:
            merged.insert(position, line)
        position = merged.index(line) + 1


def merge_types(types: dict[int, Fields]) -> list[str]:
    rows = []
    for name in sorted({name for own in types.values() for name in own}):
        owners = {minor: own[name] for minor, own in types.items() if name in own}
        fields: list[str] = []
        for minor in sorted(owners, reverse=True):
            merge_order(fields, owners[minor])
        rows.append(f"{ranges_of(set(owners), types)} type {name}")
        for line in fields:
            having = {minor for minor, own in owners.items() if line in own}
            rows.append(f" {ranges_of(having, types)} {line}")
    return rows


def write(name: str, rows: list[str]) -> None:
    (FOLDER / name).write_text("\n".join([HEADING, *rows]) + "\n")
