"""sgx-gdb, driven as from its command line."""

import os
import re
import shutil

from gdb_case import GdbCase
from harness import BUILT, SDK, pipe
from subject import APP, PROGRAM, line

END = ("done\n", "exited normally")
OWN_FUNCTIONS = "add descend call_back nest pair main crash wait_for_ever hang add_once".split()


def own_frames(backtrace: str) -> list[str]:
    """The frames in our sources, but not their proxies."""
    frames = re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+) \((.*)\) at .*/(?:enclave|app)\.c:\d+$", backtrace, re.MULTILINE)
    return [name + "".join(re.findall(r"depth(=\d)", arguments)) for name, arguments in frames if name in OWN_FUNCTIONS]


class Gdb(GdbCase):
    def session(self, scenario: str, *commands: str) -> str:
        return self.debug(["--args", APP, *scenario.split()], *commands)

    def test_breaks_by_name_before_loading_then_steps_watches_and_runs_again(self) -> None:
        said = self.session(
            "sum",
            *("break square", "run", "backtrace", "finish", "info locals", "watch total", "continue", "delete"),
            *("print square(9)", "print additions", "enclave list", "continue"),
            *(f"break {line('add')}", "run", "next", "next", "step", "continue"),
        )
        self.expect(said, "square (number=0)", "in add (first=2, second=3)", "<enclave boundary>", "add_once", "main")
        self.expect(said, "Value returned is $1 = 0", "sum = 5", "Old value = 0\nNew value = 5", "= 81", "= 101")
        self.expect(said, "subject.signed.so': process", *END, line("add"), "additions++", "square (number=0)", *END)

    def test_joins_the_stacks_of_nested_calls_from_either_side(self) -> None:
        stack = "descend=0 call_back=1 descend=1 call_back=2 descend=2 call_back=3 descend=3 nest".split()
        for mode, scenario, outermost in ("isolated", "nest", ["main"]), ("shared", "pair", ["pair", "main"]):
            self.environment["NSGX_MODE"] = mode
            said = self.session(
                scenario,
                *(f"break {line('OCALL', 'app.c')} if depth == 1", f"break {line('bottom')}", "run", "backtrace"),
                *("continue", "backtrace", "frame function main", "print argv[1]"),
                *("echo ==\\n", "thread 1", "backtrace", "continue"),
            )
            in_ocall, in_enclave, waiting = re.split("hit Breakpoint 2|==\n", said)
            self.assertEqual(own_frames(in_ocall), stack[1:] + outermost, said)
            self.assertEqual(own_frames(in_enclave), stack + outermost + ["main"], said)
            self.assertEqual(own_frames(waiting), stack + outermost, said)
            self.expect(said, f'"{scenario}"', *END)

    def test_tells_copies_apart_and_gives_each_the_breakpoints_of_now(self) -> None:
        self.environment["SUBJECT"] = str(BUILT / "cloneable_subject.signed.so")
        self.environment["NSGX_MODE"] = "isolated"
        go_on = ("continue", "print total")
        said = self.session(
            "copies",
            *("break square", "run", "print total", *go_on, "set var total = 1000"),
            *("delete", f"break {line('total')}", *go_on * 4),
            *("delete", f"break {line('bottom')}", "continue", "echo ==\\n", "backtrace", "continue"),
        )
        totals = re.findall(r"^\$\d+ = (\d+)$", said, re.MULTILINE)
        self.assertEqual(totals, ["0", "5", "1000", "1005", "1010", "5"], said)
        stack = "descend=0 call_back=1 descend=1 call_back=2 descend=2 call_back=3 descend=3 nest main"
        self.assertEqual(own_frames(said.partition("==\n")[2]), stack.split(), said)
        self.expect(said, *END)

    def test_steps_over_creation_and_ocalls_and_into_enclaves_from_a_buffer(self) -> None:
        self.environment["TMPDIR"] = str(self.state)
        said = self.session(
            "pair buffer",
            *(f"break {line('creation', 'app.c')}", "run", "next", "tbreak enclave.c:descend if depth == 2"),
            *("continue", f"advance {line('descent')}", "next", "print result", "backtrace", "continue"),
        )
        self.expect(said, "scenarios[index].run();", "descend (depth=2)", "/* ascent */", "$1 = 1", *END)
        self.assertEqual(own_frames(said), "descend=2 call_back=3 descend=3 nest pair main".split(), said)
        self.assertEqual(list(self.state.glob("sgx-gdb*")), [])

    def test_follows_threads_forks_and_enclaves_that_come_and_go(self) -> None:
        for scenario, hits in ("threads", 3), ("again", 2), ("forks", 1):
            said = self.session(scenario, f'dprintf {line("total")},"sum is %d\\n", sum', "run")
            self.assertEqual(said.count("sum is 5"), hits, said)
            self.expect(said, *END)

    def test_ordinary_traps_do_not_stop_it_even_under_a_breakpoint_or_a_step(self) -> None:
        said = self.session(
            "traps",
            *("run", f"break {line('borrow')}", "run", "stepi", "break", "next", "print $borrowed(*counter)"),
            *("next", "continue"),
        )
        self.expect(said, *END, "/* borrow */", "/* illegal */", "$1 = 42", "return *counter", *END)
        self.assertNotIn("received signal", said)

    def test_a_crash_stops_at_its_line_and_then_takes_its_course(self) -> None:
        said = self.session("crashes", "run", "print nowhere", "continue", "continue", "backtrace", "continue")
        self.expect(said, "signal SIGSEGV", line("null"), "$1 = (int * volatile) 0x0", "crashed: null pointer")
        self.expect(said, "signal SIGFPE", line("division"), "signal SIGABRT", line("abort"), "main", *END)

    def test_attaches_to_a_sleeping_enclave_and_lets_it_go(self) -> None:
        app = self.start(APP, "hang")
        self.assertEqual(pipe(app.stdout).readline(), b"waiting\n")
        self.require_right_to_attach(app.pid)
        for target, commands in (["-p", str(app.pid)], []), ([], [f"attach {app.pid}"]):
            said = self.debug([*target], *commands, "backtrace", "info threads")
            self.assertEqual(own_frames(said), ["wait_for_ever", "hang", "main"], said)
            self.expect(said, '"in subject.signed.so"', "detached")
        self.assertIsNone(app.poll())

    def test_restarts_kills_and_quits_inside_an_enclave_and_exits_with_one_alive(self) -> None:
        said = self.session("everything", "break square", "run", "run", "kill", "delete", "run", "continue")
        self.expect(said, "square (number=0)", "square (number=0)", "killed", "signal SIGSEGV", *END)
        self.expect(self.session("sum", "break square", "run"), "square (number=0)")

    def test_keys_and_environment_are_as_without_it(self) -> None:
        self.assertIn(self.output(APP, "key"), self.session("key", "run"))

    def test_programs_from_nsgx_cc(self) -> None:
        program = shutil.copy(PROGRAM, self.folder / "it's a \"$program\"")
        said = self.debug(
            ["--args", program, "the world"],
            *("break main", "run", "print argv[1]", "next", "next", "continue", "delete", "run one two", "continue"),
        )
        self.expect(said, "main (argc=2", '"the world"', "/* greeting */", "hello the world", "exited with code 03")
        self.expect(said, "signal SIGSEGV", line("null", "program.c"))

    def test_an_ordinary_user_can_debug_a_debug_enclave_and_no_other(self) -> None:
        # Copies, since that user may not be able to enter the build folder.
        needed = "bin/sgx-gdb lib64/libsgx_ptrace.so lib64/libsgx_urts.so.2 libexec/nsgx-monitor libexec/nsgx-cell"
        for name in needed.split():
            (self.folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(SDK / name, self.folder / name)
        shutil.copytree(SDK / "lib64/gdb-sgx-plugin", self.folder / "lib64/gdb-sgx-plugin")
        shutil.copy(BUILT / "subject.signed.so", self.folder)
        app = shutil.copy(APP, self.folder)
        self.folder.chmod(0o755)
        self.environment.update(
            PATH=f"{self.folder}/bin:{os.environ['PATH']}", LD_LIBRARY_PATH="lib64", SUBJECT="subject.signed.so"
        )
        user = ("setpriv", "--reuid=61001", "--regid=61001", "--clear-groups") if os.geteuid() == 0 else ()
        said = self.debug([app], "break square", "run sum", "continue", "run sum release", user=user)
        self.expect(said, "square (number=0)", *END, "cannot debug 'subject.signed.so': it is a release enclave", *END)
        self.assertEqual(said.count("square (number=0)"), 1)
