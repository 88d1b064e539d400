"""Gives gdb files of symbols, and takes them back."""

import os
import tempfile

import gdb  # type: ignore[import]

# Removed when gdb ends.
scratch = tempfile.TemporaryDirectory(prefix="sgx-gdb-")


def quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"') + '"'


def copy_of(name: str, content: range) -> str:
    """A file with that memory in it."""
    path = os.path.join(scratch.name, name)
    with open(path, "wb") as copy:
        copy.write(gdb.selected_inferior().read_memory(content.start, len(content)))
    return path


def add(path: str, base: int) -> None:
    gdb.execute(f"with confirm off -- add-symbol-file -o {base:#x} -- {quoted(path)}", to_string=True)


def remove(path: str, address_in_code: int) -> None:
    gdb.execute(f"with confirm off -- remove-symbol-file -a {address_in_code:#x}", to_string=True)
    if os.path.dirname(path) == scratch.name:
        os.unlink(path)
