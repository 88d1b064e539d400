"""Follows an app's enclaves as they come and go, with their cells and symbols."""

import os
from dataclasses import dataclass, field

import gdb  # type: ignore[import]

from . import records, shim, symbols
from .compartments import Compartments


@dataclass
class Followed:
    enclave: records.Enclave
    app: int
    state: int
    problem: str = ""
    symbol_file: str = ""
    was_mapped: bool = False
    compartments: Compartments | None = None
    # For frames.py. By TCS and then by call number: the stack pointer with which that call entered.
    entries: dict[int, dict[int, int]] = field(default_factory=dict)


followed: list[Followed] = []


def debugged() -> list[Followed]:
    """Those of the selected inferior that can be debugged."""
    app = gdb.selected_inferior().pid
    return [each for each in followed if each.app == app and not each.problem]


def relatives_of(each: Followed) -> list[Followed]:
    """A copy has the addresses of its original, so they share their symbols."""
    others = (other for other in followed if other is not each and not other.problem)
    return [other for other in others if (other.app, other.enclave.image) == (each.app, each.enclave.image)]


def prefer(each: Followed) -> None:
    """Among its relatives, this is now the one whose memory gdb sees."""
    if relatives_of(each):
        followed.insert(0, followed.pop(followed.index(each)))
        shim.prefer_cell(each.enclave)


def prefer_selected_thread() -> None:
    for each in debugged():
        if relatives_of(each) and gdb.selected_thread().ptid[1] in shim.threads_of(each.enclave):
            prefer(each)


def mapping_of(each: Followed) -> str:
    """A link to the signed file, for as long as the app has it mapped."""
    file = each.enclave.file
    return f"/proc/{each.app}/map_files/{file.start:x}-{file.stop + -file.stop % 4096:x}"


def symbol_file_of(each: Followed) -> str:
    """The signed file, or a copy if it came from a buffer, is gone, or has a name that no command can hold."""
    try:
        path = os.readlink(mapping_of(each))
    except OSError:
        path = ""
    if path.isprintable() and os.path.isfile(path):
        return path
    return symbols.copy_of(f"enclave-{each.enclave.process}.so", each.enclave.file)


def take_cell(each: Followed) -> str:
    """Returns why the enclave cannot be debugged, if it cannot."""
    flags = each.enclave.plan_flags
    if flags & records.PLAN_DEVICE:
        return "NSGX_MODE=device runs it behind the driver"
    try:
        # Even a release enclave in shared mode, whose threads gdb sees anyway: their traps must not stop it.
        if each.enclave.process:
            shim.add_cell(each.app, each.enclave)
    except OSError as error:
        return f"cannot trace its process, {each.enclave.process}: {error.strerror}"
    if not flags & records.PLAN_DEBUG:
        return "it is a release enclave. Create it with the debug flag, or link a program with --nsgx-debug"
    if not each.enclave.process:
        return "another user runs it. Set NSGX_MONITOR=on-demand"
    return ""


def follow(each: Followed) -> None:
    followed.append(each)
    each.problem = take_cell(each)
    if each.problem:
        gdb.write(f"sgx-gdb: cannot debug {each.enclave.name!r}: {each.problem}.\n", gdb.STDERR)
        return
    each.was_mapped = os.path.lexists(mapping_of(each))
    if relatives := relatives_of(each):
        each.symbol_file = relatives[0].symbol_file
        return
    each.symbol_file = symbol_file_of(each)
    symbols.add(each.symbol_file, each.enclave.image.start)
    each.compartments = Compartments.of(each.enclave, os.path.dirname(each.symbol_file))


def drop(each: Followed) -> None:
    followed.remove(each)
    if each.compartments:
        each.compartments.drop()
    if each.symbol_file and not relatives_of(each):
        symbols.remove(each.symbol_file, each.enclave.entry.start)
    shim.remove_cell(each.enclave)


def refresh(state: int) -> None:
    """`state` is the address of an nsgx_debugger_state. An app may hold several copies of libsgx_urts."""
    app = gdb.selected_inferior().pid
    present = {(enclave.image, enclave.process): enclave for enclave in records.enclaves_at(state)}
    for each in [each for each in followed if (each.app, each.state) == (app, state)]:
        if not present.pop((each.enclave.image, each.enclave.process), None):
            drop(each)
    for enclave in reversed(present.values()):
        follow(Followed(enclave, app, state))


def drop_orphans() -> None:
    """Those of apps that have ended, been let go or executed another program."""
    apps = {inferior.pid for inferior in gdb.inferiors()}
    for each in list(followed):
        if each.app not in apps or (each.was_mapped and not os.path.lexists(mapping_of(each))):
            drop(each)


def name_threads() -> None:
    names = {}
    for each in debugged():
        for number in shim.threads_of(each.enclave):
            role = "cell of" if number == each.enclave.process else "in"
            names[number] = f"{role} {os.path.basename(each.enclave.name)}".encode(errors="replace").decode()
    for thread in gdb.selected_inferior().threads():
        if thread.ptid[1] in names:
            thread.name = names[thread.ptid[1]]


class Notice(gdb.Breakpoint):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("nsgx_debugger_notice", internal=True)
        self.silent = True

    def stop(self) -> bool:
        refresh(int(gdb.newest_frame().read_register("rdi")))
        return False


class CompartmentNotice(gdb.Breakpoint):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("nsgx_compartments_notice", internal=True)
        self.silent = True

    def stop(self) -> bool:
        state, report = (int(gdb.newest_frame().read_register(name)) for name in ("rdi", "rsi"))
        for each in debugged():
            if each.compartments and each.compartments.state == state:
                each.compartments.refresh()
        if report:
            gdb.write(f"sgx-gdb: {records.read_text(report)}. Type `backtrace` to see where.\n")
        return bool(report)
