"""The lines that docs/guides/libraries.md gives to Go and pytest users, run as they would."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import pytest

from harness import BUILD, ROOT
from lib import commands, golang, notes, releases
from pages import FENCE


def go_test(folder: Path) -> str:
    return golang.run_go(folder, "test", "-v", "-vet=off", "-count=1")


def python_test(folder: Path) -> str:
    return commands.run(folder, notes.python(folder), "-m", "pytest", "-v")


@pytest.mark.parametrize(("library", "run"), [("go", go_test), ("kopf", python_test)])
def test_a_user_s_test_passes_unless_its_fault_never_fires(
    library: str, run: Callable[[Path], str], tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PATH", f"{BUILD}:{os.environ['PATH']}")
    folder = notes.copy(library, tmp_path)
    try:
        assert re.search("PASS: TestARefused|test_a_refused.* PASSED", run(folder))
    except releases.UnavailableError as reason:
        pytest.skip(str(reason))
    [test] = (path for path in folder.iterdir() if path.name in ("main_test.go", "test_notes.py"))
    test.write_text(test.read_text().replace("name=board", "name=nothing"))
    with pytest.raises(RuntimeError, match="fired 0 times"):
        run(folder)


@pytest.mark.parametrize(("language", "files"), [("go", "go/*_test.go"), ("python", "kopf/*.py")])
def test_the_guide_shows_the_lines_that_run(language: str, files: str) -> None:
    page = (ROOT / "docs/guides/libraries.md").read_text()
    shown = [text for kind, text in FENCE.findall(page) if kind == language]
    sources = [path.read_text() for path in notes.NOTES.glob(files)]
    assert shown
    assert [text for text in shown if not any(text in source for source in sources)] == []
