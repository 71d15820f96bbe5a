"""Reading the manual, and typing its commands into a shell."""

import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, is_alive
from lib.client import wait_for

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *ROOT.glob("examples/**/*.md"),
]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
SHELLS = ("sh", "bash", "zsh", "shell", "console")
PATIENCE = 240


@dataclass
class Block:
    text: str
    output: str = ""  # the `text` block that follows it


def shell_blocks(path):
    blocks, previous = [], None
    for language, text in FENCE.findall(path.read_text()):
        if language in SHELLS:
            blocks.append(Block(text))
        elif language == "text" and previous in SHELLS:
            blocks[-1].output = text
        previous = language
    return blocks


def commands(text):
    """A command goes on until bash has no complaint about it."""
    found, pending = [], ""
    for line in text.splitlines():
        pending += f"{line}\n"
        check = subprocess.run(["bash", "-n"], input=pending, capture_output=True, text=True)
        if not check.stderr and not line.endswith("\\"):
            if pending.strip() and not pending.startswith("#"):
                found.append(pending)
            pending = ""
    assert not pending, f"bash cannot read this: {pending}"
    return found


def timeless(line):
    line = re.sub(r"s in [\d.]+s\)", "s)", line)  # a short run may skip no time
    return " ".join(re.sub(r"\d{4}-\d\d-\d\dT\S+Z|[\d.]+(ns|µs|us|ms|s)\b", "TIME", line).split())


def check_output(shown, actual):
    """The lines that are shown were printed, in that order. Times and spacing may differ."""
    printed = map(timeless, actual.splitlines())
    for line in shown.splitlines():
        assert line == "..." or timeless(line) in printed, f"no {line!r} in:\n{actual}"


def session_members(session):
    members = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if os.getsid(int(process.name)) == session and is_alive(process.name):
                members.append(process.name)
        except ProcessLookupError:
            continue
    return members


class Shell:
    """One bash, so that variables and background jobs last from one command to the next."""

    def __init__(self, folder):
        folder.mkdir()
        self.command, self.codes, self.log = (folder / name for name in ("command", "codes", "log"))
        self.codes.touch()
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                ["bash", "-o", "pipefail"],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                text=True,
                start_new_session=True,
            )

    @property
    def output(self):
        return self.log.read_text()

    def wait_for(self, what, condition):
        try:
            return wait_for(what, condition, PATIENCE)
        except TimeoutError as error:
            raise TimeoutError(f"{error}\n{self.output}") from None

    def run(self, command):
        self.command.write_text(command)
        self.codes.write_text("")
        print(f". '{self.command}' </dev/null; echo $? >'{self.codes}'", file=self.process.stdin)
        self.process.stdin.flush()
        return int(self.wait_for(command, self.codes.read_text))

    def run_until(self, command, words):
        """For one that would run for long: it gets SIGTERM once it has printed `words`."""
        before = len(self.output)
        self.run(f"(exec {command}) &")
        self.wait_for(f"{words!r} from {command}", lambda: words in self.output[before:])
        return self.run("kill $!; wait $!")

    def close(self):
        """Ends what is still in the background, and waits for its last words."""
        os.killpg(self.process.pid, signal.SIGTERM)
        self.process.stdin.close()
        self.process.wait()
        self.wait_for("its jobs to end", lambda: not session_members(self.process.pid))


class Reader:
    """Goes through a page's shell blocks from the top. Each must be run or excused."""

    def __init__(self, path, shell):
        self.path, self.shell = path, shell
        self.blocks = shell_blocks(path)
        self.done = 0

    def take(self, start):
        assert self.done < len(self.blocks), f"{self.path.name} has no block left for {start!r}"
        block = self.blocks[self.done]
        assert block.text.startswith(start), f"account for this block:\n{block.text}"
        self.done += 1
        return block

    def excuse(self, start, why):
        """Passes over a block that cannot run here. bash must still be able to read it."""
        assert why
        return commands(self.take(start).text)

    def run(self, start, *codes, edits=None, until=None):
        """Runs the next block, which begins with `start`.

        codes: of each of its commands; without any, all must be 0. A comment "exits N" must agree.
        edits: text to replace, so that a long run gets short.
        until: for each command with one of these keys in it, the words after which it is stopped.
        """
        block, before = self.take(start), len(self.shell.output)
        text = block.text
        for old, new in (edits or {}).items():
            assert old in text, f"{old!r} is no longer in:\n{text}"
            text = text.replace(old, new)
        typed = commands(text)
        for command, wanted in zip(typed, codes or [0] * len(typed), strict=True):
            assert re.findall(r"# exits (\d+)", command) in ([], [str(wanted)]), command
            words = [words for key, words in (until or {}).items() if key in command]
            code = self.shell.run_until(command, *words) if words else self.shell.run(command)
            assert code == wanted, f"{command}{self.shell.output[before:]}"
        check_output(block.output, self.shell.output[before:])

    def finish(self):
        left = [block.text for block in self.blocks[self.done :]]
        assert not left, f"run or excuse these blocks of {self.path.name} in test_docs.py"
