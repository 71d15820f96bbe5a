"""What fuzzing has learnt and found is run again, without libFuzzer."""

import os
import re
import subprocess
import tarfile

import pytest

from harness import BUILD, ROOT

FOLDER = ROOT / "tests/fuzz"
TARGETS = re.findall(r'\{"(\w+)", fuzz_', (FOLDER / "targets.c").read_text())


@pytest.mark.parametrize("target", TARGETS)
def test_the_corpus_and_the_findings_break_nothing(target, tmp_path):
    with tarfile.open(FOLDER / "corpus.tar.xz") as archive:
        members = (each for each in archive if each.name.startswith(f"./{target}/"))
        archive.extractall(tmp_path, members)
    corpus = sorted((tmp_path / target).iterdir())
    assert corpus
    inputs = [*corpus, *sorted(FOLDER.glob(f"findings/{target}-*"))]
    run = subprocess.run(
        [BUILD / "tests/fuzz/fuzz", *inputs],
        env={**os.environ, "FUZZ_TARGET": target},
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        timeout=240,
    )
    assert run.returncode == 0, run.stderr[run.stderr.rfind(b"input /") :].decode(errors="replace")
    assert run.stderr.count(b"input /") >= len(inputs)
