"""Reads and writes static libraries. What is written holds no date, owner or folder name."""

import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from elf_object import ElfObject

MAGIC = b"!<arch>\n"
HEADER = struct.Struct("16s32x10s2x")  # name and size


@dataclass
class Member:
    name: str
    elf: ElfObject

    def defined_names(self) -> set[str]:
        return {symbol.name for symbol in self.elf.globals if symbol.defined}


def read_archive(path: Path) -> list[Member]:
    """Every member. `ar x` would lose those with equal names, which musl has."""
    data = path.read_bytes()
    if not data.startswith(MAGIC):
        raise ValueError(f"{path} is not a static library")
    members = []
    long_names = b""
    offset = len(MAGIC)
    while offset < len(data):
        name, digits = HEADER.unpack_from(data, offset)
        name, size = name.rstrip(), int(digits)
        (contents,) = struct.unpack_from(f"{size}s", data, offset + HEADER.size)
        offset += HEADER.size + size + size % 2
        if name == b"//":
            long_names = contents
        elif name not in (b"/", b"/SYM64/"):
            if name.startswith(b"/"):
                start = int(name[1:])
                name = long_names[start:]
            members.append(Member(name.partition(b"/")[0].decode(), ElfObject(contents)))
    return members


def write_archive(path: Path, members: list[Member], ar: str) -> None:
    """Gives each member a name of its own, and replaces `path` only when all went well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        names: dict[str, None] = {}
        for member in members:
            name = member.name.partition(".")[0] + ".o"
            while name in names:
                name = "_" + name
            names[name] = None
            Path(folder, name).write_bytes(member.elf.to_bytes())
        # Naming the format spares ar from offering each member to the compiler's LTO plug-in.
        target = [] if "llvm" in Path(ar).name else ["--target=elf64-x86-64"]
        subprocess.run([ar, *target, "qcsD", "new.a", *names], cwd=folder, check=True)
        Path(folder, "new.a").replace(path)
