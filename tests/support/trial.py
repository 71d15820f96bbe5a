"""A judged replay in which the test itself is the subject."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import MAPS, NODES, PODS, Running, binding, make_tape
from lib.client import Json, wait_for

CLASSES = "/apis/scheduling.k8s.io/v1/priorityclasses"
CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


def counts(verdict: Json, check: str) -> tuple[int, dict[str, int]]:
    """What a check judged, and what it passed over for each reason."""
    [found] = [each for each in verdict["checks"] if each["check"] == check]
    return found["judged"], {each["reason"]: each["count"] for each in found["passedOver"]}


class Trial:
    """It has no COMMAND, and so gives its verdict when it is stopped."""

    def __init__(
        self,
        start: Callable[..., Running],
        folder: Path,
        role: str,
        things: list[Json],
        *arguments: Any,
        paths: tuple[str, ...] = (),
    ) -> None:
        tape = make_tape(folder / "t.tape", things)
        self.running = start("replay", tape, "--as", role, "--json", *arguments)
        self.running.says("played")
        self.client = self.running.client()
        paths = paths or ((PODS, NODES) if role == "scheduler" else (MAPS, CLASSES))
        self.watches = {path: self.client.watch(path) for path in paths}

    def bind(self, name: str, target: str) -> int:
        return self.client.send("POST", f"{PODS}/{name}/binding", binding(name, target)).code

    def comes_to_wait(self, waits: bool) -> None:
        wait_for(
            f"the checks to have waiting={waits}",
            lambda: self.client.get("/kubetape/v1/checks")["waiting"] == waits,
        )

    def wait(self, seconds: int) -> None:
        """A watch that times out serves as the clock."""
        with self.client.watch(f"/api/v1/secrets?timeoutSeconds={seconds}") as watch:
            assert list(watch) == []

    def verdict(self) -> Json:
        self.running.process.terminate()
        code = self.running.process.wait(60)
        result = json.loads(self.running.stdout)
        assert code == CODES[result["outcome"]], result
        assert (code == 1) == bool(result["failures"]), result
        return result

    def outcome_past_the_deadline(self) -> str:
        self.wait(5)
        return str(self.verdict()["outcome"])

    def failures(self) -> list[str]:
        return [f"{each['check']}: {each['message']}" for each in self.verdict()["failures"]]
