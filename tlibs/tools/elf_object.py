"""Edits the names in an x86-64 ELF relocatable object.

objcopy can do the same, but takes one process for each of some 1,500 archive members.
"""

import struct
from dataclasses import dataclass, replace
from itertools import islice

WEAK = 2
HIDDEN = 2
SYMBOL_TABLE = 2
EXECUTABLE = 4

SECTION = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")


@dataclass
class Section:
    name_offset: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int
    entry_size: int


@dataclass
class Symbol:
    name: str
    binding: int
    kind: int
    visibility: int
    section: int
    value: int
    size: int

    @property
    def defined(self) -> bool:
        return self.section != 0


def string_at(strings: bytes, start: int) -> str:
    end = strings.index(0, start)
    return strings[start:end].decode()


class ElfObject:
    """Changed tables go to the end of the file, so no offset or symbol index moves."""

    def __init__(self, data: bytes) -> None:
        if data[:6] != b"\x7fELF\x02\x01":
            raise ValueError("not a 64-bit little-endian ELF object")
        self._data = data
        (self._sections_offset,) = struct.unpack_from("<Q", data, 0x28)
        count, self._section_names = struct.unpack_from("<HH", data, 0x3C)
        offsets = (self._sections_offset + index * SECTION.size for index in range(count))
        self.sections = [Section(*SECTION.unpack_from(data, offset)) for offset in offsets]
        self._changed: dict[int, bytearray] = {}
        self._table = next((i for i, s in enumerate(self.sections) if s.kind == SYMBOL_TABLE), None)
        self.globals = [] if self._table is None else self._read_globals(self.sections[self._table])

    def contents(self, section: Section) -> bytes:
        start, end = section.offset, section.offset + section.size
        return self._data[start:end]

    def find_section(self, name: str) -> Section:
        names = self.contents(self.sections[self._section_names])
        (found,) = (section for section in self.sections if string_at(names, section.name_offset) == name)
        return found

    def replace_contents(self, section: Section, contents: bytes) -> None:
        """Takes effect in to_bytes."""
        self._changed[self.sections.index(section)] = bytearray(contents)

    def retire_init_section(self) -> None:
        """An enclave never runs .init, and sgx_sign refuses one that has it."""
        names = self.contents(self.sections[self._section_names])
        for section in self.sections:
            if names.startswith(b".init\0", section.name_offset):
                self.rename_section(section, ".text.retired_init")

    def rename_section(self, section: Section, name: str) -> None:
        section.name_offset = self._add_string(self._section_names, name)

    def add_weak_alias(self, symbol: Symbol, name: str) -> None:
        self.globals.append(replace(symbol, name=name, binding=WEAK))

    def to_bytes(self) -> bytes:
        if self._table is not None:
            self._changed[self._table] = self._pack_symbols(self.sections[self._table])
        data = bytearray(self._data)
        sections = [replace(section) for section in self.sections]
        for index, contents in self._changed.items():
            data += bytes(-len(data) % 8)
            sections[index].offset, sections[index].size = len(data), len(contents)
            data += contents
        for index, section in enumerate(sections):
            SECTION.pack_into(data, self._sections_offset + index * SECTION.size, *vars(section).values())
        return bytes(data)

    def _read_globals(self, table: Section) -> list[Symbol]:
        strings = self.contents(self.sections[table.link])
        entries = islice(SYMBOL.iter_unpack(self.contents(table)), table.info, None)
        return [
            Symbol(string_at(strings, name), info >> 4, info & 15, *rest)
            for name, info, *rest in entries
        ]

    def _pack_symbols(self, table: Section) -> bytearray:
        packed = bytearray(self.contents(table)[: table.info * SYMBOL.size])
        for symbol in self.globals:
            name = self._add_string(table.link, symbol.name)
            info = symbol.binding << 4 | symbol.kind
            packed += SYMBOL.pack(name, info, symbol.visibility, symbol.section, symbol.value, symbol.size)
        return packed

    def _add_string(self, table: int, text: str) -> int:
        if table not in self._changed:
            self._changed[table] = bytearray(self.contents(self.sections[table]))
        strings = self._changed[table]
        strings += text.encode() + b"\0"
        return len(strings) - len(text.encode()) - 1
