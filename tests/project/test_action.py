"""The GitHub Action, run as a runner would. tools/try-install covers its step that builds."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import KUBETAPE, ROOT, SCHEDULER, is_alive, script
from lib.client import wait_for

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
BUGGY = f"{SCHEDULER} --bug forget-pods-of-deleted-node"
SCENARIOS = "scheduler/node-recreated\nscheduler/bind-refused\n"


class Job:
    def __init__(self, **inputs):
        assert set(inputs) <= set(ACTION["inputs"])
        defaults = {name: row.get("default", "") for name, row in ACTION["inputs"].items()}
        inputs = {**defaults, "kubetape": str(KUBETAPE), **inputs}
        building, self.step = ACTION["runs"]["steps"]
        assert building["if"] == "inputs.kubetape == ''"
        variables = {
            name: inputs[re.fullmatch(r"\$\{\{ inputs\.(\S+) }}", value)[1]]
            for name, value in self.step["env"].items()
        }
        assert len(variables) == len(inputs)
        for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
            Path(name).write_text("")
            variables[name] = str(Path(name).absolute())
        Path("step").write_text(self.step["run"])
        self.process = subprocess.Popen(
            [self.step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "step"],
            env={**os.environ, **variables, "GITHUB_ACTION_PATH": str(ROOT), "CI": "true"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def ends(self, code):
        self.log = self.process.communicate(timeout=240)[0]
        assert self.process.returncode == code, self.log
        written = dict(
            line.split("=", 1) for line in Path("GITHUB_OUTPUT").read_text().splitlines()
        )
        pattern = rf"\$\{{\{{ steps\.{self.step['id']}\.outputs\.(\S+) }}}}"
        self.outputs = {
            name: written.get(re.fullmatch(pattern, row["value"])[1], "")
            for name, row in ACTION["outputs"].items()
        }
        self.summary = Path("GITHUB_STEP_SUMMARY").read_text()
        obeyed = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        self.commands = re.findall(r"(?m)^\s*::(.*)", obeyed)
        return self


def test_the_example_workflow_passes(tmp_path):
    workflow = yaml.safe_load((ROOT / ".github/workflows/example.yml").read_text())
    [inputs] = [s["with"] for s in workflow["jobs"]["scheduler"]["steps"] if s.get("uses") == "./"]
    (tmp_path / "build").symlink_to(SCHEDULER.parent)
    job = Job(**{name: str(value).lower() for name, value in inputs.items()}).ends(0)
    assert job.outputs == {
        "outcome": "pass",
        "failed": "",
        "results": str(tmp_path / "results"),
        "junit": str(tmp_path / "results/junit.xml"),
    }
    assert "PASS scheduler/extender-error" in job.log
    assert "lagging-watch" not in job.log
    assert "<td>scheduler/node-recreated</td><td>passed</td>" in job.summary
    assert [command for command in job.commands if not command.startswith("warning ")] == []


def test_a_failure_is_annotated_and_explained():
    job = Job(suites=SCENARIOS, command=BUGGY, output="my results", options="--seed 7").ends(1)
    assert (job.outputs["outcome"], job.outputs["failed"]) == ("fail", "scheduler/node-recreated")
    [annotation] = job.commands
    assert annotation.startswith("error title=scheduler/node-recreated%3A failed::no-overcommit")
    assert "with seed 7" in job.log
    assert re.search(r"(?s)<pre>FAIL scheduler/node-recreated.*POST pods/.*</pre>", job.summary)
    assert Path(job.outputs["results"], "scheduler/node-recreated.html").exists()


def test_a_known_failure_passes_until_it_is_fixed():
    Path("known").write_text("scheduler/node-recreated\n")
    job = Job(suites=SCENARIOS, command=BUGGY, expect="known", shard="1/2").ends(0)
    assert (job.commands, "bind-refused</td>" in job.summary) == ([], False)
    job = Job(suites=SCENARIOS, command=str(SCHEDULER), expect="known", shard="1/2").ends(1)
    assert "listed as a known failure" in job.commands[0]


def test_an_advisory_failure_only_warns_and_skipping_everything_is_no_pass():
    steps = "steps: [{expect: {pod: p, within: 10ms}}]"
    Path("a\n::error::b.yaml").write_text(f"role: scheduler\ntags: [advisory]\n{steps}")
    [annotation] = Job(suites=".", command=str(SCHEDULER)).ends(0).commands
    assert annotation.startswith("warning title=a\\n%3A%3Aerror%3A%3Ab%3A advisory::")
    job = Job(suites="scheduler/extender-error", command=str(SCHEDULER)).ends(3)
    assert job.outputs["outcome"] == "inconclusive"
    assert job.commands == [
        "error title=the whole run%3A inconclusive::nothing was tested: every scenario was skipped"
    ]


def test_neither_inputs_nor_the_subject_give_commands(tmp_path):
    script(tmp_path / "my subject", 'echo "::error::<b>$1"; exit 1')
    job = Job(suites="scheduler/bind-refused", command="'./my subject' '$(touch ran)'").ends(3)
    assert job.outputs["outcome"] == "inconclusive"
    assert "::error::<b>$(touch ran)" in job.log
    assert not Path("ran").exists()
    assert [command.partition("%3A")[0] for command in job.commands] == [
        "error title=scheduler/bind-refused"
    ]
    assert "<b>" not in job.summary


@pytest.mark.parametrize(
    ("inputs", "complaint"),
    [
        ({"suites": ""}, "the input suites is empty"),
        ({"command": "'a"}, "the input command cannot be split"),
        ({"quick": "yes"}, "must be true or false"),
        ({"kubetape": "./absent"}, "No such file"),
        ({"suites": "sheduler"}, 'did you mean "scheduler"?'),
    ],
)
def test_bad_inputs_are_explained(inputs, complaint):
    Path("results").mkdir()
    Path("results/junit.xml").write_text("of an earlier step")
    job = Job(**{"suites": "scheduler", "command": "true", **inputs}).ends(2)
    assert complaint in job.log
    assert (job.outputs["outcome"], job.outputs["junit"], len(job.commands)) == ("error", "", 1)
    assert Path("results/junit.xml").read_text() == "of an earlier step"


def test_a_cancelled_job_stops_its_subject(tmp_path):
    script(tmp_path / "s", f"echo $$ >pid; exec {SCHEDULER}")
    job = Job(suites="scheduler/lagging-watch", command="./s")
    pid = wait_for("the subject", lambda: Path("pid").exists() and Path("pid").read_text().strip())
    job.process.send_signal(signal.SIGINT)
    assert "the run was interrupted" in job.ends(3).summary
    assert not is_alive(pid)
