"""The build refuses an include that goes against the order of the folders."""

import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT


@pytest.mark.parametrize(
    ("source", "header", "complaint"),
    [
        ("checks/new.c", "fakeapi/watch/watch.h", None),
        ("recorder/new.c", "fakeapi/watch/watch.h", "recorder may not use fakeapi"),
        ("checks/new.h", "replay/run.h", "checks may not use replay"),
        ("tools/reference/new.c", "replay/run.h", "tools/reference may not use replay"),
        ("common/base/new.c", "../fakeapi/watch/watch.h", "is not a path from the root"),
        ("common/other/new.c", "common/base/text.h", "its folder has no place in the order"),
    ],
)
def test_an_include(source, header, complaint):
    for folder in {path.parts[len(ROOT.parts)] for path in ROOT.glob("*/meson.build")} | {"tools"}:
        shutil.copytree(ROOT / folder, folder)
    Path(source).parent.mkdir(exist_ok=True)
    Path(source).write_text(f'#include "{header}"\n')
    command = [ROOT / "tools/layers", ".", "stamp", "stamp.d"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert Path("stamp").exists() == (run.returncode == 0) == (complaint is None)
    assert not complaint or (run.stderr.startswith(f"{source}:1: ") and complaint in run.stderr)


def test_the_program_is_not_built_without_that_check():
    command = ["ninja", "-C", BUILD, "-t", "commands", "kubetape"]
    assert "tools/layers" in subprocess.check_output(command, text=True)
