"""Runs clang-tidy once on each of the project's own sources in the given build folders.

Most of its time would go into the same few library headers, so those are precompiled. From version 21 on it also
keeps its checks out of them, which is why the newest clang-tidy on PATH is used.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Command = dict[str, str]

HOST_FLAGS = ["-std=gnu++20", "-O2", "-w"]
STANDARD = (
    "algorithm array atomic charconv chrono cstring filesystem fstream functional map memory mutex optional set span "
    "sstream string thread unordered_map vector"
).split()
PRECOMPILED = {"product": [*STANDARD, "fmt/core.h"], "tests": [*STANDARD, "future", "random", "gmock/gmock.h"]}


def own_commands(folders: list[Path]) -> dict[str, Command]:
    """One command for each source: several enclaves may share one, and generated ones are not ours to lint."""
    commands: dict[str, Command] = {}
    for folder in folders:
        for command in json.loads((folder / "compile_commands.json").read_text()):
            source = Path(command["file"])
            generated = any(source.is_relative_to(build) for build in folders)
            if source.suffix in {".c", ".cpp"} and source.is_relative_to(ROOT) and not generated:
                commands.setdefault(command["file"], command)
    return commands


def newest_tidy() -> Path:
    names = [*(f"clang-tidy-{version}" for version in range(40, 13, -1)), "clang-tidy"]
    for name in names:
        if found := shutil.which(name):
            return Path(found).resolve()
    sys.exit("There is no clang-tidy on PATH")


def precompile(compiler: Path, folder: str, name: str) -> None:
    header = Path(folder, f"{name}.hpp")
    header.write_text("".join(f"#include <{library}>\n" for library in PRECOMPILED[name]))
    options = [*HOST_FLAGS, "-fpch-instantiate-templates", "-x", "c++-header"]
    subprocess.run([str(compiler), *options, str(header), "-o", f"{folder}/{name}.pch"], check=True)


def flags_for(command: Command, folder: str) -> list[str]:
    words = shlex.split(command["command"])[1:]
    del words[words.index("-o") :]
    # GCC's own intrinsics headers mean nothing to Clang, which has others in that place.
    words = ["-nostdlibinc" if word == "-nostdinc" else word for word in words]
    if command["file"].endswith(".c"):
        return [*words, "-w"]
    if "-nostdlibinc" in words:
        # CMake leaves the standard out where it is GCC's default, which need not be Clang's.
        return ["-std=gnu++17", *words, "-w"]

    # A precompiled header holds only for the options that it was made with.
    kept = []
    for previous, word in zip(["", *words], words):
        if word.startswith(("-I", "-D", "-isystem", "-m")) or previous == "-isystem":
            kept.append(word)
    name = "tests" if Path(command["file"]).is_relative_to(ROOT / "tests") else "product"
    return [*kept, *HOST_FLAGS, "-include-pch", f"{folder}/{name}.pch"]


def main() -> int:
    commands = own_commands([Path(folder).resolve() for folder in sys.argv[1:]])
    tidy = newest_tidy()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda name: precompile(tidy.with_name("clang++"), folder, name), PRECOMPILED))

        def check(command: Command) -> bool:
            words = [str(tidy), "--quiet", command["file"], "--", *flags_for(command, folder)]
            result = subprocess.run(words, cwd=command["directory"], capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        failures = list(pool.map(check, commands.values())).count(False)
    print(f"clang-tidy: {failures} of {len(commands)} files have findings")
    return 1 if failures or not commands else 0


if __name__ == "__main__":
    sys.exit(main())
