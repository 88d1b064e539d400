"""Turns the `syscall` instructions of a static library into calls, since each would be a trap in an enclave.

A call does not fit in two bytes. So the instruction and its neighbours move to a detour at the end of their
section, and a jump takes their place. The detour calls through the thread block, which needs no relocation.
An instruction with no neighbours that can move is left to trap.
"""

import os
import re
import struct
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from archive import Member

JUMP_SIZE = 5
# Added after a section's code, so that the jump fits in place of a last `syscall` and `ret`.
PADDING = b"\xcc" * 2

# Steps over the red zone and calls musl_thread.system_call (tlibs/libc/musl_private.h).
CALL = bytes.fromhex("488d642480" "64ff142520000000" "488da42480000000")

MEMBER = re.compile(r"^\S+:\s+file format ", re.MULTILINE)
SECTION = re.compile(r"^Disassembly of section (\S+):$", re.MULTILINE)
LABEL = re.compile(r"^([0-9a-f]+) <.*>:$", re.MULTILINE)
INSTRUCTION = re.compile(r"^ *([0-9a-f]+):\t(.*)$", re.MULTILINE)
MENTIONED_ADDRESS = re.compile(r"\b([0-9a-f]+) <")
RELOCATION_TO_CODE = re.compile(r"R_X86_64_\w+\s+(\.text[\w.]*)\+0x([0-9a-f]+)")
INDIRECT_JUMP = re.compile(r"\bjmpq? +\*")
# These mean the same at any address, unless they are relative to RIP or have a relocation.
MOVABLE = re.compile(r"(mov|lea|xor|or|and|add|sub|neg|not|test|cmp|sh[lr]|sar|push|pop|cl[tw]|cdq|cmov|set|ret|int3)")


@dataclass
class Instruction:
    start: int
    end: int
    text: str

    @property
    def is_system_call(self) -> bool:
        return self.text.strip() == "syscall"

    @property
    def is_movable(self) -> bool:
        return bool(MOVABLE.match(self.text)) and "%rip" not in self.text and "R_X86_64" not in self.text


@dataclass
class Code:
    """One section."""

    instructions: list[Instruction]
    targets: set[int] = field(default_factory=set)  # where something may jump to
    has_jump_table: bool = False  # whose targets are not known


def read_code(listing: str, size: int) -> Code:
    lines = [(int(start, 16), text) for start, text in INSTRUCTION.findall(listing)]
    ends = [start for start, _ in lines[1:]] + [size]
    code = Code([Instruction(start, end, text) for (start, text), end in zip(lines, ends)])
    code.instructions.append(Instruction(size, size + len(PADDING), "int3"))
    code.targets = {int(start, 16) for start in LABEL.findall(listing)}
    for _, text in lines:
        if "R_X86_64" not in text:
            code.targets.update(int(address, 16) for address in MENTIONED_ADDRESS.findall(text))
            code.has_jump_table |= bool(INDIRECT_JUMP.search(text))
    return code


def choose_run(code: Code, index: int, floor: int) -> list[Instruction] | None:
    """Neighbours, from `floor` on, that can move with the system call at `index`."""
    for before, after in ((b, a) for a in range(4) for b in range(4) if b <= index):
        first, end = index - before, index + after + 1
        run = code.instructions[first:end]
        is_entered_midway = any(later.start in code.targets for later in run[1:])
        # Only the jump's own bytes change, so an unknown target beyond them still works.
        covered = run[0].end if code.has_jump_table else run[-1].end
        if run[0].start >= floor and covered - run[0].start >= JUMP_SIZE and not is_entered_midway:
            if all(other.is_movable for other in run if other is not code.instructions[index]):
                return run
    return None


def jump(source: int, target: int) -> bytes:
    return struct.pack("<Bi", 0xE9, target - source - JUMP_SIZE)


def with_detours(original: bytes, code: Code) -> bytes:
    changed = bytearray(original)
    floor = 0
    for index, instruction in enumerate(code.instructions):
        run = choose_run(code, index, floor) if instruction.is_system_call else None
        if run is None:
            continue
        start, floor = run[0].start, run[-1].end
        changed[slice(start, start + JUMP_SIZE)] = jump(start, len(changed))
        changed += original[slice(start, instruction.start)] + CALL + original[slice(instruction.end, floor)]
        changed += jump(len(changed), floor)
    return bytes(changed)


def add_detours(archive: Path, members: list[Member], objdump: str) -> None:
    """`members` are all those of `archive`, as yet unchanged."""
    command = [objdump, "--disassemble", "--disassemble-zeroes", "--reloc", "--wide", "--no-show-raw-insn"]
    command.append(str(archive))
    output = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | {"LC_ALL": "C"})
    for member, listing in zip(members, MEMBER.split(output.stdout)[1:], strict=True):
        if "\tsyscall" not in listing:
            continue
        _, *parts = SECTION.split(listing)
        for name, text in zip(parts[::2], parts[1::2]):
            section = member.elf.find_section(name)
            code = read_code(text, section.size)
            # A function's cold part jumps back into it. The operand is the last four bytes of such a jump.
            code.targets.update(int(at, 16) + 4 for to, at in RELOCATION_TO_CODE.findall(listing) if to == name)
            member.elf.replace_contents(section, with_detours(member.elf.contents(section) + PADDING, code))
