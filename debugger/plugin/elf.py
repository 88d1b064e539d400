"""The little of an ELF file that gdb's Python does not tell."""

import struct
from typing import Callable, Iterator, NamedTuple

PT_LOAD = 1
PT_TLS = 7
PF_X = 1
SHT_SYMTAB = 2
HEADER_SIZE = 64


class Segment(NamedTuple):
    kind: int
    flags: int
    offset: int
    address: int
    file_size: int
    size: int
    alignment: int


class Section(NamedTuple):
    kind: int
    offset: int
    size: int
    link: int


class File:
    def __init__(self, read: Callable[[int, int], bytes]) -> None:
        """`read` takes an offset and a size."""
        self.read = read
        fields = struct.unpack("<24xQQQ8xH2xH2x", read(0, HEADER_SIZE))
        self.entry, segments, sections, segment_count, section_count = fields
        self.segment_table = range(segments, segments + 56 * segment_count, 56)
        self.section_table = range(sections, sections + 64 * section_count, 64)

    def segments(self) -> Iterator[Segment]:
        for offset in self.segment_table:
            yield Segment(*struct.unpack("<IIQQ8xQQQ", self.read(offset, 56)))

    def sections(self) -> list[Section]:
        return [Section(*struct.unpack("<4xI16xQQI", self.read(offset, 44))) for offset in self.section_table]

    @property
    def size(self) -> int:
        return max([self.section_table.stop, *(each.offset + each.file_size for each in self.segments())])

    def loaded_bytes(self) -> bytes:
        """Without the header, which stripping changes."""
        loaded = (each for each in self.segments() if each.kind == PT_LOAD)
        return b"".join(self.read(each.offset, each.file_size) for each in loaded)[HEADER_SIZE:]

    def symbol(self, name: str) -> int | None:
        sections, wanted = self.sections(), name.encode() + b"\0"
        for table in (each for each in sections if each.kind == SHT_SYMTAB):
            names = self.read(sections[table.link].offset, sections[table.link].size)
            if wanted in names:
                for start, address in struct.iter_unpack("<I4xQ8x", self.read(table.offset, table.size)):
                    if names.startswith(wanted, start):
                        return int(address)
        return None
