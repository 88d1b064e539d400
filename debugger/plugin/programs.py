"""Runs a program from nsgx-cc by way of its launcher: see abi/program.h.

Left alone, gdb would take the file for the process's own, and lose its breakpoints when that executes the launcher.
"""

import os
import shlex

import gdb  # type: ignore[import]

from .symbols import quoted

# gdb runs the wrapper with the launcher and the user's arguments after it.
WRAPPER = 'program=$1 launcher=$2; shift 2; exec "$launcher" "$program" "$program" "$@"'


def redirect_to_launcher() -> None:
    program = gdb.current_progspace().filename
    if not program or ".nsgx.launcher" not in gdb.execute("maintenance info sections", to_string=True).split():
        return
    launcher = os.path.realpath(os.path.join(os.environ["NSGX_GDB_PLUGIN"], "../../libexec/nsgx-run"))
    if not (program + launcher).isprintable():
        raise gdb.GdbError(f"sgx-gdb: no command of gdb's can name {program!r}; rename it")
    gdb.execute(f"with confirm off -- file {quoted(launcher)}", to_string=True)
    gdb.execute("set exec-wrapper " + shlex.join(["/bin/sh", "-c", WRAPPER, "sh", program]))
