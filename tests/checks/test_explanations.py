"""What a verdict tells a person beyond its outcome."""

import json

import pytest

from harness import ROOT, SCHEDULER, kubetape, script
from tapefile import notes

TAPE = ROOT / "fixtures/tapes/full-node.tape"
COMMANDS = {
    "test": (["test", "scheduler/node-recreated"], "results/scheduler/node-recreated.tape"),
    "replay": (["replay", TAPE, "--as", "scheduler", "--save", "run.tape"], "run.tape"),
}


@pytest.mark.parametrize(("command", "saved"), COMMANDS.values(), ids=COMMANDS)
def test_the_last_words_of_a_subject_are_shown_and_kept_off_the_tape(command, saved, tmp_path):
    words = r"seq 100000; printf 'port \033[2Jtaken \377\n\n%0400d\r\n' 0 >&2; exit 1"
    said = kubetape(*command, "--", script(tmp_path / "subject", words), code=3).stdout
    assert f"ends:\n    | 100000\n    | port \\u001b[2Jtaken \ufffd\n    | {'0' * 300}...\n" in said
    [note] = [note for note in notes(saved) if note["note"] == "verdict"]
    assert "taken" not in json.dumps(note)


@pytest.mark.parametrize(
    ("words", "tail"),
    [
        ("echo one; printf two", ["one", "two"]),
        (r"printf 'a\0b\nc'", ["a\x1ab", "c"]),
        ("echo", None),
        (":", None),
    ],
)
def test_they_are_in_the_json(words, tail):
    run = kubetape(*COMMANDS["replay"][0], "--json", "--", "sh", "-c", words, code=3)
    assert json.loads(run.stdout).get("logTail") == tail


def test_a_subject_that_lives_is_not_quoted():
    subject = f"echo starting; exec {SCHEDULER} --bug forget-pods-of-deleted-node"
    said = kubetape(*COMMANDS["test"][0], "--", "sh", "-c", subject, code=1).stdout
    assert "starting" not in said


def test_a_crash_is_not_passed_off_as_the_scenario_s_bug(tmp_path):
    (tmp_path / "s.yaml").write_text(
        "role: controller\nsource: https://example.com/1\n"
        "steps: [{create: {configmap: {name: c}}}, {wait: 1m}]"
    )
    subject = """
from kubernetes import client, config, watch
config.load_kube_config()
next(watch.Watch().stream(client.CoreV1Api().list_namespaced_config_map, "default"))
1 / 0"""
    said = kubetape("test", "s.yaml", "--", "/usr/bin/python3", "-c", subject, code=1).stdout
    assert "alive: the subject exited with code 1" in said
    assert "    | ZeroDivisionError" in said
    assert "example.com" not in said


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ("recreate-node name=absent", "nothing matched it"),
        ("recreate-node name=a at=1h", "its time never came"),
        ("status code=500 verb=watch nth=99", "nth= or chance= passed over all that it matched"),
    ],
)
def test_it_says_why_a_fault_never_fired(fault, why):
    options = ["--speed", "max", "--settle", "100ms", "--fault", fault]
    assert why in kubetape("replay", TAPE, *options, "--", SCHEDULER, code=3).stderr


def test_a_verdict_quotes_no_credential(tmp_path):
    address = "postgres://app:kV9x2mQ7pL@db/shop"
    dying = script(tmp_path / "subject", f"echo cannot reach {address}; exit 1")
    scenario = tmp_path / "address.yaml"
    scenario.write_text(
        "role: scheduler\n"
        "steps:\n"
        "  - create: {configmap: {name: c, with: {data: {url: none}}}}\n"
        f"  - expect: {{configmap: c, matches: {{data: {{url: '{address}'}}}}, within: 1s}}\n"
    )
    for subject, code in [(dying, 3), (SCHEDULER, 1)]:
        said = kubetape("test", scenario, "--junit", "junit.xml", "--", subject, code=code).stdout
        for shown in said, (tmp_path / "junit.xml").read_text():
            assert "postgres://" in shown
            assert "kV9x2mQ7pL" not in shown
