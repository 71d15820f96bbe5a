"""`tape info`, `log`, `export`, `cut` and `verify`, and seeking in a long tape."""

import json
import random
import struct
from pathlib import Path

import lmdb
import pytest
import yaml

from harness import (
    MAPS,
    PODS,
    brief,
    configmap,
    exported,
    kubetape,
    make_tape,
    manifest,
    names,
    node,
    pod,
)
from recording import events, info, state


def tape(command, *arguments, **options):
    return kubetape("tape", command, "t.tape", *arguments, **options)


def labelled(name, app, **more):
    return pod(name, metadata={"labels": {"app": app}, **more.pop("metadata", {})}, **more)


@pytest.fixture
def story():
    make_tape(
        "t.tape",
        [node("a"), labelled("web-0", "web"), configmap("settings", namespace="shop")],
        (2, "MODIFIED", labelled("web-0", "web", on="a")),
        (2.5, "ADDED", labelled("db-0", "db", metadata={"namespace": "shop"})),
        (4, "MODIFIED", labelled("web-0", "old", on="a")),
        (6, "DELETED", configmap("settings", namespace="shop")),
        (8, "ADDED", node("b")),
    )


def test_info_counts(story):
    told = info()
    figures = ("seconds", "objects", "events", "gaps", "eventsPerSecond", "peakEventsPerSecond")
    assert [told[name] for name in figures] == [8, 3, 5, 0, 0.625, 2]
    assert told["resources"]["pods"] == {"objects": 1, "added": 1, "modified": 2, "deleted": 0}
    plain = tape("info").stdout
    assert "8s from 2025-01-01T00:00:00Z" in plain
    assert "3 objects at the start, then 5 events, of 3 resources" in plain


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("", "MODIFIED web-0,ADDED db-0,MODIFIED web-0,DELETED settings,ADDED b"),
        ("--resources Node,cm", "DELETED settings,ADDED b"),
        ("--exclude pods", "DELETED settings,ADDED b"),
        ("-n shop", "ADDED db-0,DELETED settings"),
        ("-l app=web", "MODIFIED web-0,DELETED web-0"),
        ("-l app=old", "ADDED web-0"),
        ("--name *-0 --from 3s", "EXISTS web-0,EXISTS db-0,MODIFIED web-0"),
        ("--from 2025-01-01T01:00:05+01:00 --until 7s", "DELETED settings"),
    ],
)
def test_log_chooses(story, choice, expected):
    lines = [line.split() for line in tape("log", *choice.split()).stdout.splitlines()]
    found = [f"{words[2]} {words[4].rpartition('/')[2]}" for words in lines]
    assert sorted(found) == sorted(expected.split(","))


def test_log_shows_the_fields_that_changed():
    def web(*images, **metadata):
        containers = [{"name": name, "image": image} for name, image in images]
        return pod("web", metadata=metadata, containers=containers)

    after = web(("new", "x"), ("main", "2"), labels={"a.io/b": "2"}, resourceVersion="8")
    make_tape(
        "t.tape",
        [web(("main", "1"), labels={"a.io/b": "1", "c": ""}, resourceVersion="7"), node("web")],
        (2, "MODIFIED", after),
    )
    assert tape("log", "--resources", "pods", "--name", "web", "--diff").stdout.splitlines() == [
        "2025-01-01T00:00:00.000Z      0.000s  EXISTS    pods default/web  Pending",
        "2025-01-01T00:00:02.000Z      2.000s  MODIFIED  pods default/web  Pending",
        '    ~ metadata.labels["a.io/b"]: "1" -> "2"',
        '    - metadata.labels.c: ""',
        '    ~ spec.containers[main].image: "1" -> "2"',
        '    + spec.containers[new]: {"name":"new","image":"x"}',
    ]


def test_a_moment_as_yaml_loads_into_the_fake(story, serve):
    assert set(state(at="1s")) == {"a", "web-0", "settings"}
    assert set(state(at="end")) == {"a", "b", "web-0", "db-0"}
    Path("then.yaml").write_text(tape("export", "--at", "3s").stdout)
    fake = serve("--load", "then.yaml")
    assert names(fake.get("/api/v1/pods")["items"]) == ["web-0", "db-0"]
    assert fake.get(f"{PODS}/web-0")["spec"]["nodeName"] == "a"


def test_yaml_keeps_every_string_a_string(serve):
    words = ["no", "Y", "~", "", "0644", "1e3", "12:30", "2025-01-01", " a", "a: b", "a #b", "<<"]
    words += ["a\n", " a\n\n", "\n", "a\r\nb", "\t", "é\U0001f600", "\x85\u2028", "\x00", "=", ".5"]
    data = {f"k{number}": word for number, word in enumerate(words)} | {"on": "x", "007": "y"}
    make_tape("t.tape", [configmap("c") | {"data": data}])
    text = tape("export", "--at", "0s").stdout
    assert yaml.safe_load(text)["data"] == data
    Path("c.yaml").write_text(text)
    assert serve("--load", "c.yaml").get(f"{MAPS}/c")["data"] == data


def test_a_cut_starts_from_the_state_at_its_start(story):
    tape("cut", "-o", "part.tape", "--from", "3s", "--until", "7s", "-n", "shop")
    told = info("part.tape")
    assert (told["start"][:19], told["seconds"]) == ("2025-01-01T00:00:03", 4)
    assert told["filter"] == "--namespace shop"
    assert set(state(tape="part.tape", at="0s")) == {"a", "settings", "db-0"}
    assert events("part.tape") == [("DELETED", "settings")]
    assert Path("part.tape").stat().st_mode & 0o777 == 0o600
    tape("cut", "-o", "whole.tape")
    assert exported("whole.tape") == exported("t.tape")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("cut -o t.tape", "never overwritten"),
        ("cut -o new --from 1h", "--from is past the end of the tape, which lasts 8s"),
        ("cut -o new --from 5s --until 1s", "--until is before --from"),
        ("cut -o new --resources podz", 'did you mean "pods"?'),
        ("log --from noon", "neither a duration"),
        ("log -l a=(", "selector"),
        ("export --at 2024-01-01T00:00:00Z", "--at is before the start of the tape"),
        ("export --at 1s --from 1s", "goes with neither"),
    ],
)
def test_a_bad_choice_is_named(story, words, complaint):
    assert complaint in tape(*words.split(), code=2).stderr
    assert not Path("new").exists()


def spoil(key):
    with lmdb.open("t.tape", subdir=False, lock=False) as file, file.begin(write=True) as stored:
        value = stored.get(key)
        stored.put(key, value[:-1] + bytes([value[-1] ^ 1]))


def test_seeking_gives_the_right_state_and_reads_nothing_that_it_can_skip(start):
    generator = random.Random(1)
    history, present, moments = [], {}, {}
    for second in range(1, 4001):
        name = f"c{generator.randrange(20)}"
        thing = configmap(name, resourceVersion=str(second)) | {"data": {"a": "x" * 900}}
        kind = "ADDED" if name not in present else generator.choice(["DELETED", *["MODIFIED"] * 3])
        history.append((second, kind, thing))
        present = {
            k: v
            for k, v in (present | {name: str(second)}).items()
            if k != name or kind != "DELETED"
        }
        moments[second] = present
    make_tape("t.tape", [node("a")], *history)

    def versions(things):
        return {t["metadata"]["name"]: t["metadata"]["resourceVersion"] for t in things}

    for second in (1, 1000, 1500, 2500, 4000):
        assert versions(state("--resources", "cm", at=f"{second}s").values()) == moments[second]
    assert "is whole: 4004 records" in tape("verify").stdout

    with (
        lmdb.open("t.tape", subdir=False, readonly=True, lock=False) as file,
        file.begin() as stored,
    ):
        blocks = [key for key, _ in stored.cursor() if key.startswith(b"b")]
    spoil(blocks[1])
    assert "damaged" in tape("verify", code=2).stderr
    lines = tape("export", "--from", "3998s", "--resources", "cm").stdout.splitlines()
    assert [brief(json.loads(line)) for line in lines[-2:]] == [
        (kind, thing["metadata"]["name"]) for _, kind, thing in history[-2:]
    ]
    replay = start("replay", "t.tape", "--from", "3900s", "--speed", "max")
    replay.says("played 100 events")
    assert set(names(replay.client().get(MAPS)["items"])) == set(present)


def test_verify_checks_the_indexes_too():
    filler = {"data": {"a": "x" * 600}}
    history = [(second, "MODIFIED", configmap("c") | filler) for second in range(1, 1500)]
    make_tape("t.tape", [configmap("c")], *history)
    spoil(b"i" + struct.pack(">Q", 0))
    assert info()["events"] == 1499
    assert "damaged" in tape("verify", code=2).stderr


@pytest.mark.parametrize("more", [{}, {"name": "same"}])
def test_a_log_compares_lists_without_names_of_their_own_by_position(more):
    def widget(*ports):
        return manifest("Widget", "w", "example.com/v1", rules=[{"port": p} | more for p in ports])

    make_tape("t.tape", [widget(1, 2)], (1, "MODIFIED", widget(1, 3, 4)))
    lines = tape("log", "--diff").stdout.splitlines()
    assert lines[-2] == "    ~ rules[1].port: 2 -> 3"
    assert json.loads(lines[-1].removeprefix("    + rules[2]: ")) == {"port": 4} | more


def test_an_import_notes_that_a_watch_broke_off():
    events = [
        {"time": "2025-01-01T00:00:00Z", "type": "ADDED", "object": configmap("c")},
        {"type": "ERROR", "object": {"kind": "Status", "message": "too old resource version"}},
    ]
    text = "\n".join(map(json.dumps, events))
    told = kubetape("tape", "import", "-", "-o", "t.tape", input=text).stderr
    assert "events may be missing: too old resource version" in told
    assert "too old resource version" in tape("info").stdout
