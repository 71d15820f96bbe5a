"""No command replaces, extends or removes a file that is not an earlier output of the same kind."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import KUBETAPE, ROOT, SCHEDULER, kubetape, real
from lib.releases import NEWEST

TAPE = ROOT / "fixtures/tapes/full-node.tape"
SCENARIO = "role: scheduler\nsteps: [{expect: {pod: p, within: 10ms}}]\n"
KUBECONFIG = """\
clusters: [{name: kubetape, cluster: {server: "https://a.example", certificate-authority-data: ""}}]
users: [{name: kubetape, user: {token: precious}}]
contexts: [{name: kubetape, context: {cluster: kubetape, user: kubetape}}]
"""
OTHERS = {
    "tape": TAPE.read_bytes(),
    "kubeconfig": KUBECONFIG.encode(),
    "scenario": SCENARIO.encode(),
    "page": b"<!DOCTYPE html><title>mine</title>",
    "script": b"#!/bin/sh\n",
}
# Each command, and a file that it may write.
OUTPUTS = [
    ("serve --save new.tape --kubeconfig-out out -- touch ran", "out"),
    ("serve --save new.tape --log out -- touch ran", "out"),
    (f"report {TAPE} -o out", "out"),
    ("test s.yaml --junit out -- touch ran", "out"),
    ("test s.yaml -o . -- touch ran", "s.tape"),
    ("test s.yaml -o . --repeat 2 -- touch ran", "s-2.html"),
    ("test s.yaml -o . --shard 1/1 -- touch ran", "results.json"),
    ("explore --as gc --runs 1 -o . -- touch ran", "explore.json"),
    ("explore --as gc --runs 1 -o . -- touch ran", "exit-1-after-gap.yaml"),
]


@pytest.fixture(autouse=True)
def scenario(own_folder: None) -> None:
    Path("s.yaml").write_text(SCENARIO)


@pytest.mark.parametrize(("words", "name"), OUTPUTS)
def test_a_file_of_another_kind_is_refused_before_the_work(words: str, name: str) -> None:
    def is_refused() -> None:
        assert name in kubetape(*words.split(), code=2).stderr
        assert not Path("ran").exists()
        assert not Path("new.tape").exists()

    path = Path(name)
    for contents in OTHERS.values():
        path.write_bytes(contents)
        is_refused()
        assert path.read_bytes() == contents
    path.rename("elsewhere")
    path.symlink_to("elsewhere")
    is_refused()
    assert (path.is_symlink(), path.read_bytes()) == (True, contents)
    path.unlink()
    path.mkdir()
    is_refused()


@pytest.mark.parametrize(
    ("words", "code", "start"),
    [
        ("serve --kubeconfig-out OUT -- true", 0, "apiVersion"),
        ("serve --log OUT -- echo hello", 0, "hello"),
        (f"report {TAPE} -o OUT", 0, "<!DOCTYPE"),
        (f"test s.yaml --shard 1/1 --junit OUT -- {SCHEDULER}", 1, "<?xml"),
    ],
)
def test_an_empty_file_an_earlier_output_and_a_stream_will_do(
    words: str, code: int, start: str
) -> None:
    Path("out").touch()
    for _ in range(2):
        kubetape(*words.replace("OUT", "out").split(), code=code)
        assert Path("out").read_text().startswith(start)
    with open("captured", "a") as captured:
        print("earlier", file=captured, flush=True)
        command = [KUBETAPE, *words.replace("OUT", "/dev/stdout").split()]
        assert subprocess.run(command, stdout=captured, timeout=240).returncode == code
    assert start in Path("captured").read_text()


def test_a_log_of_json_lines_is_a_log() -> None:
    line = json.dumps({"msg": "seen", "apiVersion": "v1", "kind": "Pod", "steps": 2})
    for _ in range(2):
        kubetape("serve", "--log", "out.json", "--", "echo", line)
    assert Path("out.json").read_text() == f"{line}\n" * 2


def test_a_link_to_a_stream_stays_a_link() -> None:
    Path("page").symlink_to(os.devnull)
    kubetape("report", TAPE, "-o", "page")
    assert Path("page").is_symlink()


def test_a_kubeconfig_is_ours_until_another_context_joins_it() -> None:
    def configure(*words: str) -> None:
        command = [real(NEWEST, "kubectl"), "--kubeconfig=k", "config", *words]
        subprocess.run(command, check=True)

    serve = ["serve", "--kubeconfig-out", "k", "--", "true"]
    kubetape(*serve)
    configure("set-context", "--current", "--namespace=mine")
    kubetape(*serve)
    ours = Path("k").read_text()
    for entry in ("set-context", "set-cluster", "set-credentials"):
        Path("k").write_text(ours)
        configure(entry, "work")
        kubetape(*serve, code=2)
        assert "name: work" in Path("k").read_text()
    Path("k").write_text(f"{ours}---\n{KUBECONFIG}")
    kubetape(*serve, code=2)
    Path("k").write_text(json.dumps(yaml.safe_load(ours)))
    kubetape(*serve)


@pytest.mark.parametrize("role", [[], ["--as", "scheduler"]])
def test_a_pass_does_not_remove_a_saved_run_of_its_name(role: list[str]) -> None:
    kubetape("serve", "--save", "s.tape", *role, "--", "true", code=None)
    saved = Path("s.tape").read_bytes()
    Path("s.yaml").write_text("role: scheduler\nsteps: [{sync: pods}]\n")
    kubetape("test", "s.yaml", "-o", ".", "--", SCHEDULER, code=2)
    assert Path("s.tape").read_bytes() == saved


@pytest.mark.parametrize(
    ("one", "other"),
    [("--save", "--log"), ("--save", "--kubeconfig-out"), ("--log", "--kubeconfig-out")],
)
def test_two_outputs_do_not_share_a_file(one: str, other: str) -> None:
    kubetape("serve", one, "x", other, "./x", "--", "touch", "ran", code=2)
    assert not Path("ran").exists()


def test_merge_is_as_careful() -> None:
    kubetape("test", "s.yaml", "--shard", "1/1", "--", SCHEDULER, code=1)
    shutil.copy(TAPE, "t.tape")
    assert kubetape("merge", "results", "--junit", "t.tape", code=2).stdout == ""
    kubetape("merge", "results", "--junit", "results/results.json", code=2)
    assert Path("t.tape").read_bytes() == OTHERS["tape"]
