"""--append on a tape without masks, or whose key is lost."""

import json
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import tapefile
from harness import MAPS, ROOT, Running, configmap, kubetape
from lib.client import Client, wait_for
from recording import info, reasons, record, state

Start = Callable[..., Running]
PLAIN = {"a": "plain"}
RELEASED = ROOT / "tests/data/format-1-outage.tape"
RELEASED_FILTER = ("--resources", "configmaps,secrets,customresourcedefinitions,widgets")
NEW_MASKS = ("configmaps", "the recorder went on with new masks")


def add_map(fake: Client, name: str) -> Any:
    return fake.call("POST", MAPS, configmap(name) | {"data": PLAIN})


def values() -> set[str]:
    return {each["data"]["a"] for each in state("--resources", "cm", "-n", "default").values()}


def write_as_released(fake: Client) -> None:
    """A tape of this cluster, with the header that the release wrote for that filter."""
    header = {key: info(RELEASED)[key] for key in ("settings", "filter", "redacted")}
    cluster = fake.get("/api/v1/namespaces/kube-system")["metadata"]["uid"]
    entry = next(each for each in fake.get("/api/v1")["resources"] if each["name"] == "configmaps")
    old = add_map(fake, "old")
    revision, now = int(old["metadata"]["resourceVersion"]), time.time_ns()
    tapefile.write(
        "t.tape",
        (tapefile.RESOURCE, 0, now, 0, {"apiVersion": "v1", "resource": entry}),
        (tapefile.ADDED, 0, now, 0, old),
        (tapefile.READY, 0, now, revision, {"unordered": []}),
        (tapefile.MARK, 0, now, revision, {}),
        cluster=cluster,
        **header,
    )


def claims_since_upgrade(tape: str = "t.tape") -> list[str]:
    earlier = info(RELEASED)["redacted"]
    return [line for line in info(tape)["redacted"] if line not in earlier]


def test_a_tape_of_the_release_goes_on_with_masks(start: Start, fake: Client) -> None:
    write_as_released(fake)
    add_map(fake, "new")
    recorder = record(start, fake, *RELEASED_FILTER, "--append")
    recorder.stop()
    assert recorder.stderr.count("what it holds stays unmasked") == 1
    assert NEW_MASKS in reasons()
    assert state(at="0s")["old"]["data"] == PLAIN
    (mask,) = values()
    assert mask.startswith("masked")
    assert any("by masks" in line for line in claims_since_upgrade())
    assert all("only in what was recorded since" in line for line in claims_since_upgrade())

    gaps, claims = reasons(), claims_since_upgrade()
    add_map(fake, "newer")
    recorder = record(start, fake, *RELEASED_FILTER, "--append")
    wait_for("the third", lambda: "newer" in state())
    recorder.stop()
    assert "listing everything" not in recorder.stderr
    assert (values(), reasons()) == ({mask}, gaps)

    recorder = record(start, fake, *RELEASED_FILTER, "--append", "--keep", "1s")
    wait_for("a fold", lambda: info()["folded"])
    recorder.stop()
    assert (values(), claims_since_upgrade()) == ({mask}, claims)


def test_it_may_keep_the_values_that_the_release_kept(start: Start, fake: Client) -> None:
    write_as_released(fake)
    record(start, fake, *RELEASED_FILTER, "--append", "--keep-values", "*").stop()
    assert values() == {"plain"}


@pytest.mark.parametrize("words", [("--resources", "cm"), (*RELEASED_FILTER, "--redact", "data")])
def test_other_options_are_still_refused(fake: Client, words: tuple[str, ...]) -> None:
    write_as_released(fake)
    before = Path("t.tape").read_bytes()
    again = ("record", "-o", "t.tape", "--append", "--kubeconfig", fake.kubeconfig, *words)
    assert "--append needs the same" in kubetape(*again, code=2).stderr
    assert Path("t.tape").read_bytes() == before
    assert not Path(".t.tape.key").exists()


def test_a_tape_whose_key_is_lost_goes_on_with_a_new_one(start: Start, fake: Client) -> None:
    add_map(fake, "old")
    record(start, fake, "--resources", "cm").stop()
    (old_mask,), claims = values(), info()["redacted"]
    Path(".t.tape.key").unlink()
    add_map(fake, "new")
    recorder = record(start, fake, "--resources", "cm", "--append")
    recorder.stop()
    assert recorder.stderr.count("was masked with another key") == 1
    (mask,) = values()
    assert mask != old_mask
    assert (reasons(), info()["redacted"]) == ([NEW_MASKS], claims)
    assert Path(".t.tape.key").exists()

    replay = start("replay", "t.tape", "--speed", "max")
    client = replay.client()
    wait_for("the new masks", lambda: json.dumps(client.get(MAPS)).count(mask) == 2)


def test_what_one_run_could_not_list_again_the_next_does(start: Start, fake: Client) -> None:
    words = ("--resources", "nodes,cm", "--append")
    add_map(fake, "old")
    record(start, fake, *words).stop()
    old_masks = values()
    Path(".t.tape.key").unlink()
    refusal = "status code=403 verb=list resource=configmaps"
    kubetape("fault", "add", refusal, "--kubeconfig", fake.kubeconfig)
    record(start, fake, *words).stop(-signal.SIGKILL, signal.SIGKILL)
    assert values() == old_masks
    kubetape("fault", "clear", "--kubeconfig", fake.kubeconfig)
    add_map(fake, "new")
    record(start, fake, *words).stop()
    assert len(values()) == 1
    assert values() != old_masks
