"""Joins the stacks of an app thread and a cell thread into the one that they would have on SGX.

From the innermost frame outwards, a backtrace changes stacks in three places:

    the cell's code        -> the enclave code that called it or trapped
    enclave_entry          -> nsgx_call_marked again, for that ECALL, and so to its callers
    nsgx_call_marked       -> where the enclave is, or where it made the OCALL that is being served

Compartments have stacks of their own, and add two:

    a compartment's entry         -> the core that called it
    the core's nsgx_call_marked   -> the compartment whose request it is serving
"""

from typing import Any, Iterable, Iterator, NamedTuple

import gdb  # type: ignore[import]
from gdb.FrameDecorator import FrameDecorator  # type: ignore[import]
from gdb.unwinder import Unwinder  # type: ignore[import]

from . import shim
from .compartments import Compartments
from .enclaves import Followed, debugged, prefer, prefer_selected_thread
from .records import Call, read_words
from .shim import Registers

# As nsgx_call_marked and trts_suspend push them, and the return address above.
PUSHED = ("r15", "r14", "r13", "r12", "rbx", "rbp", "rip")
CALLEE_SAVED = PUSHED[:-1]
# nsgx_registers, and the registers in a ucontext_t, which follow its stack_t.
GATE_REGISTERS = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 eflags rip".split()
SIGNAL_REGISTERS = "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip".split()
HOME_SIZE = 0x7000
EEXIT = 4
LAST_SP_OFFSET = 8  # in nsgx_thread_data


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


def pushed_at(address: int) -> Registers:
    return dict(zip(PUSHED, read_words(address, len(PUSHED))), rsp=address + 8 * len(PUSHED))


def registers_saved_by_cell(enclave_code: range, rsp: int) -> Registers | None:
    """The cell has no unwind tables, but each way into it leaves the enclave's registers atop the home's stack."""
    words = read_words(rsp, HOME_SIZE // 8)
    for index in range(len(words) - len(SIGNAL_REGISTERS) - 3):
        home, _, size = words[index : index + 3]
        if home % 4096 == 0 and HOME_SIZE - 1024 <= size < HOME_SIZE and home <= rsp < home + size:
            registers = dict(zip(SIGNAL_REGISTERS, words[index + 3 :]))
        # The gate saves R8, which points just above what it saves.
        elif words[index + GATE_REGISTERS.index("r8")] == rsp + 8 * (index + len(GATE_REGISTERS)):
            registers = dict(zip(GATE_REGISTERS, words[index:]))
            registers["rsp"] = registers["r10"]  # The gate's copy, since EEXIT puts the app's in the other.
        else:
            continue
        if registers["rip"] in enclave_code:
            return registers
    return None


def current_registers(each: Followed, tcs_address: int) -> Registers | None:
    """Of the enclave's code on that TCS. GS is a thread's data, which lies between its TCS and the next."""
    enclave = each.enclave
    end = min((address for address in enclave.threads() if address > tcs_address), default=enclave.image.stop)
    for thread in shim.threads_of(enclave):
        registers = shim.registers_of(thread)
        if registers and tcs_address < registers["gs_base"] < end:
            if registers["rip"] in enclave.cell:
                last_sp = read_words(registers["gs_base"] + LAST_SP_OFFSET, 1)[0]
                registers = registers_saved_by_cell(enclave.image, registers["rsp"])
                # The latest exit may be that of a nested call, which has since returned.
                if registers and registers["rax"] == registers["rcx"] == EEXIT:
                    return suspended_at(each, last_sp)
            return registers if registers and registers["rsp"] in enclave.image else None
    return None


def suspended_at(each: Followed, rsp: int) -> Registers | None:
    """From the frame of trts_suspend, which has one word more than PUSHED. A nested ECALL enters just below it."""
    registers = pushed_at(rsp + 8)
    return registers if registers["rip"] in each.enclave.image else None


def enclave_side_of(each: Followed, call: Call) -> Registers | None:
    calls = each.enclave.calls_on(call.tcs_address)
    if call not in calls:
        return None
    prefer(each)
    if call == calls[0]:
        return current_registers(each, call.tcs_address)
    inner_entry = each.entries.get(call.tcs_address, {}).get(calls[calls.index(call) - 1].number)
    return suspended_at(each, inner_entry) if inner_entry else None


def app_side_of(each: Followed, rsp: int) -> Registers | None:
    """Unwinding meets inner calls first, so an entry that is new belongs to the innermost call that has none."""
    tcs_address = min((address for address in each.enclave.threads() if address > rsp), default=0)
    calls = each.enclave.calls_on(tcs_address) if tcs_address else []
    known = each.entries.get(tcs_address, {})
    entries = each.entries[tcs_address] = {call.number: known[call.number] for call in calls if call.number in known}
    for call in calls:
        if not call.outer or (suspended_at(each, rsp) and entries.setdefault(call.number, rsp) == rsp):
            return dict(pushed_at(call.frame), rip=each.enclave.app.marker + 1, rsp=call.frame - 8)
    return None


def across_gate(compartments: Compartments, rip: int, rsp: int) -> Registers | None:
    """Unwinding meets a request before the entry of the compartment that made it."""
    if rip == compartments.marker:
        stack_pointer, top, _, frame = read_words(read_words(rsp, 1)[0], 4)
        compartments.requests[top] = frame
        return pushed_at(stack_pointer + 8)
    if not compartments.is_entry(rip):
        return None
    if gate_frame := compartments.gate_frame(rsp):
        return pushed_at(gate_frame)
    if marked := compartments.requests.get(rsp):
        return dict(pushed_at(marked), rip=compartments.marker + 1, rsp=marked - 8)
    return None


def other_side(each: Followed, rip: int, rsp: int) -> Registers | None:
    enclave = each.enclave
    if rip in enclave.cell:
        return registers_saved_by_cell(enclave.image, rsp)
    if rip in enclave.entry:
        return app_side_of(each, rsp)
    if rip == enclave.app.marker:
        call = Call.at(read_words(rsp, 1)[0])
        return enclave_side_of(each, call) if call.tcs_address in enclave.image else None
    return across_gate(each.compartments, rip, rsp) if each.compartments else None


def word(number: int) -> gdb.Value:
    return gdb.Value(number.to_bytes(8, "little"), gdb.selected_inferior().architecture().integer_type(64, False))


class Boundary(Unwinder):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("enclave boundary")

    def __call__(self, frame: Any) -> Any:
        # No event tells of a change of thread, but gdb unwinds anew after each.
        if frame.level() == 0:
            prefer_selected_thread()
        for each in debugged():
            rip, rsp = int(frame.read_register("rip")), int(frame.read_register("rsp"))
            try:
                caller = other_side(each, rip, rsp)
            except gdb.MemoryError:
                return None
            if caller:
                # By way of nsgx_stack_bridge: see urts/debugger_frames.S.
                unwound = frame.create_unwind_info(FrameId(word(rsp), word(rip)))
                saved = {name: caller[name] for name in CALLEE_SAVED}
                saved.update(rip=each.enclave.app.bridge, rsp=rsp, r10=caller["rsp"], r11=caller["rip"])
                for name, value in saved.items():
                    unwound.add_saved_register(name, word(value))
                return unwound
        return None


def is_gate(frame: gdb.Frame | None) -> bool:
    compartments = [each.compartments for each in debugged() if each.compartments]
    return frame is not None and any(frame.pc() == each.marker or each.is_entry(frame.pc()) for each in compartments)


class Labelled(FrameDecorator):  # type: ignore[misc]
    def __init__(self, base: FrameDecorator, label: str) -> None:
        super().__init__(base)
        self.label = label

    def function(self) -> str:
        return self.label

    def address(self) -> None:
        return None

    def filename(self) -> None:
        return None

    def line(self) -> None:
        return None


class Labels:
    """A frame filter, since gdb would call each bridge a signal handler."""

    name = "enclave boundary"
    priority = 100

    @property
    def enabled(self) -> bool:
        return bool(debugged())

    def filter(self, frames: Iterable[FrameDecorator]) -> Iterator[FrameDecorator]:
        enclaves = [each.enclave for each in debugged()]
        for frame in frames:
            rip = frame.inferior_frame().pc()
            if any(rip == enclave.app.bridge for enclave in enclaves):
                yield Labelled(frame, "<gate>" if is_gate(frame.inferior_frame().newer()) else "<enclave boundary>")
            elif any(rip in enclave.cell for enclave in enclaves):
                yield Labelled(frame, "<cell>")
            else:
                yield frame
