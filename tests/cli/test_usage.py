"""The command line, and the manual's account of it."""

import re
import shutil
import subprocess

import pytest

from harness import KUBETAPE, ROOT, kubetape


def commands():
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  +[A-Z]", kubetape("--help").stdout, re.MULTILINE)


def test_the_manual_has_every_option_and_fault():
    manual = "".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    assert {"serve", "tape info"} < set(commands())
    for command in commands():
        explanation = kubetape(*command.split(), "--help").stdout
        assert f"Example:\n  kubetape {command}" in explanation
        assert [
            o
            for o in re.findall(r"^  (?:-., )?(--[a-z-]+)", explanation, re.MULTILINE)
            if o not in manual
        ] == []
    kinds = re.findall(r"^  ([a-z-]+) ", kubetape("help", "faults").stdout, re.MULTILINE)
    assert {"hold", "restart"} < set(kinds)
    assert [kind for kind in kinds if f"`{kind}" not in manual] == []


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "Usage: kubetape"),
        ("sevre", 'did you mean "serve"?'),
        ("tape exprot t", 'did you mean "tape export"?'),
        ("serve --falt hold", 'did you mean "--fault"?'),
        ("serve --fault", "--fault needs a value"),
        ("serve kubectl", "put -- before a COMMAND"),
        ("serve --", "no COMMAND follows"),
        ("serve --listen 8080", "not an address"),
        ("serve --api-version 1.12", "choose from 1.37, 1.36"),
        ("serve --seed=-1", "not a whole number"),
        ("serve --kubeconfig-out absent/k", "cannot write absent/k"),
        ("record", "-o TAPE"),
        ("record -o t --duration 0", "more than 0"),
        ("replay", "usage: kubetape replay TAPE"),
        ("replay t --speed 0", 'neither "max" nor a number'),
        ("replay t --as sheduler", 'did you mean "scheduler"?'),
        ("replay t --as gc --checks no-overcommit", "unknown check for this role"),
        ("replay t --json", "needs --as"),
        (f"replay {ROOT}/fixtures/tapes/full-node.tape --from 1h", "past the end of the tape"),
        ("test scheduler", "name the subject after --"),
        ("test scheduler --shard 0/2", "is not I/N"),
        ("test scheduler --quick=yes", "takes no value"),
    ],
)
def test_bad_usage_is_explained(words, complaint):
    run = kubetape(*words.split(), code=2)
    assert complaint in run.stderr
    assert run.stdout == ""


def test_a_copy_of_the_program_works_anywhere(tmp_path):
    shutil.copy(KUBETAPE, tmp_path)
    assert b"gc/cascade" in subprocess.check_output(["./kubetape", "test", "--list"])
    assert subprocess.call(["./kubetape", "serve", "--", "true"]) == 0
