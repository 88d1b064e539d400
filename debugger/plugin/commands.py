"""What the user of sgx-gdb can type, and the plugin's start."""

import os
from typing import Any

import gdb  # type: ignore[import]
import gdb.unwinder  # type: ignore[import]

from . import enclaves, frames, programs, shim


class Enclave(gdb.Command):  # type: ignore[misc]
    """Commands for enclaves. See also `help function borrowed`."""

    def __init__(self) -> None:
        super().__init__("enclave", gdb.COMMAND_STATUS, gdb.COMPLETE_COMMAND, True)


class List(gdb.Command):  # type: ignore[misc]
    """List the app's enclaves, with their addresses, processes and compartments."""

    def __init__(self) -> None:
        super().__init__("enclave list", gdb.COMMAND_STATUS)

    def invoke(self, argument: str, from_tty: bool) -> None:
        enclaves.drop_orphans()
        for each in enclaves.followed:
            image = each.enclave.image
            state = each.problem or f"process {each.enclave.process}"
            gdb.write(f"{image.start:#x}-{image.stop:#x} {each.enclave.name!r}: {state}\n")
            for loaded in each.compartments.loaded.values() if each.compartments else ():
                memory = loaded.record.memory
                gdb.write(f"  {memory.start:#x}-{memory.stop:#x} compartment {loaded.record.name}\n")
        if not enclaves.followed:
            gdb.write("No enclaves.\n")


class Refresh(gdb.Command):  # type: ignore[misc]
    """Find the enclaves of an app that was already running, or the launcher of a program from nsgx-cc.
    This happens by itself at the start, and after `attach`. Type it after `file PROGRAM`."""

    def __init__(self) -> None:
        super().__init__("enclave refresh", gdb.COMMAND_STATUS)

    def invoke(self, argument: str, from_tty: bool) -> None:
        connection = gdb.selected_inferior().connection
        if not gdb.selected_inferior().pid:
            programs.redirect_to_launcher()
        elif connection.type == "native":
            self.join_running_app()

    @staticmethod
    def join_running_app() -> None:
        try:
            answer = gdb.execute(r'with language c -- printf "%lu\n", &nsgx_debugger_state', to_string=True)
        except gdb.error:
            return  # It has not loaded libsgx_urts yet.
        enclaves.refresh(next(int(line) for line in answer.splitlines() if line.isdigit()))
        if enclaves.debugged():
            shim.introduce_threads()


class Borrowed(gdb.Function):  # type: ignore[misc]
    """$borrowed(LVALUE) is app memory as the enclave of the selected thread has it.
    The app, and so `print`, sees an enclave's writes only once they have been merged."""

    def __init__(self) -> None:
        super().__init__("borrowed")

    def invoke(self, value: gdb.Value) -> gdb.Value:
        if value.address is None:
            raise gdb.GdbError("$borrowed needs something that lies in memory")
        with open(f"/proc/{gdb.selected_thread().ptid[1]}/mem", "rb", buffering=0) as memory:
            try:
                content = os.pread(memory.fileno(), value.type.sizeof, int(value.address))
            except OSError:
                return value  # It is not on loan.
        rest = gdb.selected_inferior().read_memory(value.address, value.type.sizeof).tobytes()[len(content) :]
        return gdb.Value(content + rest, value.type)


def on_new_objfile(event: Any) -> None:
    enclaves.drop_orphans()


def install() -> None:
    Enclave(), List(), Refresh(), Borrowed()
    if not shim.is_loaded():
        gdb.write("sgx-gdb: this gdb did not load libsgx_ptrace.so; is it a script, or linked statically?\n")
        gdb.execute("quit 1")
    gdb.execute("set breakpoint pending on")
    # gdb would run the instruction under a breakpoint from a copy in the app's code, which no cell has.
    gdb.execute("set displaced-stepping off")
    gdb.execute("define hookpost-attach\nenclave refresh\nend")
    gdb.unwinder.register_unwinder(None, frames.Boundary())
    gdb.frame_filters[frames.Labels.name] = frames.Labels()
    gdb.events.stop.connect(lambda event: enclaves.name_threads())
    gdb.events.new_objfile.connect(on_new_objfile)
    # By a command, since that can hush gdb's complaint that the function is not loaded yet.
    for notice in ("Notice", "CompartmentNotice"):
        gdb.execute(f"python sys.modules['nsgx_gdb.enclaves'].{notice}()", to_string=True)
