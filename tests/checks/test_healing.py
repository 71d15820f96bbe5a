"""The checks that `heal` brings. Each must fail a guilty collector, and pass the correct one."""

import json
import sys
from pathlib import Path

import pytest

from harness import COLLECTOR, MAPS, ROOT, kubetape

# It deletes orphans, but it knows no finalizer, and one object makes it give up.
NAIVE = f"""
import os, pathlib, sys
sys.path.insert(0, {str(ROOT / "tools")!r})
from lib.client import Client
client = Client(pathlib.Path(os.environ["KUBECONFIG"]))
for event in client.watch("{MAPS}"):
    present = [item["metadata"] for item in client.get("{MAPS}")["items"]]
    if all(each["name"] != "poison" for each in present):
        for each in present:
            owners = {{owner["uid"] for owner in each.get("ownerReferences", [])}}
            if owners and all(other["uid"] not in owners for other in present):
                client.send("DELETE", "{MAPS}/" + each["name"])
"""
HEAD = """
role: gc
given:
  - configmap: {name: old}
  - configmap: {name: new}
  - configmap: {name: d, owners: [configmap/old]}
"""
CASES = {
    "no-stale-delete": (
        [COLLECTOR, "--bug", "no-precondition"],
        """
  - fault: pause verb=delete name=d
  - delete: {configmap: old}
  - await: {fired: pause}
  - patch: {configmap: d, owners: [configmap/new]}
""",
    ),
    "orphaned-objects-survive": (
        [COLLECTOR, "--bug", "ignore-orphaning"],
        "\n  - delete: {configmap: old, propagation: Orphan}\n",
    ),
    "deletions-finish": (
        [sys.executable, "-c", NAIVE],
        "\n  - delete: {configmap: new, propagation: Foreground}\n",
    ),
    "work-resumes": ([sys.executable, "-c", NAIVE], "\n  - create: {configmap: {name: poison}}\n"),
}


def perform(steps, subject, code, settings=""):
    Path("s.yaml").write_text(f"{settings}{HEAD}steps:{steps}  - heal: subject\n")
    run = kubetape("test", "s.yaml", "--json", "--", *subject, code=code)
    return [failure["check"] for failure in json.loads(run.stdout)["results"][0]["failures"]]


@pytest.mark.parametrize("check", CASES)
def test_the_guilty_fail(check):
    subject, steps = CASES[check]
    hurry = "deadline: 3s" if NAIVE in subject else ""
    assert perform(steps, subject, 1, hurry) == [check]


@pytest.mark.parametrize("check", CASES)
def test_the_innocent_pass(check):
    assert perform(CASES[check][1], [COLLECTOR], 0) == []
