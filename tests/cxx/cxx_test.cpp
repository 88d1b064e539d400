#include "libc/case_runner.hpp"
#include "support/scratch.hpp"

namespace {

using Command = std::vector<std::string>;

const std::string sdk = NSGX_SDK, source = NSGX_SOURCE;

[[maybe_unused]] const bool registered = test::add_cases("Cxx", CXX_ENCLAVE, {CXX_ENCLAVE_CASES});

TEST(Cxx, AnUncaughtExceptionShowsItsTypeAndText) {
    test::expect_case_crashes(CXX_ENCLAVE, "fatal_uncaught_exception",
                              "std::invalid_argument: nobody catches this");
}

Command operator+(Command first, const Command &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

void expect_quiet_success(const Command &command, const std::string &input = "") {
    const test::Outcome outcome = test::run(command, input);
    EXPECT_EQ(outcome.status, 0) << command[0];
    EXPECT_EQ(outcome.errors, "") << command[0];
}

/// Warnings that Makefiles for Intel's SDK turn on, and the folders of include/ in the order given.
Command compile_flags(const Command &folders) {
    Command flags{"-nostdinc", "-fpie",         "-fvisibility=hidden", "-fstack-protector-strong", "-Wall",
                  "-Wextra",   "-Wundef",       "-Wcast-qual",         "-Wmissing-include-dirs",   "-Wshadow",
                  "-I",        sdk + "/include"};
    for (const std::string &folder : folders)
        flags.push_back("-I" + sdk + "/include/" + folder);
    return flags;
}

/// The link line that Intel's manual prescribes.
Command link_flags(const Command &whole, const Command &group) {
    return Command{"-nostdlib",    "-nodefaultlibs",      "-nostartfiles", "-L",
                   sdk + "/lib64", "-Wl,--whole-archive", "-lsgx_trts"} +
           whole + Command{"-Wl,--no-whole-archive,--start-group"} + group +
           Command{"-Wl,--end-group,-Bstatic,-Bsymbolic,--no-undefined,-pie,-eenclave_entry,--export-dynamic",
                   "-Wl,--defsym,__ImageBase=0,-z,relro,-z,now,-z,noexecstack"};
}

/// Builds the C port and some C++ by hand, as a Makefile would, and runs them.
void expect_toolchain_works(const std::string &compiler, const Command &folders, const Command &link) {
    const test::Scratch scratch;
    const std::string frame = source + "/tests/libc/enclave", sign = sdk + "/bin/x64/sgx_sign";
    const Command compile = Command{compiler, "-I" + frame, "-I" + scratch.path()} + compile_flags(folders);
    expect_quiet_success(
        {sdk + "/bin/x64/sgx_edger8r", "--trusted", "--trusted-dir", scratch.path(), frame + "/cases.edl"});
    expect_quiet_success(compile + Command{"-std=c++17", "-c", "-o", scratch / "language.o",
                                           source + "/tests/cxx/enclave/language_cases.cpp"});
    expect_quiet_success(compile +
                         Command{"-fno-builtin", "-o", scratch / "enclave.so", scratch / "language.o",
                                 scratch / "cases_t.c", frame + "/cases.c", frame + "/port_cases.c"} +
                         link);
    expect_quiet_success({sign, "sign", "-enclave", scratch / "enclave.so", "-key", DEVELOPMENT_KEY,
                          "-config", frame + "/small.xml", "-out", scratch / "signed.so"});
    const test::Enclave enclave(scratch / "signed.so");
    for (const char *name : {"own_definitions_do_not_take_over_the_library", "a_trapped_call_is_answered",
                             "exceptions_unwind_the_stack", "types_are_known_at_run_time"})
        test::expect_case_holds(enclave, name);
}

TEST(Makefiles, GccAndBfdWithOldLibraryNames) {
    expect_toolchain_works("gcc", {"tlibc", "stlport"},
                           link_flags({"-lsgx_tcmalloc", "-lsgx_pthread"}, {"-lsgx_tstdc", "-lsgx_tstdcxx"}));
}

TEST(Makefiles, GccAndGold) {
    expect_toolchain_works(
        "gcc", {"libcxx", "tlibc"},
        link_flags({}, {"-lsgx_tstdc", "-lsgx_tcxx", "-fuse-ld=gold", "-Wl,--gc-sections"}));
}

TEST(Makefiles, ClangAndLld) {
    expect_toolchain_works(
        "clang", {"tlibc", "libcxx"},
        link_flags({}, {"-lsgx_tstdc", "-lsgx_tcxx", "-fuse-ld=lld", "-Wl,--gc-sections"}));
}

TEST(Makefiles, EveryMemberOfTheLibrariesLinks) {
    const test::Scratch scratch;
    expect_quiet_success(Command{"gcc", "-xc", "-", "-o", scratch / "all.so"} +
                             link_flags({"-lsgx_tstdc", "-lsgx_tcxx"}, {}),
                         "char g_ecall_table[8], g_dyn_entry_table[8];");
}

TEST(Makefiles, OldDialectsCompile) {
    const Command check = compile_flags({"libcxx", "tlibc"}) + Command{"-fsyntax-only", "-"};
    const std::string c = "#include <stdio.h>\n#include <math.h>\n#include <pthread.h>\n"
                          "#include <mbusafecrt.h>\nva_list list; sgx_thread_t thread;\n";
    expect_quiet_success(Command{"gcc", "-xc", "-std=c89"} + check, c);
    expect_quiet_success(Command{"gcc", "-xc++", "-std=c++03"} + check, c);
    expect_quiet_success(Command{"clang", "-xc++", "-std=c++03"} + check,
                         "#include <string>\nextern \"C\" void printf(const char *, ...);\n"
                         "struct FILE {}; std::string text(strlen(\"a\"), 'b');");
}

#ifdef WORDS_SAMPLE

TEST(WordsSample, CountsInBothThreadsAndCarriesAnErrorOut) {
    const test::Outcome counted = test::run({WORDS_SAMPLE}, "To be, or not\nto BE: to");
    EXPECT_EQ(counted.status, 0) << counted.errors;
    EXPECT_EQ(counted.output, "      3 to\n      2 be\n      1 not\n      1 or\n");

    const test::Outcome refused = test::run({WORDS_SAMPLE}, std::string(99, ' ') + std::string(70, 'x'));
    EXPECT_EQ(refused.status, 1);
    EXPECT_EQ(refused.errors, "words: a word has 70 letters\n");
}

#endif

} // namespace
