"""Reads and writes a tape by docs/internals/tape-format.md alone, with none of kubetape's code."""

import json
import struct

import lmdb
import zstandard

RESOURCE, ADDED, MODIFIED, DELETED, READY, GAP, NOTE, MARK = range(1, 9)


def records(path):
    """Each is (type, stream, time, revision, JSON)."""
    with (
        lmdb.open(str(path), subdir=False, readonly=True, lock=False) as file,
        file.begin() as state,
    ):
        assert state.get(b"kubetape") == b"1"
        total = json.loads(zstandard.decompress(state.get(b"summary")))["records"]
        found = []
        while len(found) < total:
            number = struct.pack(">Q", len(found))
            block = zstandard.decompress(state.get(b"b" + number))
            assert block.startswith(number)
            at = len(number)
            while at < len(block):
                *head, size = struct.unpack_from(">BIqqI", block, at)
                at += 25 + size
                found.append((*head, json.loads(block[at - size : at])))
        return found


def notes(path):
    return [record[-1] for record in records(path) if record[0] == NOTE]


def write(path: str, *all_records: tuple[int, int, int, int, object], **header: object) -> None:
    """Writes a closed recording, with a block for each record."""
    pack = zstandard.ZstdCompressor(write_checksum=True).compress
    summary = {"records": len(all_records), "end": all_records[-1][2], "closed": True}
    with lmdb.open(path, subdir=False, lock=False) as file, file.begin(write=True) as state:
        state.put(b"kubetape", b"1")
        state.put(
            b"header",
            pack(json.dumps({"source": "record", **header}, separators=(",", ":")).encode()),
        )
        state.put(b"summary", pack(json.dumps(summary).encode()))
        for number, (*head, document) in enumerate(all_records):
            key, body = (
                struct.pack(">Q", number),
                json.dumps(document, separators=(",", ":")).encode(),
            )
            state.put(b"b" + key, pack(key + struct.pack(">BIqqI", *head, len(body)) + body))


def find_blocks(tape):
    whole = tape.read_bytes()
    with lmdb.open(str(tape), subdir=False, readonly=True, lock=False) as file, file.begin() as at:
        return [whole.index(value) for key, value in at.cursor() if key.startswith(b"b")]


def flipped(whole, byte, mask=1):
    return whole[:byte] + bytes([whole[byte] ^ mask]) + whole[byte + 1 :]
