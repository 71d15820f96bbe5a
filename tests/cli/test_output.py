"""Standard output: what it may carry, and as a terminal, an unread pipe and a full disk."""

import fcntl
import json
import os
import signal
import subprocess
import termios
from pathlib import Path

import pytest
import yaml

from harness import KUBETAPE, ROOT, SCHEDULER, configmap, exported, kubetape, make_tape, node
from lib.client import wait_for
from terminal import Terminal

TAPE = ROOT / "fixtures/tapes/full-node.tape"
PASSING = f"test scheduler/bind-refused -- {SCHEDULER}"
BUGGY = f"{SCHEDULER} --bug forget-pods-of-deleted-node"
ESCAPE, GREEN = "\033", "\033[32mPASS"

# Commands that print, and the code with which each exits.
PRINTING = {
    "--help": 0,
    "--version": 0,
    "serve --help": 0,
    "manual": 0,
    "completion bash": 0,
    "test --list": 0,
    f"tape info {TAPE}": 0,
    f"tape log {TAPE}": 0,
    f"tape export {TAPE}": 0,
    f"tape export {TAPE} --at end": 0,
    "fault list": 0,
    "fault add hold": 0,
    PASSING: 0,
    f"test scheduler/node-recreated --json -- {BUGGY}": 1,
    f"replay {TAPE} --as scheduler --speed max --settle 300ms -- {SCHEDULER}": 0,
    "explore --as scheduler --runs 1 -- false": 3,
}


def run_into(stdout, words, **options):
    command = [KUBETAPE, *words.split()]
    options = {"stderr": subprocess.PIPE, **options}
    return subprocess.run(command, stdout=stdout, text=True, timeout=240, **options)


@pytest.fixture
def steered(shared_fake, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(shared_fake.kubeconfig))


@pytest.fixture
def unread():
    """A pipe whose reader has gone."""
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("words", PRINTING)
def test_a_reader_that_has_left_is_no_error(steered, unread, words):
    run = run_into(unread, words)
    is_filter = words.startswith(("tape log", "tape export"))
    assert run.returncode == (-signal.SIGPIPE if is_filter else PRINTING[words]), run.stderr
    assert "cannot write" not in run.stderr


@pytest.mark.parametrize("words", PRINTING)
def test_a_full_disk_is_reported(steered, words):
    with open("/dev/full", "w") as full:
        run = run_into(full, words)
    assert run.returncode == (PRINTING[words] or 3), run.stderr
    assert run.stderr.count("cannot write the output: No space left on device\n") == 1


def test_files_are_written_though_nobody_reads(unread, tmp_path):
    def run(words):
        return run_into(unread, words, stderr=unread).returncode

    scenarios = "scheduler/node-recreated scheduler/bind-refused"
    assert run(f"test {scenarios} -j 1 --shard 1/1 --junit junit.xml -- {BUGGY}") == 1
    assert 'tests="2" failures="1" errors="0"' in Path("junit.xml").read_text()
    assert run("merge results --junit merged.xml") == 1
    assert 'tests="2" failures="1" errors="0"' in Path("merged.xml").read_text()
    assert run("tape cut results/scheduler/node-recreated.tape -o cut.tape") == 0
    assert run("report cut.tape -o /dev/stdout") == 0
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_command_gets_the_usual_sigpipe():
    run = kubetape("serve", "--", "bash", "-c", "yes | head -1; echo ${PIPESTATUS[0]}")
    assert run.stdout == f"y\n{128 + signal.SIGPIPE}\n"


def test_a_slow_reader_of_a_non_blocking_pipe_gets_everything(tmp_path):
    tape = make_tape(tmp_path / "t.tape", [configmap(f"c{number}") for number in range(500)])
    reader, writer = os.pipe()
    size = fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    os.set_blocking(writer, False)
    with subprocess.Popen([KUBETAPE, "tape", "export", tape], stdout=writer) as process:
        os.close(writer)

        def is_full():
            return int.from_bytes(fcntl.ioctl(reader, termios.FIONREAD, bytes(4)), "little") == size

        wait_for("the pipe to fill", is_full)
        with open(reader) as lines:
            assert len(list(lines)) == 500
    assert process.returncode == 0


def test_closed_streams_are_not_taken_over_by_files():
    def run(words, redirections):
        command = ["sh", "-c", f'exec "$0" {words} {redirections}', KUBETAPE]
        return subprocess.run(command, capture_output=True, text=True, timeout=120)

    assert run("serve --save t.tape -- true", "<&- >&- 2>&-").returncode == 0
    kubetape("tape", "verify", "t.tape")
    closed = run("tape info t.tape", ">&-")
    assert (closed.returncode, "cannot write the output" in closed.stderr) == (3, True)


@pytest.mark.parametrize(
    ("variables", "has_colour", "is_redrawn"),
    [
        ({}, True, True),
        ({"NO_COLOR": ""}, True, True),
        ({"NO_COLOR": "1"}, False, True),
        ({"TERM": "dumb"}, False, False),
    ],
)
def test_colour_and_progress_on_a_terminal(variables, has_colour, is_redrawn):
    def screen(words):
        with Terminal([KUBETAPE, *words.split()], **variables) as terminal:
            assert terminal.ends() == 0
            return terminal.screen

    running = screen(PASSING.replace("test", "test --shard 1/1", 1))
    for text in (running, screen("merge results")):
        assert "PASS" in text
        assert (GREEN in text, f"{ESCAPE}[0m" in text) == (has_colour, has_colour)
    assert (f"A{ESCAPE}[J" in running, ESCAPE in running) == (is_redrawn, is_redrawn)


def test_nothing_is_redrawn_over_the_output_of_a_pipe():
    with Terminal(["sh", "-c", f"{KUBETAPE} {PASSING} | cat"]) as terminal:
        terminal.ends()
    assert "PASS" in terminal.screen
    assert ESCAPE not in terminal.screen


def test_a_file_gets_no_colour_while_the_terminal_shows_progress():
    with open("out", "w") as out, Terminal([KUBETAPE, *PASSING.split()], stdout=out) as terminal:
        assert terminal.ends() == 0
    assert "0 of 1 done" in terminal.screen
    assert Path("out").read_text().startswith("PASS")


def test_a_line_of_progress_fits_its_terminal(tmp_path):
    line = kubetape("tape", "export", make_tape(tmp_path / "one.tape", [node("a")])).stdout
    os.mkfifo("events")
    command = [KUBETAPE, "tape", "import", "events", "-o", "t.tape"]
    with Terminal(command, columns=16) as terminal:
        with open("events", "w") as events:

            def feed():
                events.write(line.replace("ADDED", "MODIFIED") * 100)
                terminal.read()
                return terminal.screen.count(f"\r{ESCAPE}[K") > 1

            wait_for("progress", feed)
        assert terminal.ends() == 0
    assert len(terminal.screen.split(f"\r{ESCAPE}[K")[1]) == 15


ODD = "\x1b]0;t\x07\r\x7f\x85\x9b2J\u202e\u2066\u2028\ufffe é\nforged"
SHOWN = r"\u001b]0;t\u0007\r\u007f\u0085\u009b2J\u202e\u2066\u2028\ufffe é\nforged"


def printed(*arguments, code=0):
    """Both streams, which hold nothing that a terminal would obey."""
    run = subprocess.run([KUBETAPE, *arguments], capture_output=True, timeout=240)
    text = (run.stdout + run.stderr).decode()
    assert run.returncode == code, text
    assert all(character.isprintable() or character == "\n" for character in text), ascii(text)
    assert "\nforged" not in text
    return text


def test_a_tape_is_shown_as_text_and_exported_exactly():
    data = {ODD: ODD, "plain": "a\u202eb", "lines": "a\n\u202eb\n", "long": "é€😀\x9b" * 9000}
    thing = {**configmap("c"), "data": data, "message": ODD}
    tape = make_tape(Path(f"{ODD}.tape"), [configmap("c")], (1, "MODIFIED", thing))
    assert SHOWN in printed("tape", "log", tape, "--diff")
    for command in ("info", "verify"):
        assert SHOWN in printed("tape", command, tape)
    assert json.loads(printed("tape", "export", tape).splitlines()[1]) == exported(tape)[1]
    assert exported(tape)[1]["object"]["data"] == data
    assert yaml.safe_load(printed("tape", "export", tape, "--at", "end"))["data"] == data


def test_a_scenario_and_its_subject_are_shown_as_text():
    about = ODD.replace("\n", "")
    scenario = {"role": "scheduler", "about": about, "source": ODD}
    scenario["steps"] = [{"expect": {"pod": "p", "within": "10ms"}}]
    Path(f"{ODD}.yaml").write_text(json.dumps(scenario))
    assert SHOWN.replace(r"\n", "") in printed("test", "--list", ".")
    assert json.loads(printed("test", "--list", ".", "--json"))[0]["about"] == about
    assert f"source: {SHOWN}" in printed("test", ".", "--", SCHEDULER, code=1)
    tail = printed("test", f"{ODD}.yaml", "--", "printf", r"\302\233\377\177", code=3)
    assert "| \\u009b\ufffd\\u007f\n" in tail


def test_an_error_is_one_line():
    assert f"cannot read {SHOWN}\ufffd:" in printed("serve", "--load", f"{ODD}\udc9b", code=2)


def test_the_line_to_export_can_be_pasted(start):
    running = start("serve", "--kubeconfig-out", "it's $(mine)")
    running.says("export")
    line = running.stderr.splitlines()[-1].removeprefix("kubetape: ")
    pasted = subprocess.run(["sh", "-c", f"{line}; printenv KUBECONFIG"], capture_output=True)
    assert pasted.stdout == b"it's $(mine)\n"


def test_a_servers_message_is_one_line():
    broken = {"kind": "Status", "code": 410, "message": ODD}
    thing = configmap("c", creationTimestamp="2025-01-01T00:00:00Z")
    events = [{"type": "ADDED", "object": thing}, {"type": "ERROR", "object": broken}]
    Path("in").write_text("\n".join(map(json.dumps, events)))
    assert SHOWN in printed("tape", "import", "in", "-o", "t.tape")
