"""Runs clang-tidy once on each of the project's own sources in the given build folders."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
Command = dict[str, str]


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


def main() -> int:
    commands = own_commands([Path(folder).resolve() for folder in sys.argv[1:]])
    with tempfile.TemporaryDirectory() as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        # GCC's own intrinsics headers mean nothing to Clang, which has others in that place.
        text = json.dumps(list(commands.values())).replace("-nostdinc ", "-nostdlibinc ")
        Path(database, "compile_commands.json").write_text(text)

        def check(source: str) -> bool:
            # CMake leaves the standard out where it is GCC's default, which is not Clang's.
            default = ["--extra-arg-before=-std=gnu++17"] if source.endswith(".cpp") else []
            tidy = ["clang-tidy", "--quiet", "-p", database, "--extra-arg=-w", *default, source]
            result = subprocess.run(tidy, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        failures = list(pool.map(check, commands)).count(False)
    print(f"clang-tidy: {failures} of {len(commands)} files have findings")
    return 1 if failures or not commands else 0


if __name__ == "__main__":
    sys.exit(main())
