"""nsgx-cc and nsgx-c++, alone and under build systems."""

import shutil
import signal

from harness import BUILT, HERE, KEY, SDK, Case

HELLO = '#include <stdio.h>\nint main(void) { return puts("hello") < 0; }\n'

CXX = """
#include <iostream>
#include <stdexcept>
#include <thread>
struct Loud { const char *name; ~Loud() { std::cout << name; } };
Loud global{"global"};
thread_local Loud local{"local "};
int main(int argc, char **) {
    std::thread([] { try { throw std::string("caught "); } catch (std::string &text) { std::cout << text; } }).join();
    if (argc > 1) throw std::runtime_error("nobody catches this");
    return !local.name;
}
"""

CONFIGURE = """
AC_INIT([probe], [1])
AC_PROG_CC
AC_CHECK_HEADERS([linux/futex.h sqlite3.h argp.h])
AC_CHECK_FUNCS([epoll_wait argp_parse getcontext])
AC_CHECK_SIZEOF([long])
AC_RUN_IFELSE([AC_LANG_PROGRAM([], [return 1;])], [AC_DEFINE([WRONG])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
"""

CMAKE = """
cmake_minimum_required(VERSION 3.22)
project(probe C)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
add_executable(probe probe.c)
target_link_libraries(probe SQLite::SQLite3 Threads::Threads ${CMAKE_DL_LIBS})
install(TARGETS probe)
"""


class Compiler(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("hello.c", HELLO)

    def need(self, program: str) -> None:
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")

    def measure(self, *arguments: str, compiler: str = "nsgx-cc") -> str:
        return self.output(compiler, "--nsgx-print-mrenclave", "hello.c", *arguments)

    def test_usual_link_flags_strip_and_install(self) -> None:
        self.output("nsgx-cc", "-Wall", "-Werror", "-g", "-fno-pie", "-c", "hello.c")
        self.write("flags", "-static -no-pie -rdynamic -pthread -Wl,-Bdynamic,-O1 -o 'a name' hello\\.o")
        self.output("nsgx-cc", "@flags", "-L/usr/lib/x86_64-linux-gnu", "-lm", "-l", "pthread", "-ldl", "-lrt", "-lc")
        self.output("install", "--strip", "a name", "installed")
        self.assertIn("ld", self.output("nsgx-cc", "-Wl,--version", "hello.o", "-o", "installed"))
        self.output("nsgx-cc", "hello.o", "-o", "/dev/null")
        self.assertEqual(self.output("./installed"), "hello\n")

    def test_the_output_is_signed_however_it_is_named(self) -> None:
        self.output("nsgx-cc", "-c", "hello.c")
        self.write("flags", "-o named")
        for spelling in (
            "--output=named",
            "--output named",
            "-Wl,-o,named -o other",
            "-Wl,-O1,-onamed",
            "-Xlinker --output -Wl,named",
            "-Wl,@flags",
        ):
            self.output("nsgx-cc", "hello.o", *spelling.split())
            self.assertEqual(self.output("nsgx", "run", "named"), "hello\n", spelling)
            (self.folder / "named").unlink()

    def test_cxx(self) -> None:
        self.write("main.cpp", CXX)
        self.output("nsgx-c++", "main.cpp")
        self.assertEqual(self.output("./a.out"), "caught local global")
        self.assertIn("nobody catches this", self.refusal("./a.out", "throw", status=-signal.SIGABRT))

    def test_clang_and_lld(self) -> None:
        self.need("clang")
        self.need("ld.lld")
        self.environment["NSGX_CC"] = "clang"
        self.output("nsgx-cc", "-Werror", "-fuse-ld=lld", "hello.c")
        self.assertEqual(self.output("./a.out"), "hello\n")
        self.assertIn("clang", self.output("nsgx-cc", "--version"))

    def test_an_archive_built_for_glibc(self) -> None:
        self.write("main.c", "void use_glibc(unsigned long); int main(int argc, char **argv) { use_glibc(8 << argc); }")
        outcomes = []
        for compiler in ("cc", "nsgx-cc"):
            self.output(compiler, "main.c", BUILT / "libglibc_user.a")
            outcome = self.attempt("./a.out")
            outcomes.append((outcome.returncode, outcome.stdout, outcome.stderr))
        self.assertEqual(outcomes[0], outcomes[1])
        self.assertIn("overflow", self.refusal("./a.out", "make", "it", "large", status=-signal.SIGABRT))

    def test_own_code_keeps_the_posix_forms(self) -> None:
        body = """char text[64]; regex_t pattern; regmatch_t match;
            return strerror_r(2, text, 64) || regcomp(&pattern, "b", 0) || regexec(&pattern, "ab", 1, &match, 0) ||
                   printf("%s %ld %d", text, match.rm_eo, arc4random_uniform(5) < 5) < 0;"""
        headers = "".join(f"#include <{name}.h>\n" for name in ("regex", "stdio", "stdlib", "string"))
        self.output("nsgx-cc", "-Werror", self.write("main.c", f"{headers}int main(void) {{ {body} }}"))
        self.assertEqual(self.output("./a.out"), "No such file or directory 2 1")

    def test_the_policy_is_measured_and_the_place_of_the_sdk_is_not(self) -> None:
        plain = self.measure()
        self.write("policy.json", '{"version": 1, "read": ["."]}')
        self.assertNotEqual(self.measure("--nsgx-policy=policy.json"), plain)
        other = self.folder / 'an "SDK", elsewhere'
        shutil.copytree(SDK / "bin", other / "bin", symlinks=True)
        for name in ("include", "lib64", "libexec"):
            (other / name).symlink_to(SDK / name)
        self.assertEqual(self.measure(compiler=str(other / "bin/nsgx-cc")), plain)
        self.assertEqual(self.output("env", "PATH=/bin", "./a.out"), "hello\n")

    def test_sizes_and_debugging(self) -> None:
        sizes = ("--nsgx-heap", "64M", "--nsgx-stack=1M", "--nsgx-threads", "5")
        self.output("nsgx-cc", "-g", *sizes, "--nsgx-debug", "--nsgx-key", KEY, HERE / "actor.c")
        self.assertIn("allocated", self.output("./a.out", "allocate", "60"))
        self.assertIn("no memory", self.output("./a.out", "allocate", "70"))
        self.output("./a.out", "threads", "4")
        self.assertIn("only", self.refusal("./a.out", "threads", "9", status=99))
        self.assertIn("stack overflow", self.refusal("./a.out", "descend", "1100", status=-signal.SIGSEGV))
        self.assertRegex(self.refusal("./a.out", "write-to", "0", status=-signal.SIGSEGV), "(?s)null pointer.*actor.c")
        self.assertNotIn("actor.c", self.refusal(BUILT / "actor", "write-to", "0", status=-signal.SIGSEGV))

    def test_mistakes_are_named_and_leave_no_program(self) -> None:
        self.write("libonly.so", "")
        self.write("broken.json", "{")
        self.write("glibc.c", "#include <argp.h>")
        for argument, complaint in (
            ("-shared", "cannot load shared libraries"),
            ("libonly.so", "there is no libonly.a"),
            ("--nsgx-heap=12Q", "--nsgx-heap is '12Q'"),
            ("--nsgx-key", "needs a value"),
            ("--nsgx-key=absent.pem", "absent.pem"),
            ("--nsgx-policy=broken.json", "broken.json"),
            ("--nsgx-compiler=nsgx-cc", "nsgx-cc again"),
            ("--nsgx-what", "unknown option"),
            ("glibc.c", "belongs to glibc"),
        ):
            self.assertIn(complaint, self.refusal("nsgx-cc", "hello.c", argument))
            self.assertFalse((self.folder / "a.out").exists())

    def test_autoconf_gets_true_answers(self) -> None:
        self.need("autoconf")
        self.write("configure.ac", CONFIGURE)
        self.write("Makefile.in", "CC = @CC@\nDEFS = @DEFS@\n")
        self.output("autoconf")
        self.assertIn("cross compiling... no", self.output("./configure", "CC=nsgx-cc"))
        answers = (self.folder / "Makefile").read_text()
        for present in ("LINUX_FUTEX_H=1", "SQLITE3_H=1", "EPOLL_WAIT=1", "SIZEOF_LONG=8"):
            self.assertIn(present, answers)
        self.assertNotRegex(answers, "ARGP|GETCONTEXT|WRONG")
        self.output("make", "hello")
        self.assertEqual(self.output("./hello"), "hello\n")

    def test_cmake_takes_it_as_its_compiler(self) -> None:
        self.write("CMakeLists.txt", CMAKE)
        self.write("probe.c", "#include <sqlite3.h>\nint main(void) { return sqlite3_libversion_number() / 1000000; }")
        self.output("env", "CC=nsgx-cc", "cmake", "-B", "build")
        self.output("cmake", "--build", "build")
        self.output("cmake", "--install", "build", "--strip", "--prefix", self.folder)
        self.refusal("nsgx", "run", "bin/probe", status=3)
