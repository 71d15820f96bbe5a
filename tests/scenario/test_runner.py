"""`test`: choosing scenarios, running them side by side, and its reports."""

import json
import os
import pty
import signal
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import KUBETAPE, SCHEDULER, is_alive, kubetape, script
from lib.client import wait_for

STEPS = {
    "good": "steps: [{sync: pods}]",
    "bad": 'source: "https://example.com/?a&b"\nsteps: [{expect: {pod: p, within: 10ms}}]',
    "advice": "tags: [advisory]\nsteps: [{expect: {pod: p, within: 10ms}}]",
    "vague": "tags: [advisory, slow]\nsteps: [{await: {pod: p, within: 10ms}}]",
    "stuck": "steps: [{await: {pod: p, within: 10ms}}]",
    "needy": "needs: {extender: true}\nsteps: [{sync: pods}]",
    "choosy": "needs: {lists: [leases]}\nsteps: [{sync: pods}]",
    "long": "tags: [slow]\nsteps: [{expect: {pod: p, never: 1h}}]",
}


@pytest.fixture(autouse=True)
def mine(tmp_path, own_folder):
    (tmp_path / "mine").mkdir()
    for name, text in STEPS.items():
        (tmp_path / f"mine/{name}.yaml").write_text(f"role: scheduler\n{text}\n")


def run(*arguments, code=0):
    words = [f"mine/{word}.yaml" if word in STEPS else word for word in arguments]
    return kubetape("test", *words, "--", SCHEDULER, code=code)


def listed(*arguments):
    return [line.split()[0] for line in kubetape("test", "--list", *arguments).stdout.splitlines()]


def test_choosing_scenarios():
    everything = listed("scheduler")
    assert len(everything) == 49
    assert listed("gc/cascade", "gc/cascade", "mine/good.yaml") == ["gc/cascade", "good"]
    slow = {"scheduler/assumed-pod-recreated", "scheduler/lagging-watch", "scheduler/slow-extender"}
    assert set(everything) - set(listed("scheduler", "--quick")) == slow
    shares = [listed("scheduler", "--shard", f"{number}/4") for number in (1, 2, 3, 4)]
    assert sorted(name for share in shares for name in share) == sorted(everything)
    assert (
        'did you mean "scheduler/node-recreated"?' in run("scheduler/node-recreate", code=2).stderr
    )


def read_tap(text):
    """Whether Perl's harness passes it."""
    Path("run.tap").write_text(text)
    proof = subprocess.run(["prove", "--exec", "cat", "run.tap"], capture_output=True, text=True)
    assert "Parse errors" not in proof.stdout
    return proof.returncode == 0


def read_junit():
    """The exit code that the report stands for."""
    suite = ElementTree.parse("junit.xml").find("testsuite")
    tags = [child.tag for case in suite for child in case]
    counts = [len(suite), *map(tags.count, ("failure", "error", "skipped"))]
    assert [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")] == counts
    return 1 if "failure" in tags else 3 if "error" in tags else 0


def merges_as(code, *folders):
    tap = kubetape("merge", *folders, "--tap", "--junit", "junit.xml", code=code)
    assert (read_tap(tap.stdout), read_junit()) == (code == 0, code)
    report = json.loads(kubetape("merge", *folders, "--json", code=code).stdout)
    assert report["outcome"] == {0: "pass", 1: "fail", 3: "inconclusive"}[code]
    return report.get("reason", "")


@pytest.mark.parametrize(
    ("names", "known", "code", "reason"),
    [
        ("good advice vague needy choosy", "", 0, ""),
        ("advice", "", 0, ""),
        ("bad needy", "bad", 0, ""),
        ("good stuck", "stuck", 3, ""),
        ("bad stuck", "", 1, ""),
        ("good", "good", 1, ""),
        ("needy choosy", "needy", 3, "nothing was tested: every scenario was skipped"),
        ("needy vague", "", 3, "nothing was tested: no scenario passed or failed"),
    ],
)
def test_every_report_agrees_with_the_exit_code(names, known, code, reason):
    Path("known").write_text(known)
    options = ["--expect", "known", "--shard", "1/1", "--tap", "--junit", "junit.xml"]
    tap = run(*names.split(), *options, code=code)
    assert (read_tap(tap.stdout), read_junit()) == (code == 0, code)
    assert reason in tap.stderr
    assert merges_as(code, "results") == reason


def test_a_shard_that_skipped_all_is_no_pass_but_the_whole_may_be():
    for shard, code, reason in (1, 0, ""), (2, 3, "was skipped"), (3, 0, "0 runs"):
        share = run("good", "needy", "--shard", f"{shard}/3", "-o", shard, code=code)
        assert reason in share.stderr
    assert merges_as(0, 1, 2, 3) == ""
    assert merges_as(3, 1, 3) == "shard 2 of 3 is missing"


def test_an_interrupted_run_is_no_pass_in_any_report(start, tmp_path):
    Path("mine/long.yaml").write_text(
        Path("mine/long.yaml").read_text().replace("slow", "advisory")
    )
    subject = script(tmp_path / "s", f"touch started; exec {SCHEDULER}")
    options = ["--shard", "1/1", "--tap", "--junit", "junit.xml"]
    running = start("test", "mine/long.yaml", *options, "--", subject)
    wait_for("the subject", Path("started").exists)
    running.stop(3)
    assert (read_tap(running.stdout), read_junit()) == (False, 3)
    assert merges_as(3, "results") == "a shard was interrupted"


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("a # SKIP", "a # SKIP"),
        ("a \\# SKIP", "a \\# SKIP"),
        ("a\nok 2 - b", "a\\nok 2 - b"),
        ('<\ufffe&\x1b"\x9b\udcff>', '<\\ufffe&\\u001b"\\u009b\ufffd>'),
    ],
)
def test_a_name_is_only_a_name_in_tap_and_junit(name, shown):
    Path("mine/bad.yaml").rename(f"{name}.yaml")
    tap = run(f"{name}.yaml", "--tap", "--junit", "junit.xml", code=1).stdout
    assert not read_tap(tap)
    assert ElementTree.parse("junit.xml").find(".//testcase").get("name") == shown


@pytest.mark.parametrize("text", ["# ours\rbad\r", "gc/cascade\n\ufeffbad\xa0# ours\r\n"])
def test_known_failures_may_be_saved_pasted_or_joined_in_any_way(text):
    Path("known").write_bytes(text.encode())
    assert "a known failure" in run("bad", "--expect", "known").stdout


def test_a_name_with_a_hash_can_be_listed_as_known():
    Path("mine/bad.yaml").rename("bug #7.yaml")
    Path("known").write_text("bug #7  # since May\n")
    assert "a known failure" in run("bug #7.yaml", "--expect", "known").stdout


def test_reports(tmp_path):
    report = json.loads(
        run("mine", "--quick", "--json", "--junit", "new/junit.xml", "-o", "out", code=1).stdout
    )
    assert {result["name"]: result["outcome"] for result in report["results"]} == {
        "good": "pass",
        "bad": "fail",
        "advice": "fail",
        "stuck": "inconclusive",
        "needy": "skipped",
        "choosy": "skipped",
    }
    suite = ElementTree.parse(tmp_path / "new/junit.xml").find("testsuite")
    assert {case.get("name"): [child.tag for child in case] for case in suite} == {
        "good": [],
        "bad": ["failure"],
        "advice": ["skipped"],
        "stuck": ["error"],
        "needy": ["skipped"],
        "choosy": ["skipped"],
    }
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == [
        "6",
        "1",
        "1",
        "3",
    ]
    assert "source: https://example.com/?a&b" in suite.find("testcase[@name='bad']/failure").text
    kept = {path.name for path in (tmp_path / "out").iterdir()}
    assert kept == {"index.html"} | {
        f"{name}.{kind}" for name in ("bad", "advice", "stuck") for kind in ("tape", "log", "html")
    }
    assert "verdict   fail" in kubetape("tape", "info", "out/bad.tape").stdout
    assert list((tmp_path / "tmp").iterdir()) == []


def test_tap():
    lines = run("good", "bad", "advice", "needy", "--tap", code=1).stdout.splitlines()
    assert [line.partition(" it ")[0] for line in lines if not line.startswith("#")] == [
        "TAP version 13",
        "1..4",
        "ok 1 - good",
        "not ok 2 - bad",
        "not ok 3 - advice # TO" + "DO advisory",
        "ok 4 - needy # SKIP",
    ]


def test_a_known_failure_passes_until_it_is_fixed(tmp_path):
    (tmp_path / "known").write_text("# for now\nbad  # ours\n\ngc/cascade\n")
    assert "a known failure" in run("bad", "good", "--expect", "known").stdout
    (tmp_path / "known").write_text("good\n")
    assert "take it off the list" in run("good", "--expect", "known", code=1).stdout
    (tmp_path / "known").write_text("\ngc/cascde\n")
    assert (
        'known:2: unknown scenario "gc/cascde"' in run("good", "--expect", "known", code=2).stderr
    )


def test_repeats_have_their_own_seeds_and_one_testcase(tmp_path):
    output = run(
        "bad", "--repeat", 3, "--jobs", 2, "--seed", 10, "--junit", "j.xml", "--json", code=1
    ).stdout
    assert [(result["run"], result["seed"]) for result in json.loads(output)["results"]] == [
        (1, 10),
        (2, 11),
        (3, 12),
    ]
    assert len(ElementTree.parse(tmp_path / "j.xml").findall(".//testcase")) == 1
    assert "bad failed 2 of 2 runs" in run("bad", "--repeat", 2, code=1).stdout


def test_patience_stretches_deadlines():
    assert "waited 50ms in vain" in run("bad", "--patience", 5, code=1).stdout


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("exit 9", "the subject exited with code 9, and never connected"),
        ("trap '' TERM; yes", "the subject never connected in 1.2s"),
        ("exit 0", "the subject exited with code 0, and never connected"),
    ],
)
def test_a_subject_that_crashes_hangs_or_daemonises(tmp_path, body, reason):
    subject = script(tmp_path / "s", f"(setsid sleep 600 & echo $! >pid); {body}")
    patience = 0.02 if "1.2s" in reason else 1
    run = kubetape("test", "mine/good.yaml", "--patience", patience, "--", subject, code=3)
    assert reason in run.stdout
    assert not is_alive((tmp_path / "pid").read_text().strip())
    assert (tmp_path / "results/good.log").stat().st_size < 9 << 20


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process(start, tmp_path, how):
    subject = script(tmp_path / "s", f"echo $$ >>pids; exec {SCHEDULER}")
    running = start("test", "mine/long.yaml", "--repeat", 3, "--jobs", 2, "--", subject)
    path = tmp_path / "pids"
    pids = wait_for(
        "both subjects",
        lambda: path.exists() and len(found := path.read_text().split()) == 2 and found,
    )
    running.stop(3 if how == signal.SIGINT else -how, how)
    wait_for("the subjects to go", lambda: not any(map(is_alive, pids)))
    assert running.stdout.count("the run was interrupted") == (3 if how == signal.SIGINT else 0)


def test_a_terminal_gets_live_progress():
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(
            KUBETAPE,
            [KUBETAPE, "test", "mine/long.yaml", "--", SCHEDULER],
            {**os.environ, "TERM": "xterm"},
        )
    screen = b""
    while b"step 1 of 1: expect" not in screen:
        screen += os.read(terminal, 4096)
    os.write(terminal, b"\x03")
    while b"1 inconclusive" not in screen:
        screen += os.read(terminal, 4096)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 3
    os.close(terminal)
    assert b"0 of 1 done, 1 running" in screen
    assert b"\033[2A" in screen
