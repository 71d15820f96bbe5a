"""Damaged tapes from the command line. tests/unit/test_damage.c has the sweeps."""

import random
import re
import resource
import struct
from pathlib import Path

import lmdb
import pytest
import zstandard

from harness import ROOT, configmap, exported, kubetape, make_tape, node
from tapefile import find_blocks, flipped

PAGE = resource.getpagesize()
ROOT_AT, TRANSACTION_AT = 128, 144  # in a meta page
ADVICE = "`kubetape tape cut --salvage` keeps what is whole"
pytestmark = pytest.mark.xdist_group("damage")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The bytes and the export of a tape of four blocks, and where each block lies."""
    noise = random.Random(1)
    events = [
        (n + 1, "ADDED", {**configmap(f"c{n}"), "data": {"a": noise.randbytes(999).hex() * 25}})
        for n in range(40)
    ]
    tape = make_tape(tmp_path_factory.mktemp("sample") / "t.tape", [node("a")], *events)
    blocks = find_blocks(tape)
    assert len(blocks) == 4
    return tape.read_bytes(), exported(tape), blocks


def refusal(contents, command=("tape", "verify")):
    Path("bad.tape").write_bytes(contents)
    complaint = kubetape(*command, "bad.tape", code=2).stderr
    assert ADVICE in complaint
    return complaint


def salvage(*options, code=0):
    run = kubetape("tape", "cut", "bad.tape", "--salvage", "-o", "new.tape", *options, code=code)
    assert Path("new.tape").exists() == (code == 0)
    return run.stderr


def test_a_cut_tape_is_salvaged_up_to_the_cut(sample):
    whole, lines, blocks = sample
    assert f"cut short at byte {blocks[2] + 99}" in refusal(whole[: blocks[2] + 99])
    assert re.search(r"salvaged (the first )?26 .*, up to 2025-01-01T00:00:22.000Z", salvage())
    assert exported("new.tape") == lines[:23]


def test_nothing_after_a_lost_block_is_salvaged(sample):
    whole, lines, blocks = sample
    for command in (["tape", "export"], ["tape", "info"], ["tape", "log"], ["replay"]):
        complaint = refusal(flipped(whole, blocks[1] + 99), command)
        assert "damaged at record 16 of 44" in complaint
    assert "salvaged the first 15 of at least 44 records" in salvage()
    assert exported("new.tape") == lines[:12]


def test_bad_json_under_a_right_checksum_is_damage_too(tmp_path):
    """A replay finds this only when it gets there, so it lies beyond what is read ahead."""
    big = {**configmap("c"), "data": {"a": "x" * 600_000}}
    make_tape(tmp_path / "bad.tape", [node("a")], *((n * 60, "ADDED", big) for n in range(1, 20)))
    with lmdb.open("bad.tape", subdir=False, lock=False) as file, file.begin(write=True) as state:
        key = max(key for key, _ in state.cursor() if key.startswith(b"b"))
        block = zstandard.decompress(state.get(key)).replace(b'"data":', b'"data";')
        state.put(key, zstandard.ZstdCompressor(write_checksum=True).compress(block))
    assert "is damaged at record" in kubetape("tape", "verify", "bad.tape", code=2).stderr
    told = kubetape("replay", "bad.tape", "--speed", "max", code=2).stderr
    assert re.search("serving.*is damaged at record", told, re.S)


def test_all_is_salvaged_without_the_meta_pages(sample):
    whole, lines, _ = sample
    assert "its first pages are damaged" in refusal(bytes(2 * PAGE) + whole[2 * PAGE :])
    assert "all 44 records of bad.tape are whole" in salvage()
    assert exported("new.tape") == lines


def test_a_block_alone_is_salvaged_and_the_loss_of_the_header_is_told(sample):
    whole, lines, blocks = sample
    frame = zstandard.ZstdDecompressor().decompressobj()
    frame.decompress(whole[blocks[0] :])
    refusal(whole[blocks[0] : len(whole) - len(frame.unused_data)])
    told = salvage()
    assert "it may have had more" in told
    assert "the header is lost" in told
    assert exported("new.tape") == lines[:12]


def test_a_salvage_takes_the_options_of_a_cut(sample):
    whole, _, blocks = sample
    refusal(whole[: blocks[2]])
    salvage("--name", "c2*")
    lines = exported("new.tape")
    assert [line["object"]["metadata"]["name"] for line in lines] == ["c2", "c20", "c21"]


def test_nothing_is_salvaged_without_the_start(sample):
    whole, _, blocks = sample
    refusal(flipped(whole, blocks[0] + 99))
    assert "its first block is lost" in salvage(code=2)


def test_a_plain_cut_gets_what_follows_a_block_that_no_longer_matters(tmp_path):
    events = [
        (n + 1, "MODIFIED", {**configmap("c"), "data": {"a": str(n).ljust(300)}})
        for n in range(3700)
    ]
    tape = make_tape(tmp_path / "t.tape", [configmap("c")], *events)
    whole = tape.read_bytes()
    refusal(flipped(whole, find_blocks(tape)[1] + 99))
    kubetape("tape", "cut", "bad.tape", "--from", "3698s", "-o", "new.tape")
    found = [line["object"]["data"]["a"].strip() for line in exported("new.tape")]
    assert found == ["3697", "3698", "3699"]


def test_the_meta_pages_cannot_select_an_older_state(sample):
    whole = sample[0]
    numbers = [struct.unpack_from("Q", whole, page * PAGE + TRANSACTION_AT)[0] for page in (0, 1)]
    older = numbers.index(min(numbers))
    # Each leaves two numbers in a row, each on its proper page.
    for page, number in ((older, max(numbers) + 1), (1 - older, min(numbers) - 1)):
        damaged = bytearray(whole)
        struct.pack_into("Q", damaged, page * PAGE + TRANSACTION_AT, number)
        assert "do not agree on which of its states is the newest" in refusal(damaged)
    damaged = bytearray(whole)
    old_root = struct.unpack_from("Q", whole, older * PAGE + ROOT_AT)[0]
    struct.pack_into("Q", damaged, (1 - older) * PAGE + ROOT_AT, old_root)
    assert f"page {old_root} has two uses" in refusal(damaged)


@pytest.mark.parametrize("compact", [False, True])
def test_a_copy_by_lmdb_is_not_taken_for_damage(compact):
    tape = ROOT / "tests/data/format-1.tape"
    with (
        lmdb.open(str(tape), subdir=False, readonly=True, lock=False) as file,
        Path("copy.tape").open("wb") as copy,
    ):
        file.copyfd(copy.fileno(), compact=compact)
    assert "is whole" in kubetape("tape", "verify", "copy.tape").stdout


def test_a_cut_without_room_leaves_no_tape(sample):
    Path("t.tape").write_bytes(sample[0])

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40 << 10, 40 << 10))

    run = kubetape("tape", "cut", "t.tape", "-o", "new.tape", preexec_fn=limit_files, code=2)
    assert "cannot write new.tape" in run.stderr
    assert not Path("new.tape").exists()
