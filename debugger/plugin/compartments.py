"""The compartments of one enclave. Its core loads each at the first ECALL, and again at a restart."""

import glob
import os
import struct
from typing import NamedTuple

import gdb  # type: ignore[import]

from . import elf, records, shim, symbols

CROSSING_OFFSET = 0xF00  # abi/compartments.h
ENTRY_SIZE = 24  # of nsgx_compartment_entry
GATE_FRAME_SIZE = 24  # what nsgx_gate_enter pushes after the registers; its passage is the second word
PASSAGE_TOP = 48


class Loaded(NamedTuple):
    record: records.Compartment
    symbol_file: str
    entry: int


def loads_the_same(path: str, packed: elf.File) -> bool:
    try:
        with open(path, "rb") as file:
            found = elf.File(lambda offset, size: os.pread(file.fileno(), size, offset))
            return list(found.segments()) == list(packed.segments()) and found.loaded_bytes() == packed.loaded_bytes()
    except (OSError, OverflowError, struct.error):
        return False


class Compartments:
    def __init__(self, enclave: records.Enclave, state: int, folder: str) -> None:
        self.enclave, self.state, self.folder = enclave, state, folder
        self.marker = 0
        self.loaded: dict[str, Loaded] = {}
        # For frames.py. By where the core entered a compartment that is waiting for it: its marked frame.
        self.requests: dict[int, int] = {}
        self.refresh()

    @staticmethod
    def of(enclave: records.Enclave, folder: str) -> "Compartments | None":
        offset = records.file_at(enclave.file.start).symbol("nsgx_compartments_state")
        return Compartments(enclave, enclave.image.start + offset, folder) if offset else None

    def refresh(self) -> None:
        """A restart has wiped the breakpoints, which gdb sets again only in a file that is new to it."""
        words = records.read_words(self.state, records.COMPARTMENTS_WORDS)
        self.marker = words[0]
        shim.set_compartments(self.enclave, words)
        for record in records.compartments_in(words):
            known = self.loaded.get(record.name)
            if known and known.record == record:
                continue
            if known:
                symbols.remove(known.symbol_file, known.entry)
            packed = records.file_at(record.file)
            path = self.linked_file(record.name, packed) or self.packed_file(record, packed, explains=not known)
            symbols.add(path, record.memory.start)
            self.loaded[record.name] = Loaded(record, path, record.memory.start + packed.entry)

    def linked_file(self, name: str, packed: elf.File) -> str | None:
        """The file in the enclave has no debug information, so that MRENCLAVE holds no folder's name."""
        for folder in (self.folder, os.getcwd()):
            for path in sorted(glob.glob(os.path.join(glob.escape(folder), f"*{glob.escape(name)}.so"))):
                if path.isprintable() and os.path.isfile(path) and loads_the_same(path, packed):
                    return path
        return None

    def packed_file(self, record: records.Compartment, packed: elf.File, explains: bool) -> str:
        if explains:
            gdb.write(
                f"sgx-gdb: compartment {record.name} has function names but no lines. For those, put the "
                f"ENCLAVE_{record.name}.so of the same build beside the enclave, or in gdb's current folder.\n",
                gdb.STDERR,
            )
        name = f"compartment-{self.enclave.process}-{record.memory.start:x}.so"
        return symbols.copy_of(name, range(record.file, record.file + packed.size))

    def drop(self) -> None:
        for each in self.loaded.values():
            symbols.remove(each.symbol_file, each.entry)

    def is_entry(self, address: int) -> bool:
        return any(0 <= address - each.entry < ENTRY_SIZE for each in self.loaded.values())

    def gate_frame(self, top: int) -> int | None:
        """Where the gate pushed the core's registers, if a thread is now in the call that began at `top`."""
        for registers in filter(None, map(shim.registers_of, shim.threads_of(self.enclave))):
            if registers["gs_base"] in self.enclave.image:
                (core_stack,) = records.read_words(registers["gs_base"] + CROSSING_OFFSET, 1)
                passage = records.read_words(core_stack, 2)[1] if core_stack else 0
                if passage and records.read_words(passage + PASSAGE_TOP, 1)[0] == top:
                    return core_stack + GATE_FRAME_SIZE
        return None
