"""The promises of docs/reference/compatibility.md.

If one of these fails, change the code. The files in data/ stand for what users have written and
recorded, so they never change; a release that adds something adds a file.
"""

import base64
import gzip
import json
import lzma
import re
import shlex
import shutil
from pathlib import Path

import jsonschema
import lmdb
import pytest
import yaml

import tapefile
from harness import MAPS, ROOT, SCHEDULER, exported, kubetape, version_of
from lib.client import Client
from recording import by_name, info, state

DATA = ROOT / "tests/data"
TAPES = sorted(DATA.glob("*.tape"))
SCENARIOS = sorted(DATA.glob("scenario-?.yaml"))
INTERFACES = {
    path.stem: yaml.safe_load(path.read_text()) for path in sorted(DATA.glob("interface-*.yaml"))
}
TYPES = {dict: "object", list: "list", str: "string", bool: "boolean", type(None): "null"}


def each(part):
    return [
        pytest.param(value, id=f"{release} {name}")
        for release, interface in INTERFACES.items()
        for name, value in interface[part].items()
    ]


def is_within(old, new):
    """Whether `new` is `old`, but for members that have been added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and is_within(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def notes_in_report(tape):
    kubetape("report", tape, "-o", "report.html")
    packed = re.search(r'class="index">(.*?)<', Path("report.html").read_text())[1]
    return [note[-1] for note in json.loads(gzip.decompress(base64.b64decode(packed)))["notes"]]


def contents(tape):
    """All that kubetape finds in it. `--from end` reads by way of the indexes."""
    return {
        "events": exported(tape),
        "info": {**info(tape), "tape": None},
        "notes": notes_in_report(tape),
        "end": state(tape=tape),
        "endByIndex": by_name(
            json.loads(line)["object"]
            for line in kubetape("tape", "export", tape, "--from", "end").stdout.splitlines()
        ),
    }


@pytest.mark.parametrize("tape", TAPES, ids=lambda tape: tape.name)
def test_an_old_tape_opens_whole(tape, start):
    then = json.loads(lzma.decompress(tape.with_suffix(".json.xz").read_bytes()))
    copy = Path(shutil.copy(tape, "."))
    kubetape("tape", "verify", copy)
    now = contents(copy)
    assert [part for part in then if not is_within(then[part], now[part])] == []
    assert [event["object"] for event in now["events"]] == [e["object"] for e in then["events"]]
    assert now["end"] == now["endByIndex"] == then["end"]
    start("replay", copy, "--speed", "max").says(f"played {then['info']['events']} event")
    assert copy.read_bytes() == tape.read_bytes()


def test_the_old_tapes_have_every_record_of_their_format():
    page = (ROOT / "docs/internals/tape-format.md").read_text()
    rows = dict(re.findall(r"^\| ([\d, ]+) \| [a-z, ]+ \| (.*) \|$", page, re.MULTILINE))
    records = [record for tape in TAPES for record in tapefile.records(tape)]
    assert {record[0] for record in records} == {int(n) for row in rows for n in row.split(",")}
    kinds = {record[-1]["note"] for record in records if record[0] == tapefile.NOTE}
    assert kinds == set(re.findall(r"`(\w+)`", rows["7"]))
    outage = str(DATA / "format-1-outage.tape")
    with lmdb.open(outage, subdir=False, readonly=True, lock=False) as file, file.begin() as at:
        assert at.get(b"i" + bytes(8))


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_an_old_scenario_gives_its_verdicts(scenario):
    def verdict(*flags):
        run = kubetape("test", "--json", scenario, "--", SCHEDULER, *flags)
        return json.loads(run.stdout)["results"][0]

    schema = json.loads((ROOT / "suites/scenario.schema.json").read_text())
    jsonschema.validate(yaml.safe_load(scenario.read_text()), schema)
    correct = verdict()
    assert correct["outcome"] == "pass", correct
    [failure] = verdict("--bug", "forget-pods-of-deleted-node")["failures"]
    assert failure["check"] == "no-overcommit"


@pytest.mark.parametrize("line", each("flags"))
def test_old_flags_are_understood(line):
    """Options are read before --help is heeded, so a wrong one would give 2."""
    Path("file").write_text("hold")
    assert kubetape(*shlex.split(line), "--help").stdout
    kubetape(*shlex.split(line), "--no-such-flag", "--help", code=2)


def shape(value, path=""):
    """Each member's place and type, as in "faults[].id=number"."""
    found = {f"{path}={TYPES.get(type(value), 'number')}"} if path else set()
    if isinstance(value, dict):
        for key, member in value.items():
            # Objects of Kubernetes are not ours to promise.
            found |= shape({} if key == "object" else member, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for element in value:
            found |= shape(element, f"{path}[]")
    return found


def perform(step, client):
    """Gives its exit code or status, and the JSON that it gave, if any."""
    if "request" in step:
        method, path = step["request"].split()
        answer = client.send(method, path, step.get("body"))
        return answer.code, answer.json if "json" in answer.headers["Content-Type"] else None
    words = shlex.split(step["run"].replace("SCHEDULER", str(SCHEDULER)))
    run = kubetape(*words, code=None)
    if words[:2] == ["tape", "export"]:
        return run.returncode, json.loads(run.stdout.splitlines()[0])
    return run.returncode, json.loads(run.stdout) if "--json" in words and run.stdout else None


def transcript(session, start, monkeypatch):
    for name, text in session.get("files", {}).items():
        Path(name).write_text(text)
    Path("data").symlink_to(DATA)
    Path("full-node.tape").symlink_to(ROOT / "fixtures/tapes/full-node.tape")
    if "server" not in session:
        yield from ((step, *perform(step, None)) for step in session["steps"])
        return
    client = start(*shlex.split(session["server"])).client()
    monkeypatch.setenv("KUBECONFIG", str(client.kubeconfig))
    watcher = Client(client.kubeconfig, "watcher")
    with watcher.watch(f"{MAPS}?resourceVersion={version_of(client, MAPS)}"):
        yield from ((step, *perform(step, client)) for step in session["steps"])


@pytest.mark.parametrize("session", each("sessions"))
def test_old_commands_and_requests_get_their_answers(session, start, monkeypatch):
    for step, code, answer in transcript(session, start, monkeypatch):
        assert code == step["code"], (step, answer)
        assert set(step.get("members", "").split()) - shape(answer) == set(), (step, answer)
        assert is_within(step.get("values", answer), answer), (step, answer)
