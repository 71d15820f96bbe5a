"""The build refuses an include that goes against the order of the folders, and a circle."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT


def layers(added):
    """Runs it on a copy of the tree with those files. Gives its complaint, or None."""
    for folder in {path.parts[len(ROOT.parts)] for path in ROOT.glob("*/meson.build")} | {"tools"}:
        shutil.copytree(ROOT / folder, folder)
    objects = []
    for name, text in added.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
        if "#include" not in text:
            objects.append({"file": f"../{name}", "output": f"{name}.o"})
            subprocess.run(["cc", "-c", name, "-o", f"{name}.o"], check=True)
    Path("compile_commands.json").write_text(json.dumps(objects, indent=2))
    command = [ROOT / "tools/layers", ".", "stamp", "stamp.d"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert Path("stamp").exists() == (run.returncode == 0)
    return run.stderr if run.returncode else None


@pytest.mark.parametrize(
    ("source", "header", "complaint"),
    [
        ("checks/new.c", "fakeapi/watch/watches.h", None),
        ("checks/new.c", "fakeapi/watch/watch.h", "is private to fakeapi"),
        ("fakeapi/extender.h", "fakeapi/request/state.h", "is private to fakeapi"),
        ("fakeapi/watch/new.c", "fakeapi/faults/faults.h", "may not use fakeapi/faults"),
        ("recorder/new.c", "fakeapi/watch/watch.h", "recorder may not use fakeapi"),
        ("checks/new.h", "replay/run.h", "checks may not use replay"),
        ("tools/reference/new.c", "replay/run.h", "tools/reference may not use replay"),
        ("common/base/new.c", "../fakeapi/watch/watch.h", "is not a path from the root"),
        ("common/other/new.c", "common/base/text.h", "its folder has no place in the order"),
    ],
)
def test_an_include(source, header, complaint):
    said = layers({source: f'#include "{header}"\n'})
    assert (said is None) == (complaint is None)
    assert not said or (said.startswith(f"{source}:1: ") and complaint in said)


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize(
    "use", ['#include "checks/{}.h"\n', "extern int {0}; int *to_{0} = &{0};\n"]
)
def test_a_circle_of_three_modules(use, is_closed):
    uses = {"first": "second", "second": "third", "third": "first" if is_closed else "fourth"}
    said = layers(
        {f"checks/{name}.c": f"int {name} = 1;\n{use.format(uses[name])}" for name in uses}
    )
    assert (said is not None) == is_closed
    assert not said or ("in a circle" in said and all(f"checks/{name}" in said for name in uses))


def test_the_build_runs_that_check():
    assert "tools/layers" in subprocess.check_output(
        ["ninja", "-C", BUILD, "-t", "commands"], text=True
    )
