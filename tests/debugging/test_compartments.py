"""sgx-gdb on an enclave with compartments. WithKeys needs protection keys, and StandIn runs anywhere."""

import re
import shutil
from pathlib import Path

from gdb_case import GdbCase
from harness import BUILT, pipe
from subject import line

APP = BUILT / "rooms_app"
END = ("found 39\n", "exited normally")
READ = line("read", "study.c")
STACK = "read_book=7 gate gate enter_hall=0 gate knock=1 gate enter_hall=1 gate visit main".split()


def own_frames(backtrace: str) -> list[str]:
    """The frames in our sources but not their proxies, and the gates."""
    pattern = r"^#\d+ +(?:<(gate)>|(?:0x\w+ in )?(\w+) \((?:(?:depth|page)(=\d))?.*/(?:rooms|rooms_app|hall|study)\.c:)"
    return ["".join(parts) for parts in re.findall(pattern, backtrace, re.MULTILINE)]


class Rooms(GdbCase):
    def visit(self, enclave: Path, deed: str, *commands: str) -> str:
        return self.debug(["--args", APP, enclave, deed], *commands)


class StandIn(Rooms):
    enclave = BUILT / "keyless_rooms.signed.so"

    def test_breaks_steps_and_joins_the_stacks_from_either_thread(self) -> None:
        said = self.visit(
            self.enclave,
            "return",
            *(f"break {READ}", "run", "backtrace", "print bookmarks[0]", "next", "print bookmarks[0]", "finish"),
            *("enclave list", "continue", "run", "thread 1", "backtrace", "continue"),
        )
        self.assertEqual(own_frames(said), STACK * 2, said)
        self.expect(said, "$1 = 30", "$2 = 37", "returned is $3 = 37", "compartment hall", "compartment study", *END)

    def test_stops_at_an_abort_and_keeps_breakpoints_over_a_restart(self) -> None:
        commands = ("break hall.c:enter_hall", "run", "backtrace", "continue", "continue", "continue")
        said = self.visit(self.enclave, "abort", *commands)
        self.expect(said, "sgx-gdb: compartment hall was stopped: it gave up", line("abort", "hall.c"), "in visit")
        self.expect(said, "Breakpoint 1, enter_hall (depth=1)", "Breakpoint 1, enter_hall (depth=0)", *END)

    def test_stops_at_a_refused_request(self) -> None:
        said = self.visit(self.enclave, "ask", "run", "backtrace", "continue")
        self.expect(said, "sgx-gdb: compartment hall was stopped: it asked for a key", line("ask", "hall.c"), *END)

    def test_takes_lines_only_from_the_file_that_was_packed(self) -> None:
        (self.folder / "elsewhere").mkdir()
        enclave = Path(shutil.copy(self.enclave, self.folder / "elsewhere"))
        shutil.copy(BUILT / "keyless_rooms_hall.so", self.folder)
        shutil.copy(BUILT / "keyless_rooms_hall.so", self.folder / "another_study.so")
        self.write("damaged_study.so", "\x7fELF")
        said = self.visit(enclave, "return", "break nsgx_bridge_read_book", "run", "backtrace", "continue")
        self.expect(said, "compartment study has function names but no lines", "nsgx_bridge_read_book ()", *END)
        self.assertEqual(own_frames(said), STACK[1:], said)
        self.assertNotIn("hall has function names", said)

    def test_attaches_while_a_compartment_runs(self) -> None:
        app = self.start(APP, self.enclave, "linger")
        self.assertEqual(pipe(app.stdout).readline(), b"lingering\n")
        self.require_right_to_attach(app.pid)
        said = self.debug(["-p", str(app.pid)], "thread 1", "backtrace", "set var may_leave = 1", "detach")
        self.assertEqual(own_frames(said)[-4:], ["break_down", "gate", "visit", "main"], said)
        self.assertEqual(pipe(app.stdout).read(), b"found 39\n")


class WithKeys(Rooms):
    def test_stops_at_a_fault_and_follows_the_restart(self) -> None:
        commands = (f"break {READ}", "run", "print deed", "continue", "backtrace", "next", "print bookmarks[0]")
        said = self.visit(BUILT / "rooms.signed.so", "fault", *commands, "continue")
        self.expect(said, "SIGSEGV", line("fault", "hall.c"), "$1 = FAULT", "it tried to read memory", "$2 = 37", *END)
        self.assertEqual(own_frames(said), STACK, said)
