"""Takes static libraries apart and puts them together again, the same way each time."""

import subprocess
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path


def run(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass
class Member:
    """An object file's global symbols."""

    defines: set[str] = field(default_factory=set)
    needs: set[str] = field(default_factory=set)


def read_members(archive: Path) -> dict[str, Member]:
    names = run("ar", "t", archive).split()
    if len(set(names)) != len(names):
        raise SystemExit(f"{archive} has members with equal names, which cannot be told apart")
    members: dict[str, Member] = defaultdict(Member)
    current = ""
    for line in run("nm", "--extern-only", "--portability", "--quiet", archive).splitlines():
        if line.endswith("]:"):
            current = line[line.rindex("[") + 1 : -2]
        elif line:
            symbol, kind = line.split()[:2]
            (members[current].needs if kind in "Uvw" else members[current].defines).add(symbol)
    return dict(members)


def extract(archive: Path, names: list[str], folder: Path) -> list[Path]:
    if names:
        run("ar", "x", archive.resolve(), *names, folder=folder)
    return [folder / name for name in names]


def rewrite(target: Path, renames: dict[str, str], weak: set[str], folder: Path) -> None:
    """Renames and weakens symbols in an archive or object. Also drops .init, which an enclave never runs."""
    options = folder / "objcopy-options"
    lines = [f"--redefine-sym {old}={new}" for old, new in sorted(renames.items())]
    lines += [f"--weaken-symbol {name}" for name in sorted(weak)]
    options.write_text("\n".join(["--enable-deterministic-archives", "--remove-section .init", *lines]))
    run("objcopy", f"@{options}", target)


def pack(objects: list[Path], archive: Path) -> None:
    archive.unlink(missing_ok=True)
    run("ar", "qcsD", archive, *objects)
