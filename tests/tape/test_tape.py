"""Tapes: their order, their export, and damage to them."""

import json
import random
import resource
import signal

import pytest

import tapefile
from harness import ROOT, brief, configmap, exported, kubetape, make_tape, manifest, node, pod


def at_version(thing, version):
    return {**thing, "metadata": {**thing["metadata"], "resourceVersion": str(version)}}


def test_the_cluster_s_order_is_restored(tmp_path):
    tape = make_tape(
        tmp_path / "t.tape",
        [at_version(pod("later"), 9), at_version(node("earlier"), 8)],
        (1, "ADDED", at_version(pod("dependent"), 12)),
        (2, "ADDED", at_version(node("opaque"), "x")),
        (3, "ADDED", at_version(configmap("owner"), 11)),
        (4, "MODIFIED", at_version(pod("dependent"), 13)),
    )
    lines = exported(tape)
    assert [brief(line)[1] for line in lines] == [
        "earlier",
        "later",
        "owner",
        "dependent",
        "opaque",
        "dependent",
    ]
    assert [line["time"][17:19] for line in lines] == ["00", "00", "01", "01", "02", "04"]


def test_an_export_imports_to_the_same(tmp_path):
    odd = manifest("Mouse", "m", "example.com/v1", big=12345678901234567890123, text="\U0001f600<")
    lines = [
        {
            "time": "2025-01-01T00:00:00.000000000Z",
            "type": "ADDED",
            "object": odd,
            "resource": "mice",
        },
        {
            "time": "2025-01-01T00:00:01.000000001Z",
            "type": "ADDED",
            "object": at_version(pod("p"), 50),
            "unordered": True,
        },
        {
            "time": "2025-01-01T00:00:02.000000000Z",
            "type": "DELETED",
            "object": at_version(node("a"), 5),
        },
    ]
    (tmp_path / "in").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)))
    kubetape("tape", "import", "in", "-o", "t.tape")
    assert exported("t.tape") == lines


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{", "in:2: unexpected end of JSON input"),
        ({"type": "CHANGED"}, "must be ADDED, MODIFIED or DELETED"),
        ({"time": "yesterday"}, "must be in RFC 3339"),
        ({"object": {"kind": "Pod"}}, "has no apiVersion"),
        ({"object": manifest("Pod", "p")}, "a Pod must have a namespace"),
    ],
)
def test_a_bad_line_is_named_and_leaves_no_tape(tmp_path, line, complaint):
    good = {"time": "2025-01-01T00:00:00Z", "type": "ADDED", "object": node("a")}
    (tmp_path / "in").write_text(
        f"{json.dumps(good)}\n{line if isinstance(line, str) else json.dumps(good | line)}"
    )
    assert complaint in kubetape("tape", "import", "in", "-o", "t.tape", code=2).stderr
    assert not (tmp_path / "t.tape").exists()


def test_a_part_has_a_gap_that_was_found_after_many_late_events() -> None:
    minute = 60 * 10**9
    large = configmap("c") | {"data": {"a": "x" * 1_000_000}}
    resource = {"name": "configmaps", "kind": "ConfigMap", "namespaced": True}
    early = "1970-01-01T00:01:01Z"
    tapefile.write(
        "t.tape",
        (tapefile.RESOURCE, 0, minute, 0, {"apiVersion": "v1", "resource": resource}),
        (tapefile.ADDED, 0, minute, 0, configmap("c")),
        (tapefile.READY, 0, minute, 0, {}),
        *((tapefile.MODIFIED, 0, n * minute, n, large) for n in range(2, 14)),
        (tapefile.MARK, 0, 14 * minute, 13, {"until": early}),
        (tapefile.GAP, 0, 15 * minute, 0, {"from": early, "reason": "behind"}),
    )
    assert "1 gap" in kubetape("tape", "export", "t.tape", "--until", "2s").stderr
    assert "gap" not in kubetape("tape", "export", "t.tape", "--until", "0s").stderr


def test_a_tape_of_format_1_opens_whole():
    tape = ROOT / "tests/data/format-1.tape"
    assert kubetape("tape", "export", tape).stdout == tape.with_suffix(".jsonl").read_text()
    assert "format 1" in kubetape("tape", "info", tape).stdout


@pytest.mark.parametrize(
    ("contents", "complaint"),
    [(None, "No such file"), (b"", "it is empty"), (b"{}\n" * 9000, "is not a tape")],
)
def test_what_is_no_tape(tmp_path, contents, complaint):
    if contents is not None:
        (tmp_path / "x").write_bytes(contents)
    for command in (["tape", "info"], ["tape", "export"], ["replay"]):
        assert complaint in kubetape(*command, "x", code=2).stderr


def test_damage_gives_an_error_or_the_right_data(tmp_path):
    generator = random.Random(1)
    events = [
        (n + 1, "ADDED", {**configmap(f"c{n}"), "data": {"a": generator.randbytes(20).hex() * 200}})
        for n in range(150)
    ]
    tape = make_tape(tmp_path / "t.tape", [node("a")], *events)
    whole, expected = tape.read_bytes(), kubetape("tape", "export", tape).stdout
    refused = 0
    for round_ in range(100):
        damaged = bytearray(whole)
        if round_ % 10 == 0:
            del damaged[generator.randrange(len(whole)) :]
        else:
            # LMDB's own structures are at the start and the end of each page.
            page = 4096 * generator.randrange(len(whole) // 4096)
            place = generator.choice(
                [
                    generator.randrange(160),
                    4095 - generator.randrange(300),
                    generator.randrange(4096),
                ]
            )
            damaged[page + place] ^= 1 << generator.randrange(8)
        (tmp_path / "damaged").write_bytes(damaged)
        run = kubetape("tape", "export", "damaged", code=None)
        assert run.stdout == expected if run.returncode == 0 else expected.startswith(run.stdout), (
            round_
        )
        assert run.returncode in (0, 2)
        refused += run.returncode == 2
    assert refused > 10


def test_a_tape_that_cannot_grow_is_not_left_half_made(tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (64 << 10, 64 << 10))

    thing = {**configmap("c"), "data": {"a": random.Random(1).randbytes(200_000).hex()}}
    line = json.dumps({"time": "2025-01-01T00:00:00Z", "type": "ADDED", "object": thing})
    run = kubetape(
        "tape",
        "import",
        "-",
        "-o",
        "t.tape",
        "--keep-values=data",
        input=line,
        preexec_fn=limit_files,
        restore_signals=False,
        code=2,
    )
    assert "cannot write t.tape" in run.stderr
    assert not (tmp_path / "t.tape").exists()
