"""Calls into libsgx_ptrace, which sgx-gdb has loaded into gdb: see debugger/ptrace/shim.h."""

import ctypes
import os

import gdb  # type: ignore[import]

from .records import PLAN_SHARED, Enclave

PTRACE_GETREGS = 12
# In the order of struct user_regs_struct.
THREAD_REGISTERS = (
    "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi "
    "orig_rax rip cs eflags rsp ss fs_base gs_base ds es fs gs"
).split()

Registers = dict[str, int]

library = ctypes.CDLL(None)


def is_loaded() -> bool:
    return hasattr(library, "nsgx_add_cell")


def add_cell(app: int, enclave: Enclave) -> None:
    bounds = [word for each in (enclave.image, enclave.cell, enclave.code) for word in (each.start, len(each))]
    ranges = (ctypes.c_uint64 * len(bounds))(*bounds)
    is_isolated, thread_locals = not enclave.plan_flags & PLAN_SHARED, ctypes.c_uint64(enclave.thread_local_size)
    if error := library.nsgx_add_cell(app, enclave.process, is_isolated, ranges, thread_locals):
        raise OSError(error, os.strerror(error))


def remove_cell(enclave: Enclave) -> None:
    library.nsgx_remove_cell(enclave.process)


def prefer_cell(enclave: Enclave) -> None:
    library.nsgx_prefer_cell(enclave.process)


def set_compartments(enclave: Enclave, state: tuple[int, ...]) -> None:
    library.nsgx_set_compartments(enclave.process, (ctypes.c_uint64 * len(state))(*state))


def introduce_threads() -> None:
    library.nsgx_fake_next_step(True)
    try:
        gdb.execute("with suppress-cli-notifications on -- stepi", to_string=True)
    finally:
        library.nsgx_fake_next_step(False)


def threads_of(enclave: Enclave) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{enclave.process}/task")]
    except OSError:
        return []


def registers_of(thread: int) -> Registers | None:
    """None while it runs. Not through gdb, which cannot change threads in the middle of unwinding one."""
    words = (ctypes.c_uint64 * len(THREAD_REGISTERS))()
    if library.ptrace(PTRACE_GETREGS, thread, None, words) != 0:
        return None
    return dict(zip(THREAD_REGISTERS, words))
