"""Reads what libsgx_urts and the core of compartments keep for a debugger. abi/debugger.h defines it."""

import os
import struct
from typing import Iterator, NamedTuple

import gdb  # type: ignore[import]

from . import elf

VERSION = 1
PLAN_DEBUG, PLAN_SHARED, PLAN_DEVICE = 0x01, 0x02, 0x80
TCS_RECORD_WORDS = 8
MAX_AREAS = 14
COMPARTMENT_WORDS = 6
COMPARTMENTS_WORDS = 1 + MAX_AREAS * COMPARTMENT_WORDS


def read_words(address: int, count: int) -> tuple[int, ...]:
    return struct.unpack(f"<{count}Q", gdb.selected_inferior().read_memory(address, 8 * count))


def read_text(address: int) -> str:
    text = b""
    while b"\0" not in text:
        text += gdb.selected_inferior().read_memory(address + len(text), 64 - (address + len(text)) % 64).tobytes()
    return os.fsdecode(text.partition(b"\0")[0])


class Call(NamedTuple):
    outer: int
    tcs_address: int
    number: int
    frame: int

    @staticmethod
    def at(address: int) -> "Call":
        return Call(*read_words(address, 4))


class App(NamedTuple):
    version: int
    first: int
    marker: int
    bridge: int


def file_at(address: int) -> elf.File:
    return elf.File(lambda offset, size: bytes(gdb.selected_inferior().read_memory(address + offset, size)))


class Compartment(NamedTuple):
    load_count: int
    name: str
    file: int
    memory: range


def compartments_in(words: tuple[int, ...]) -> Iterator[Compartment]:
    """Of an nsgx_debugged_compartments."""
    for index in range(1, len(words), COMPARTMENT_WORDS):
        load_count, name, file, start, size = words[index : index + 5]
        if load_count:
            yield Compartment(load_count, read_text(name), file, range(start, start + size))


class Enclave(NamedTuple):
    app: App
    name: str
    plan_flags: int
    process: int
    image: range
    cell: range
    file: range
    entry: range
    tcs_count: int
    tcs_records: int

    def threads(self) -> dict[int, int]:
        """For each TCS's address, that of the innermost call on it, or 0."""
        words = read_words(self.tcs_records, self.tcs_count * TCS_RECORD_WORDS)
        return dict(zip(words[0::TCS_RECORD_WORDS], words[1::TCS_RECORD_WORDS]))

    def segments(self, kind: int) -> list[elf.Segment]:
        """A release enclave shows none."""
        return [each for each in file_at(self.file.start).segments() if each.kind == kind] if self.file else []

    @property
    def thread_local_size(self) -> int:
        """How far below FS the variables begin."""
        return next((each.size + -each.size % max(each.alignment, 1) for each in self.segments(elf.PT_TLS)), 0)

    @property
    def code(self) -> range:
        for each in self.segments(elf.PT_LOAD):
            if each.flags & elf.PF_X:
                return range(self.image.start + each.address, self.image.start + each.address + each.size)
        return range(0)

    def calls_on(self, tcs_address: int) -> list[Call]:
        """The innermost first."""
        calls: list[Call] = []
        address = self.threads()[tcs_address]
        while address and (not calls or Call.at(address).number < calls[-1].number):
            calls.append(Call.at(address))
            address = calls[-1].outer
        return calls


def enclaves_at(state: int) -> Iterator[Enclave]:
    app = App(*read_words(state, 4))
    if app.version != VERSION:
        raise gdb.GdbError("sgx-gdb: the app's libsgx_urts is of another release; use the sgx-gdb of that one")
    address, seen = app.first, set()
    while address and address not in seen:
        seen.add(address)
        address, name, flags, process, *bounds, tcs_count, tcs_records = read_words(address, 14)
        image, cell, file, entry = (range(start, start + size) for start, size in zip(bounds[0::2], bounds[1::2]))
        yield Enclave(app, read_text(name), flags, process, image, cell, file, entry, tcs_count, tcs_records)
