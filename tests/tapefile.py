"""Reads a tape by docs/tape-format.md alone, with none of kubetape's code."""

import json
import struct

import lmdb
import zstandard

RESOURCE, ADDED, MODIFIED, DELETED, READY, GAP, NOTE = range(1, 8)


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
