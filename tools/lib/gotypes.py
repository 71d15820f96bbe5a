"""Reads struct types and their tags from the reflection tables of a 64-bit Go executable.

The layouts are those of Go's runtime: a 48-byte type header, then what the kind adds, then, for a
named type, the record that holds its package path.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

MAP, POINTER, SLICE, STRUCT = 21, 22, 23, 25
SCALARS = {1: "bool", 2: "int64", 5: "int32", 6: "int64", 8: "byte", 14: "double", 24: "string"}
HEADER = 48
LOADED_SEGMENT, RELOCATION_SECTION, RELATIVE_RELOCATION = 1, 4, 8


@dataclass
class Field:
    name: str
    type: int
    tags: dict[str, str]


class Executable:
    """Types are named by their addresses."""

    def __init__(self, path: Path) -> None:
        # pyelftools refuses these files, whose section links conda-forge's relocation leaves stale.
        file = path.read_bytes()
        segments_at, sections_at = struct.unpack_from("<QQ", file, 32)
        segment_count, _, section_count, names_index = struct.unpack_from("<HHHH", file, 56)
        segments = file[segments_at : segments_at + 56 * segment_count]
        self.memory = bytearray()
        for kind, _, at, address, _, size, _, _ in struct.iter_unpack("<IIQQQQQQ", segments):
            if kind == LOADED_SEGMENT:
                self.memory += bytes(max(0, address - len(self.memory)))
                self.memory[address : address + size] = file[at : at + size]
        table = file[sections_at : sections_at + 64 * section_count]
        sections = list(struct.iter_unpack("<IIQQQQ24x", table))
        for name, kind, _, address, at, size in sections:
            name_at = sections[names_index][4] + name
            if kind == RELOCATION_SECTION:
                self.relocate(file[at : at + size])
            elif file[name_at : file.index(0, name_at)].endswith(b".typelink"):
                self.links = [link for (link,) in struct.iter_unpack("<i", file[at : at + size])]
                links_address = address
        self.find_type_base(links_address)

    def relocate(self, relocations: bytes) -> None:
        for address, kind, value in struct.iter_unpack("<QQq", relocations):
            if kind == RELATIVE_RELOCATION:
                struct.pack_into("<Q", self.memory, address, value)

    def find_type_base(self, links_address: int) -> None:
        """Offsets count from an address that the module's record holds shortly before its slice
        of type links. Its place, and how names are stored, depend on the Go release: try each."""
        record = self.memory.index(struct.pack("<QQ", links_address, len(self.links)))
        for words_back in range(1, 12):
            for varint_lengths in (True, False):
                self.base = self.word(record - 8 * words_back)
                self.varint_lengths = varint_lengths
                if self.links_look_right():
                    return
        raise ValueError("found no Go type tables")

    def links_look_right(self) -> bool:
        try:
            sample = [self.base + offset for offset in self.links[:50]]
            return all(re.fullmatch(r"\*[ -~]+", self.spelling(type_)) for type_ in sample)
        except (IndexError, struct.error, UnicodeDecodeError):
            return False

    def word(self, address: int) -> int:
        return int(struct.unpack_from("<Q", self.memory, address)[0])

    def offset(self, address: int) -> int:
        return self.base + int(struct.unpack_from("<i", self.memory, address)[0])

    def string(self, address: int) -> tuple[str, int]:
        """A counted string, and the address after it."""
        first, second = self.memory[address], self.memory[address + 1]
        if not self.varint_lengths:
            length, start = first << 8 | second, address + 2
        elif first < 0x80:
            length, start = first, address + 1
        else:
            length, start = first & 0x7F | second << 7, address + 2
        return self.memory[start : start + length].decode(), start + length

    def spelling(self, type_: int) -> str:
        return self.string(self.offset(type_ + 40) + 1)[0]

    def kind(self, type_: int) -> int:
        return self.memory[type_ + 23] & 0x1F

    def element(self, type_: int) -> int:
        return self.word(type_ + HEADER + (8 if self.kind(type_) == MAP else 0))

    def full_name(self, type_: int) -> str:
        """ "k8s.io/api/core/v1.Pod" for a named struct or slice; "" for any other type."""
        size = {STRUCT: 32, SLICE: 8}.get(self.kind(type_))
        if size is None or not self.memory[type_ + 20] & 1:
            return ""
        package = self.offset(type_ + HEADER + size)
        if package == self.base:
            return ""
        return self.string(package + 1)[0] + "." + self.spelling(type_).rpartition(".")[2]

    def fields(self, type_: int) -> Iterator[Field]:
        start, count = self.word(type_ + HEADER + 8), self.word(type_ + HEADER + 16)
        for address in range(start, start + 24 * count, 24):
            record = self.word(address)
            name, after = self.string(record + 1)
            tags = self.string(after)[0] if self.memory[record] & 2 else ""
            yield Field(name, self.word(address + 8), dict(re.findall(r'(\w+):"([^"]*)"', tags)))

    def structs(self) -> dict[str, int]:
        """Every named struct that something points to, by full name."""
        pointers = (self.base + offset for offset in self.links)
        targets = (self.element(type_) for type_ in pointers if self.kind(type_) == POINTER)
        return {self.full_name(type_): type_ for type_ in targets if self.kind(type_) == STRUCT}
