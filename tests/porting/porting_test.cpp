// Builds whole projects on the SDK with their own build files, as a user would.

#include "support/process.hpp"
#include "support/scratch.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <stdexcept>

namespace {

using Command = std::vector<std::string>;

/// The standard output of a command that has to succeed.
std::string output_of(const Command &command) {
    const test::Outcome outcome = test::run(command);
    if (outcome.status != 0)
        throw std::runtime_error(testing::PrintToString(command) + " failed:\n" + outcome.output +
                                 outcome.errors);
    return outcome.output;
}

bool contains(const std::string &text, const std::string &part) {
    return text.find(part) != std::string::npos;
}

/// A copy of one of the projects beside this file, and an SDK to build it on.
class Project {
public:
    explicit Project(const std::string &name, std::string sdk = NSGX_SDK) : sdk_(std::move(sdk)) {
        output_of({"cp", "-r", NSGX_SOURCE "/tests/porting/" + name + "/.", folder_.path()});
    }

    std::string operator/(const std::string &name) const { return folder_ / name; }

    /// The command, run in the project's folder by a shell that knows only the SDK's environment file.
    Command in_shell(const Command &command) const {
        Command shell = {"env", "-u", "LD_LIBRARY_PATH", "-u", "MAKEFLAGS", "-C", folder_.path()};
        shell.insert(shell.end(), {"bash", "-ec", R"(. "$0/environment"; exec "$@")", sdk_});
        shell.insert(shell.end(), command.begin(), command.end());
        return shell;
    }

    std::string run(const Command &command) const { return output_of(in_shell(command)); }

    void make_key() const { run({"sgx_sign", "genkey", "-out", "key.pem"}); }

    /// Returns what the build printed.
    std::string build_with_cmake(const std::string &generator) const {
        make_key();
        run({"cmake", "-B", "build", "-G", generator, "-DCMAKE_BUILD_TYPE=Debug"});
        return rebuild();
    }

    std::string rebuild() const { return run({"cmake", "--build", "build"}); }

private:
    test::Scratch folder_;
    std::string sdk_;
};

std::string mrenclave_in(const std::string &log) {
    const std::string label = "MRENCLAVE ";
    const size_t start = log.find(label);
    if (start == std::string::npos)
        throw std::runtime_error("nothing was signed:\n" + log);
    return log.substr(start + label.size(), 64);
}

constexpr const char *vault_output = "token updated: 0\n"
                                     "opened banana\n"
                                     "a3b1 nba 9 3; out of range, refused\n";

struct Toolchain {
    const char *mode;
    const char *c;
    const char *cxx;

    friend std::ostream &operator<<(std::ostream &out, const Toolchain &tools) {
        return out << tools.mode << '-' << tools.c;
    }
};

using Makefile = testing::TestWithParam<Toolchain>;

TEST_P(Makefile, BuildsAndRuns) {
    const Project project("project");
    project.run({"make", std::string("SGX_MODE=") + GetParam().mode, std::string("CC=") + GetParam().c,
                 std::string("CXX=") + GetParam().cxx});
    EXPECT_EQ(project.run({"./app", "banana"}), vault_output);
}

INSTANTIATE_TEST_SUITE_P(Porting, Makefile,
                         testing::Values(Toolchain{"HW", "gcc", "g++"}, Toolchain{"SIM", "gcc", "g++"},
                                         Toolchain{"HW", "clang", "clang++"},
                                         Toolchain{"SIM", "clang", "clang++"}));

TEST(Porting, AStaticAppFindsTheMonitorThroughSgxSdkOrPath) {
    const Project project("project");
    project.run({"make", "app-static", "vault.signed.so"});
    EXPECT_FALSE(contains(project.run({"readelf", "--dynamic", "app-static"}), "libsgx"));

    EXPECT_EQ(project.run({"env", "PATH=/nowhere", "./app-static", "banana"}), vault_output);
    EXPECT_EQ(project.run({"env", "-u", "SGX_SDK", "./app-static", "banana"}), vault_output);

    const test::Outcome lost =
        test::run(project.in_shell({"env", "-u", "SGX_SDK", "PATH=/nowhere", "./app-static", "banana"}));
    EXPECT_EQ(lost.status, 1);
    EXPECT_TRUE(contains(lost.errors, "SGX_SDK")) << lost.errors;
}

TEST(Porting, NoFolderMakesConfigureScriptsChoose32Bits) {
    for (const char *folder : {"/lib", "/lib32", "/bin/x86", "/bin/ia32"})
        EXPECT_NE(access((std::string(NSGX_SDK) + folder).c_str(), F_OK), 0) << folder;
}

TEST(Porting, GccInCxx03IsToldWhatItLacks) {
    const std::string include = "-I" NSGX_SDK "/include/";
    const test::Outcome outcome = test::run({"g++", "-std=c++03", "-nostdinc", include + "tlibc",
                                             include + "libcxx", "-E", "-Wfatal-errors", "-xc++", "-"},
                                            "#include <sstream>\n");
    EXPECT_NE(outcome.status, 0);
    EXPECT_TRUE(contains(outcome.errors, "use -std=c++11, or Clang")) << outcome.errors;
}

TEST(Porting, EveryCxx03HeaderCompilesWithGccInBothTrees) {
    std::string source;
    for (const char *name :
         {"algorithm", "bitset",  "deque",    "exception", "functional", "iosfwd",  "iterator", "limits",
          "list",      "map",     "memory",   "new",       "numeric",    "queue",   "set",      "stack",
          "stdexcept", "string",  "typeinfo", "utility",   "vector",     "cassert", "cctype",   "cerrno",
          "cfloat",    "ciso646", "climits",  "cmath",     "csetjmp",    "cstdarg", "cstddef",  "cstdio",
          "cstdlib",   "cstring", "ctime",    "cwchar",    "cwctype",    "math.h",  "stdlib.h"})
        source += std::string("#include <") + name + ">\n";
    for (const std::string tree : {"-I" NSGX_SDK "/include/", "-I" NSGX_SDK "/include/posix/"}) {
        const test::Outcome outcome =
            test::run({"g++", "-std=c++03", "-pedantic", "-Wall", "-Werror", "-nostdinc", tree + "libcxx",
                       tree + "tlibc", "-fsyntax-only", "-xc++", "-"},
                      source);
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
    }
}

TEST(Porting, ACopyOfTheSdkWorksAndGivesTheSameMrenclaveInAnotherFolder) {
    const test::Scratch elsewhere;
    const std::string copy = elsewhere / "an sdk";
    output_of({"cp", "-a", NSGX_SDK, copy});
    EXPECT_EQ(output_of({"find", copy, "-lname", "/*"}), "") << "these links are absolute";

    const Project moved("package", copy);
    const std::string mrenclave = mrenclave_in(moved.build_with_cmake("Unix Makefiles"));
    EXPECT_FALSE(contains(test::read_file(moved / "build/CMakeCache.txt"), NSGX_SDK));
    EXPECT_TRUE(contains(moved.run({"ldd", "build/app"}), copy));
    EXPECT_EQ(moved.run({"build/app"}), "./enclave.c 7\n");
    EXPECT_TRUE(contains(moved.run({"pkg-config", "--libs", "libsgx_urts"}), elsewhere / "an\\ sdk"));

    EXPECT_EQ(mrenclave_in(Project("package").build_with_cmake("Ninja")), mrenclave);
}

using Generator = testing::TestWithParam<std::string>;

TEST_P(Generator, RebuildsWhenAnImportedEdlChanges) {
    const Project project("package");
    const std::string before = mrenclave_in(project.build_with_cmake(GetParam()));
    EXPECT_EQ(project.run({"build/app"}), "./enclave.c 7\n");
    const std::string idle = project.rebuild();
    EXPECT_FALSE(contains(idle, "MRENCLAVE")) << idle;

    // The app is now handed a zeroed number, not the enclave's.
    project.run({"sed", "-i", "s/in, out/out/", "shared/output.edl"});
    EXPECT_NE(mrenclave_in(project.rebuild()), before);
    EXPECT_EQ(project.run({"build/app"}), "./enclave.c 0\n");
}

INSTANTIATE_TEST_SUITE_P(Porting, Generator, testing::Values("Ninja", "Unix Makefiles"));

} // namespace

// One unit of DWARF 5 in an enclave crashes the backtrace that the Rust SGX SDK prints for a panic.
TEST(TrustedLibraries, HaveDebugInformationThatOlderReadersKnow) {
    const std::string versions = output_of({"bash", "-c", R"(
        cd "$0/lib64"
        readelf --debug-dump=info --dwarf-depth=1 libsgx_{trts,tstdc,tcxx,tservice,tcrypto,tprotected_fs}.a |
            awk '$1 == "Version:" { print $2 }' | sort -u)",
                                            NSGX_SDK});
    EXPECT_EQ(versions, "4\n");
}
