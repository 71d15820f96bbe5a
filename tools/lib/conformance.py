"""Compares the results of `kubetape test` with what tests/conformance.yaml expects."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from lib.client import Json
from lib.releases import RELEASES

EXPECTATIONS = Path(__file__).resolve().parents[2] / "tests" / "conformance.yaml"
SUITES = {"kube-scheduler": ["scheduler"], "kube-controller-manager": ["gc", "controllers"]}


@dataclass(frozen=True)
class Entry:
    releases: str
    check: str
    saying: str
    why: str


def spanned(text: str) -> set[str]:
    """The releases of "all", "none", or spans such as "1.9.8, 1.18.2 to 1.20.3"."""
    if text in ("all", "none"):
        return set(RELEASES) if text == "all" else set()
    place = RELEASES.index
    spans = (span.split(" to ") for span in text.split(", "))
    return {each for span in spans for each in RELEASES[place(span[0]) : place(span[-1]) + 1]}


@functools.cache
def expectations() -> Mapping[str, list[Entry]]:
    written = yaml.safe_load(EXPECTATIONS.read_text())
    return {name: [Entry(**entry) for entry in entries] for name, entries in written.items()}


def findings(result: Json) -> list[tuple[str, str]]:
    """Each failed check and its message, or else an outcome other than a pass and its reason."""
    if result["outcome"] == "fail":
        return [(failure["check"], failure["message"]) for failure in result["failures"]]
    return [] if result["outcome"] == "pass" else [(result["outcome"], result["reason"])]


def is_just(result: Json, check: str, saying: str) -> bool:
    """Whether it has that finding, none of another check, and cites its source for it."""
    found = findings(result)
    return {name for name, _ in found} == {check} and saying in found[0][1] and "source" in result


def differences(program: str, release: str, results: list[Json]) -> list[str]:
    """One line for each scenario of the program's suites that did not end as expected."""
    by_name = {result["name"]: result for result in results}
    expected = {k: v for k, v in expectations().items() if k.split("/")[0] in SUITES[program]}
    lines = [f"{name} has no expectation" for name in by_name.keys() - expected.keys()]
    lines += [f"{name} did not run" for name in expected.keys() - by_name.keys()]
    for name in expected.keys() & by_name.keys():
        entry = next((each for each in expected[name] if release in spanned(each.releases)), None)
        result = by_name[name]
        if is_just(result, entry.check, entry.saying) if entry else result["outcome"] == "pass":
            continue
        wanted = f"{entry.check}: ...{entry.saying}..." if entry else "a pass"
        got = "; ".join(f"{check}: {words}" for check, words in findings(result)) or "a pass"
        if result["outcome"] == "fail" and "source" not in result:
            got += ", which is not its symptom"
        lines.append(f"{name} should give {wanted}, but gave {got}")
    return sorted(f"{release}: {line}" for line in lines)
