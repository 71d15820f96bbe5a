"""What other programs may do to a tape while it is being written."""

import fcntl
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import pytest

from harness import MAPS, Running, brief, configmap, exported, make_tape, node
from lib.client import Client, wait_for
from recording import events, holds, info, record, state

Start = Callable[..., Running]
TAPE = Path("tapes/t.tape")


def replace() -> None:
    Path("other").write_text("precious")
    Path("other").replace(TAPE)


MISHAPS: dict[str, Callable[[], object]] = {
    "moved": lambda: TAPE.rename("elsewhere.tape"),
    "deleted": TAPE.unlink,
    "replaced": replace,
    "folder moved": lambda: TAPE.parent.rename("elsewhere"),
    "folder removed": lambda: shutil.rmtree(TAPE.parent.rename("doomed")),
}


def whereabouts(running: Running) -> str:
    assert "kubetape: saved" not in running.stderr
    return re.findall(r"the whole tape is in (.*)", running.stderr)[0]


def test_a_lock_on_the_tape_does_not_hold_the_recorder_up(start: Start, fake: Client) -> None:
    recorder = record(start, fake, "--resources", "cm")
    with Path("t.tape").open("rb") as file:
        fcntl.lockf(file, fcntl.LOCK_SH, 1)  # as a reader of the first release takes it
        fake.call("POST", MAPS, configmap("c"))
        wait_for("the event", holds("ADDED", "c"))
        recorder.stop()
    assert info()["closed"]


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_recording_outlives_the_name_of_its_tape(start: Start, fake: Client, mishap: str) -> None:
    TAPE.parent.mkdir()
    recorder = start("record", "-o", TAPE, "--kubeconfig", fake.kubeconfig, "--resources", "cm")
    recorder.says("kubetape: recording")
    fake.call("POST", MAPS, configmap("before"))
    MISHAPS[mishap]()
    recorder.says("the tape goes on in")
    fake.call("POST", MAPS, configmap("after"))
    recorder.stop(3)
    found = whereabouts(recorder)
    assert events(found) == [("ADDED", "before"), ("ADDED", "after")]
    assert (info(found)["closed"], Path(found).stat().st_mode & 0o777) == (True, 0o600)
    assert TAPE.read_text() == "precious" if mishap == "replaced" else not TAPE.exists()


@pytest.mark.parametrize("mishap", ["moved", "deleted"])
def test_so_does_a_saved_run(start: Start, mishap: str) -> None:
    TAPE.parent.mkdir()
    server = start("serve", "--save", TAPE)
    server.client().call("POST", MAPS, configmap("c"))
    MISHAPS[mishap]()
    server.stop(3)
    assert ("ADDED", "c") in map(brief, exported(whereabouts(server)))


def test_a_flight_recorder_folds_its_tape_where_it_is_now(start: Start, fake: Client) -> None:
    recorder = record(start, fake, "--resources", "cm", "--keep", "1s")
    Path("t.tape").rename("moved.tape")
    fake.call("POST", MAPS, configmap("c"))
    wait_for("a fold", lambda: "c" in state(tape="moved.tape", at="0s"))
    assert not Path("t.tape").exists()
    Path("moved.tape").rename("t.tape")
    recorder.stop()
    assert list(state()) == ["c"]


@pytest.mark.parametrize("is_emptied", [False, True])
def test_a_tape_that_is_overwritten_is_reported_lost(
    start: Start, fake: Client, is_emptied: bool
) -> None:
    contents = b"" if is_emptied else make_tape(Path("other.tape"), [node("a")]).read_bytes()
    recorder = record(start, fake, "--resources", "cm")
    before = Path("t.tape").read_bytes()[:8192]
    # Just after a commit, as the next is then a second away.
    wait_for("new meta pages", lambda: Path("t.tape").read_bytes()[:8192] != before)
    Path("t.tape").write_bytes(contents)
    recorder.ends(3)
    assert recorder.stderr.endswith("is lost: another program has overwritten the file\n")
    assert Path("t.tape").read_bytes() == contents
