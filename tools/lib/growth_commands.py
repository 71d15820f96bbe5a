"""The work for tools/bench-growth that is one command."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from lib.client import Json
from lib.growth_requests import named, pod

Words = list[str | Path]

# It counts as ready, and is then told of nothing.
SUBJECT = f"""
import os, pathlib, sys
sys.path.insert(0, {str(Path(__file__).resolve().parents[1])!r})
from lib.client import Client
list(Client(pathlib.Path(os.environ["KUBECONFIG"])).watch("/api/v1/secrets"))
"""


def make_tape(kubetape: Path, folder: Path, versions: Iterable[Json]) -> Path:
    tape = folder / "growth.tape"
    events = (
        {"time": "2025-01-01T00:00:00Z", "type": "MODIFIED", "object": each} for each in versions
    )
    lines = "\n".join(map(json.dumps, events))
    command: Words = [kubetape, "tape", "import", "-", "-o", tape, "--keep-values", "*"]
    subprocess.run(command, input=lines, text=True, capture_output=True, check=True)
    return tape


def read_many_resources(kubetape: Path, folder: Path, count: int) -> Words:
    versions = (
        named("Thing", 0, {"resourceVersion": str(n + 1)}, apiVersion=f"n{n % count}.io/v1")
        for n in range(30 * count)
    )
    return ["tape", "info", make_tape(kubetape, folder, versions)]


def compare_versions(kubetape: Path, folder: Path, count: int) -> Words:
    def version(value: str) -> Json:
        entries = [{"name": f"k{number}", "value": value} for number in range(count)]
        spec = {"list": entries, "map": {f"k{number}": value for number in range(count)}}
        return named("Thing", 0, apiVersion="example.com/v1", spec=spec)

    return ["tape", "log", "--diff", make_tape(kubetape, folder, map(version, "ab"))]


def anonymise(kubetape: Path, folder: Path, count: int) -> Words:
    pods = (
        pod(number, f"n{number // 10}", {"namespace": f"n{number // 3}"}) for number in range(count)
    )
    return ["tape", "cut", make_tape(kubetape, folder, pods), "-o", "cut.tape", "--anonymise"]


def count_in_scenario(_: Path, folder: Path, count: int) -> Words:
    scenario = {
        "about": "A condition counts pods while each of them changes.",
        "role": "controller",
        "simulate": ["kubelet"],
        "given": [{"node": {"name": "a", "pods": count}}],
        "steps": [
            {"create": {"pod": {"name": "p", "cpu": 0, "count": count}}},
            {"bind": {"pods": "*", "node": "a"}},
            {"expect": {"pods": "*", "exactly": count, "for": "100ms"}},
        ],
    }
    (folder / "growth.yaml").write_text(json.dumps(scenario))
    return ["test", folder / "growth.yaml", "--", sys.executable, "-c", SUBJECT]


@dataclass
class Command:
    """`size` is N. `prepare` is given the program, a folder and a size, and makes the arguments."""

    size: int
    prepare: Callable[[Path, Path, int], Words]


COMMANDS = {
    "a scenario's condition that counts pods while they start": Command(300, count_in_scenario),
    "`tape info`, of resources that have 30 events each": Command(500, read_many_resources),
    "`tape cut --anonymise`, of pods": Command(3000, anonymise),
    "`tape log --diff`, of the entries of one object": Command(3000, compare_versions),
}
