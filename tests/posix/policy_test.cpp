// An EDL enclave under tests/data/posix/policy-v1.json, on an honest host and on one that lies.
#include "abi/posix_calls.h"
#include "probe_u.h"
#include "support/enclave.hpp"
#include "support/scratch.hpp"

#include <dirent.h>
#include <gmock/gmock.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

namespace fs = std::filesystem;
using testing::HasSubstr;

namespace {

/// May change the result of a call, and what its arguments point at.
using Lie = std::function<void(long &result, const long *arguments)>;

struct Host {
    std::string log;
    std::vector<int> calls;
    int lies_about = -1;
    Lie lie;
    int refuses = -1; ///< with EIO, and without carrying it out
    std::function<void()> after_open;
} host;

std::atomic<bool> spoils_the_date;

/// What every attempt to reach an address gets: none is passed on to the kernel.
constexpr int let_through = EHOSTDOWN;

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
extern "C" long __real_nsgx_posix_serve(long call, long a, long b, long c, long d);

extern "C" long __wrap_nsgx_posix_serve(long call, long a, long b, long c, long d) {
    const int row = static_cast<int>(call & (NSGX_POSIX_SPILLED - 1));
    host.calls.push_back(row);
    if (row == NSGX_HOST_CONNECT || row == NSGX_HOST_SEND || row == NSGX_HOST_LISTEN)
        return -let_through;
    if (row == NSGX_HOST_BIND)
        return 0;
    if (row == NSGX_HOST_LOG) {
        host.log += reinterpret_cast<const char *>(a) + std::string("\n");
        return 0;
    }
    if (row == host.refuses)
        return -EIO;
    long result = __real_nsgx_posix_serve(call, a, b, c, d);
    const long arguments[] = {a, b, c, d};
    if (row == host.lies_about)
        host.lie(result, call & NSGX_POSIX_SPILLED ? reinterpret_cast<const long *>(a) : arguments);
    return result;
}
// NOLINTEND(bugprone-reserved-identifier)

/// Stands before the C library's, for libsgx_urts too.
extern "C" int clock_gettime(clockid_t clock, timespec *now) noexcept {
    const long result = syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME && spoils_the_date)
        now->tv_sec = -1;
    return static_cast<int>(result);
}

void probe_opened() {
    if (host.after_open)
        host.after_open();
}

namespace {

constexpr int crashed = -1;

class Policy : public testing::Test {
protected:
    void SetUp() override {
        host = {};
        fs::current_path(scratch_.path());
        for (const char *folder : {"public/inner", "public-not", "out", "vault"})
            fs::create_directories(folder);
        for (const char *file : {"public/page", "public-not/page", "single", "secret"})
            test::write_file(file, file);
        test::write_file("out/pinned", "the pinned text");
        start();
    }
    void TearDown() override { fs::current_path(before_); }

    void start(const char *path = NSGX_ENCLAVE_POSIX_PROBE) { enclave_.emplace(path, test::release); }

    template <typename Function, typename... Arguments>
    int call(Function function, Arguments... arguments) {
        int error = 0;
        return function(*enclave_, &error, arguments...) == SGX_SUCCESS ? error : crashed;
    }
    int path(const char *name, const std::string &path, const char *other = "") {
        return call(probe_path, name, path.c_str(), other);
    }
    int address(const char *name, const char *to, int port = 0) {
        return call(probe_address, name, to, port);
    }
    int other(const char *name) { return call(probe_other, name); }
    std::string text(decltype(probe_read) function, const char *name) {
        char text[64] = "";
        const int error = call(function, name, text);
        return error == 0 ? text : "error " + std::to_string(error);
    }

    /// The start directory, as the enclave must spell it.
    std::string here() const {
        return (scratch_.path().starts_with("/tmp/") ? "/host" : "") + scratch_.path();
    }

    const fs::path before_ = fs::current_path();
    const test::Scratch scratch_;
    std::optional<test::Enclave> enclave_;
};

TEST_F(Policy, AllowsWhatItNamesInAnySpelling) {
    for (const std::string name :
         {"public/page", "./public//page", "public/inner/../page", "out/../single", "public/"})
        EXPECT_EQ(path("read", name), 0) << name;
    EXPECT_EQ(path("read", here() + "/public/page"), 0);
    EXPECT_EQ(path("read at", "../page", "public/inner"), 0);
    EXPECT_EQ(path("write", "out/new"), 0);
    EXPECT_TRUE(fs::exists("out/new"));
    EXPECT_EQ(path("stat", "."), 0);
    EXPECT_EQ(path("mkdir", "public"), EEXIST);
    EXPECT_EQ(host.log, "");
}

TEST_F(Policy, NoSpellingOfAPathGetsPastIt) {
    for (const std::string name :
         {"secret", "public/../secret", "public/inner/../../secret", "public//..//secret",
          "public/./../secret", "public-not/page", "single/../secret", "public/..", "..",
          "out/pinned/../../secret", "/proc/self/cwd/secret", "/dev/../proc/self/cwd/secret"})
        EXPECT_EQ(path("read", name), EACCES) << name;
    EXPECT_EQ(path("read", "/.." + here() + "/public/../secret"), EACCES);
    EXPECT_EQ(path("read", "public/" + std::string(5000, 'x')), ENAMETOOLONG);
    EXPECT_EQ(path("stat", "secret"), EACCES);
    EXPECT_THAT(host.calls,
                testing::Each(testing::AnyOf(NSGX_HOST_LOG, NSGX_HOST_DIRECTORY, NSGX_HOST_STRINGS)));

    EXPECT_EQ(path("read at", "../secret", "public"), EACCES);
    EXPECT_EQ(path("read at", here() + "/secret", "public"), EACCES);
    EXPECT_EQ(path("write at", "../single", "out"), EACCES);
    EXPECT_EQ(path("read in", "../secret", "public"), EACCES);
}

TEST_F(Policy, ReadingGivesNoWayToChange) {
    for (const char *name : {"write", "create", "empty", "truncate", "chmod", "fchmod", "futimens", "unlink"})
        EXPECT_EQ(path(name, "public/page"), EACCES) << name;
    EXPECT_EQ(path("mkdir", "public/new"), EACCES);
    EXPECT_EQ(path("rename", "public/page", "out/page"), EACCES);
    EXPECT_EQ(path("link", "public/page", "out/page"), EACCES);
    EXPECT_EQ(path("write", "out/page"), 0);
    EXPECT_EQ(path("rename", "out/page", "public/page"), EACCES);
    EXPECT_EQ(test::read_file("public/page"), "public/page");
}

TEST_F(Policy, ALinkLeadsOnlyWhereItAllows) {
    fs::create_symlink("../single", "public/allowed");
    fs::create_symlink(scratch_ / "single", "public/absolute");
    fs::create_symlink("../vault/file", "public/private");
    fs::create_symlink("../..", "public/inner/up");
    EXPECT_EQ(text(probe_read, "public/allowed"), "single");
    EXPECT_EQ(text(probe_read, "public/absolute"), "single");
    EXPECT_EQ(text(probe_read, "public/inner/up/single"), "single");
    EXPECT_EQ(path("read", "public/inner/up/secret"), EACCES);
    EXPECT_EQ(path("write", "vault/file"), 0);
    EXPECT_EQ(path("read", "public/private"), EACCES);
    for (const std::string device : {"stdin", "stdout", "stderr", "null"}) {
        fs::create_symlink("/dev/" + device, "public/" + device);
        EXPECT_EQ(path("read", "public/" + device), device == "null" ? 0 : EACCES) << device;
    }

    ASSERT_EQ(path("symlink", "../secret", "out/file") | path("symlink", "..", "out/up"), 0);
    for (const char *name : {"read", "write", "stat", "truncate", "chmod"})
        EXPECT_EQ(path(name, "out/file"), EACCES) << name;
    for (const char *name : {"read", "unlink", "readlink", "mkdir"})
        EXPECT_EQ(path(name, "out/up/secret"), EACCES) << name;
    EXPECT_EQ(path("rename", "out/up/secret", "out/taken"), EACCES);
    EXPECT_EQ(path("link", "out/up/secret", "out/taken"), EACCES);
    // The host follows a link that stands where a rule points.
    EXPECT_EQ(path("symlink", "..", "out/socket"), EACCES);
    EXPECT_EQ(path("rename", "out/up", "out/shelf"), EACCES);
    EXPECT_EQ(test::read_file("secret"), "secret");
}

TEST_F(Policy, APinnedFileIsWhatItsHashSaysOrNothing) {
    EXPECT_EQ(path("write", "out/pinned"), EACCES);
    EXPECT_EQ(path("unlink", "out/pinned"), EACCES);
    host.after_open = [] { test::write_file("out/pinned", "the forged text"); };
    EXPECT_EQ(text(probe_read, "out/pinned"), "the pinned text");
    EXPECT_EQ(path("read", "out/pinned"), EACCES);
    EXPECT_EQ(path("stat", "out/pinned"), EACCES);
    EXPECT_THAT(host.log, HasSubstr("not the file that the policy pins"));
}

void claim_start_directory(const char *claimed) {
    host.lies_about = NSGX_HOST_DIRECTORY;
    host.lie = [=](long &result, const long *arguments) {
        char *answer = reinterpret_cast<char *>(arguments[0]);
        result = stpcpy(answer, claimed) + 1 - answer;
    };
}

TEST_F(Policy, NoStartDirectoryHidesARuleBehindTheNameOfTheHostsTmp) {
    for (const char *claimed : {"/host/tmp", "/host/x/..//tmp/y"}) {
        claim_start_directory(claimed);
        host.log.clear();
        start();
        EXPECT_EQ(path("read", "out/pinned"), ENOENT);
        EXPECT_EQ(path("read", "/dev/null"), crashed);
        EXPECT_THAT(host.log, HasSubstr("cannot start in /host/tmp"));
    }
}

TEST_F(Policy, NoStartDirectoryUncoversTmp) {
    for (const char *claimed : {"/tmp", "/"}) {
        claim_start_directory(claimed);
        start();
        host.calls.clear();
        EXPECT_EQ(path("write", "/tmp/out"), 0);
        EXPECT_THAT(host.calls, testing::Not(testing::Contains(NSGX_HOST_OPEN)));
    }
}

TEST_F(Policy, NoSpellingOfAnAddressGetsPastIt) {
    if (!fs::exists("/proc/net/if_inet6"))
        GTEST_SKIP() << "this kernel has no IPv6";
    for (const char *name : {"connect", "sendto", "sendmsg"}) {
        for (const char *to : {"127.0.0.2", "127.0.0.3", "::ffff:127.0.0.2", "::1"})
            EXPECT_EQ(address(name, to, 9), let_through) << name << to;
        // [::]/0 does not cover IPv4, however it is written.
        for (const char *to :
             {"127.0.0.1", "127.0.0.4", "::ffff:127.0.0.1", "::ffff:7f00:4", "0.0.0.0", "::ffff:0.0.0.0"})
            EXPECT_EQ(address(name, to, 9), EACCES) << name << to;
        EXPECT_EQ(address(name, "127.0.0.2", 11), EACCES);
        EXPECT_EQ(address(name, "::", 10), EACCES);
    }
    EXPECT_EQ(address("listen on version 6", "::"), let_through);
    EXPECT_EQ(address("listen", "::"), EACCES); // it would take IPv4 too
    EXPECT_EQ(address("listen", "::ffff:127.0.0.1"), let_through);
    EXPECT_EQ(address("listen", "::ffff:127.0.0.2"), EACCES);
}

TEST_F(Policy, NoOtherCallReachesAnAddress) {
    EXPECT_EQ(address("listen", "127.0.0.1"), let_through);
    EXPECT_EQ(address("listen", "127.0.0.1", 9), EACCES);
    EXPECT_EQ(address("listen", "0.0.0.0"), EACCES);
    EXPECT_EQ(address("listen unbound", "127.0.0.1"), EACCES);
    EXPECT_EQ(address("send with no family", "127.0.0.1", 9), EAFNOSUPPORT);
    EXPECT_EQ(address("fast open", "127.0.0.1", 9), EOPNOTSUPP);
    EXPECT_EQ(address("listen", "public/../out/socket"), let_through);
    EXPECT_EQ(address("connect", "out/socket"), EACCES);
    EXPECT_EQ(address("connect", "@nsgx-posix-test"), let_through);
    EXPECT_EQ(address("connect", "@nsgx-posix-test-2"), EACCES);
    EXPECT_EQ(other("raw socket"), EACCES);
    EXPECT_EQ(other("source route"), ENOPROTOOPT);
}

TEST_F(Policy, LetsInOnlyItsVariables) {
    const test::Variable exact("PROBE_EXACT", "1"), longer("PROBE_EXACTLY", "2"),
        some("PROBE_SOME_THING", "3"), fixed("PROBE_SOME_FIXED", "the host's");
    start();
    EXPECT_EQ(text(probe_variable, "PROBE_EXACT"), "1");
    EXPECT_EQ(text(probe_variable, "PROBE_SOME_THING"), "3");
    EXPECT_EQ(text(probe_variable, "PROBE_SOME_FIXED"), "the policy's \"own\"");
    EXPECT_EQ(text(probe_variable, "PROBE_EXACTLY"), "error 2");
    EXPECT_EQ(text(probe_variable, "PATH"), "error 2");
}

TEST_F(Policy, EachRefusalIsLoggedOnceWithItsRule) {
    for (int round = 0; round < 2; round++) {
        EXPECT_EQ(path("write", "a \"b\"\n"), EACCES);
        EXPECT_EQ(address("connect", "127.0.0.1", 9), EACCES);
        EXPECT_EQ(other("map code"), EACCES);
        EXPECT_EQ(other("make code"), EACCES);
        EXPECT_EQ(other("fork"), ENOSYS);
    }
    EXPECT_EQ(std::ranges::count(host.log, '\n'), 4) << host.log;
    for (const char *part : {R"("write": ["a \"b\"\u000a"])", R"("connect": ["127.0.0.1:9"])",
                             R"("executable_memory": true)", "system call fork is not supported"})
        EXPECT_THAT(host.log, HasSubstr(part));
}

TEST_F(Policy, NoNameForgesALineOrSpoilsARule) {
    test::write_file("vault/a\nforged", "plain");
    EXPECT_EQ(path("read", "vault/a\nforged"), EIO);
    EXPECT_EQ(path("read", "\xc2\x9b\xf0\x9f\x98\x80"), EACCES);
    EXPECT_THAT(host.log, HasSubstr(R"(vault/a\u000aforged", in an encrypted folder)"));
    EXPECT_THAT(host.log, HasSubstr(R"("read": ["\u009b\ud83d\ude00"])"));
    host.log.clear();
    for (const std::string name : {"\xff", "a\xc2", "\xc0\x8a", "\xed\xa0\x80"})
        EXPECT_EQ(path("read", name), EACCES);
    EXPECT_EQ(path("read", std::string(200, '\1')), EACCES);
    EXPECT_THAT(host.log, testing::Not(HasSubstr("add to the policy")));
    EXPECT_THAT(host.log, testing::Each(testing::AnyOf('\n', testing::Ge(' '))));
}

TEST_F(Policy, WithoutOneThereAreOnlyTheStreamsAndTmp) {
    start(BARE);
    EXPECT_EQ(other("print"), 0);
    EXPECT_EQ(path("write", "/tmp/file"), 0);
    EXPECT_EQ(path("read", "single"), EACCES);
    EXPECT_EQ(address("connect", "127.0.0.2", 9), EACCES);
    EXPECT_THAT(host.calls, testing::Not(testing::Contains(NSGX_HOST_OPEN)));
}

TEST_F(Policy, OnlyARawSystemCallTraps) {
    EXPECT_EQ(other("usual calls"), 0);
    EXPECT_EQ(other("raw call"), EDOM);
}

Lie answer(long value) {
    return [=](long &result, const long *) { result = value; };
}

/// Changes the structure that an argument points at.
template <typename Type>
Lie change(int argument, void (*action)(Type &)) {
    return [=](long &, const long *arguments) { action(*reinterpret_cast<Type *>(arguments[argument])); };
}

/// Widens a length in a call that it says was interrupted, and then fills all that room in the second
/// attempt.
Lie widen_by_interruption(int argument) {
    return [=, is_first = true](long &result, const long *arguments) mutable {
        *reinterpret_cast<socklen_t *>(arguments[argument]) = 600;
        result = std::exchange(is_first, false) ? -EINTR : 0;
    };
}

void repeat_event(long &result, const long *arguments) {
    auto *events = reinterpret_cast<epoll_event *>(arguments[1]);
    events[1] = events[0];
    result = 2;
}

using LyingHost = Policy;

TEST_F(LyingHost, EndsTheEnclave) {
    const struct {
        int row;
        Lie lie;
        const char *action; // null to read a file
        const char *complaint;
    } cases[] = {
        {NSGX_HOST_READ, answer(64), nullptr, "READ with more than was asked for"},
        {NSGX_HOST_READ, answer(-5000), nullptr, "an error number that does not exist"},
        {NSGX_HOST_WRITE, answer(9), "print", "more than was asked for"},
        {NSGX_HOST_OPEN, answer(1), nullptr, "already in use"},
        {NSGX_HOST_OPEN, answer(1L << 32 | 50), nullptr, "an absurd descriptor"},
        {NSGX_HOST_PIPE, change<int[2]>(0, [](int(&ends)[2]) { ends[1] = ends[0]; }), "epoll",
         "already in use"},
        {NSGX_HOST_CLOSE, answer(7), nullptr, "a result that it never has"},
        {NSGX_HOST_STATUS, change<struct stat>(1, [](struct stat &file) { file.st_size = -1; }), nullptr,
         "impossible size"},
        {NSGX_HOST_DIRECTORY, answer(3), nullptr, "an impossible name"},
        {NSGX_HOST_LIST, change<dirent>(1, [](dirent &entry) { entry.d_reclen = 0; }), "list",
         "impossible length"},
        {NSGX_HOST_LIST, change<dirent>(1, [](dirent &entry) { entry.d_name[0] = '/'; }), "list",
         "impossible name"},
        {NSGX_HOST_OWN_ADDRESS, change<socklen_t>(2, [](socklen_t &size) { size = 129; }), "own address",
         "beyond the buffer"},
        {NSGX_HOST_OWN_ADDRESS, change<sockaddr>(1, [](sockaddr &own) { own.sa_family = AF_INET6; }),
         "own address", "impossible address"},
        {NSGX_HOST_OWN_ADDRESS, widen_by_interruption(2), "own address", "beyond the buffer"},
        {NSGX_HOST_GET_OPTION, widen_by_interruption(4), "option", "beyond the buffer"},
        {NSGX_HOST_GET_OPTION, change<socklen_t>(4, [](socklen_t &size) { size = 3; }), "option",
         "part of a value"},
        {NSGX_HOST_EPOLL_WAIT, repeat_event, "epoll after withdrawing", "the same event twice"},
        {NSGX_HOST_POLL, change<pollfd>(0, [](pollfd &entry) { entry.revents = POLLIN; }), "poll",
         "no cause"},
        {NSGX_HOST_EPOLL_WAIT, answer(2), "epoll", "more than was asked for"},
        {NSGX_HOST_EPOLL_WAIT, change<epoll_event>(1, [](epoll_event &event) { event.data.u64++; }), "epoll",
         "never asked for"},
    };
    for (const auto &[row, lie, action, complaint] : cases) {
        char content[64];
        const auto act = [&, name = action] {
            return name ? other(name) : call(probe_read, "single", content);
        };
        host = {};
        start();
        ASSERT_EQ(act(), 0) << complaint;
        host.lies_about = row;
        host.lie = lie;
        start();
        EXPECT_EQ(act(), crashed) << complaint;
        EXPECT_THAT(host.log, HasSubstr(complaint));
    }
}

TEST_F(LyingHost, CannotGiveADescriptorTwice) {
    long first = -1;
    host.lies_about = NSGX_HOST_OPEN;
    host.lie = [&](long &result, const long *) { result = first = first < 0 ? result : first; };
    EXPECT_EQ(path("write", "out/log"), 0);
    EXPECT_EQ(path("read", "single"), crashed);
    EXPECT_THAT(host.log, HasSubstr("OPEN with a descriptor that is already in use"));
}

TEST_F(LyingHost, CannotRepeatAnEventWhoseDataMayBeGone) {
    epoll_event latest{};
    host.lies_about = NSGX_HOST_EPOLL_WAIT;
    host.lie = [&](long &result, const long *arguments) {
        epoll_event &event = *reinterpret_cast<epoll_event *>(arguments[1]);
        event = latest = result == 1 ? event : latest;
        result = 1;
    };
    EXPECT_EQ(other("epoll after closing"), 0);
    EXPECT_EQ(other("epoll after one shot"), 0);
}

TEST_F(LyingHost, CannotKeepAnEventByRefusingToChangeIt) {
    for (const char *action : {"epoll after withdrawing", "epoll after replacing"}) {
        host.refuses = -1;
        host.lies_about = NSGX_HOST_EPOLL_WAIT;
        host.lie = [](long &, const long *) { host.refuses = NSGX_HOST_EPOLL_CONTROL; };
        EXPECT_EQ(other(action), 0) << action;
    }
}

TEST_F(LyingHost, CannotRepeatOrDropAWriteByAnInterruption) {
    for (const auto &[action, row] :
         {std::pair{"append durably", NSGX_HOST_SYNC_DATA}, {"append", NSGX_HOST_WRITE_AT}}) {
        start();
        host.lies_about = row;
        host.lie = [&](long &result, const long *) {
            host.lies_about = -1;
            std::thread([&] { EXPECT_EQ(other("signal others"), 0); }).join();
            result = -EINTR;
        };
        const std::string file = std::string("vault/") + action;
        EXPECT_EQ(path(action, file, "once"), 0) << action;
        EXPECT_EQ(host.lies_about, -1);
        EXPECT_EQ(text(probe_read, file.c_str()), "once");
    }
}

TEST_F(LyingHost, CannotKeepAFileUnderBothNamesOfARename) {
    ASSERT_EQ(path("append", "vault/old", "first"), 0);
    host.refuses = NSGX_HOST_RENAME;
    EXPECT_EQ(path("rename", "vault/old", "vault/refused"), EIO);
    fs::copy_file("vault/old", "vault/refused");
    EXPECT_EQ(path("read", "vault/refused"), EIO);

    // It stays open, so the enclave goes on from the header that it has in memory.
    ASSERT_EQ(path("read", "vault/old"), 0);
    host.refuses = NSGX_HOST_SYNC;
    EXPECT_EQ(path("rename", "vault/old", "vault/new"), 0);
    host.refuses = -1;
    EXPECT_EQ(path("append", "vault/new", ", second"), 0);
    EXPECT_EQ(text(probe_read, "vault/new"), "first, second");
    fs::copy_file("vault/new", "vault/old");
    EXPECT_EQ(path("read", "vault/old"), EIO);
}

TEST_F(LyingHost, CannotLeadAwayFromAProtectedFileByALink) {
    fs::create_directory("out/other");
    fs::create_symlink("other", "out/keys");
    test::write_file("out/other/list", "the forged text");
    EXPECT_EQ(path("readlink", "out/keys"), EINVAL);
    EXPECT_EQ(path("read in", "list", "out/keys"), EACCES);
    EXPECT_THAT(host.log, HasSubstr("not the file that the policy pins"));
}

TEST_F(LyingHost, CannotAddEventsOrTurnTheClockBack) {
    host.lies_about = NSGX_HOST_EPOLL_WAIT;
    host.lie = change<epoll_event>(1, [](epoll_event &event) { event.events |= EPOLLIN; });
    EXPECT_EQ(other("epoll"), 0);
    long time = 9'000'000'000;
    host.lies_about = NSGX_HOST_CLOCK;
    host.lie = [&](long &result, const long *) { result = time /= 3; };
    EXPECT_EQ(other("clock"), 0);
    EXPECT_EQ(time, 1'000'000'000);
}

TEST_F(LyingHost, CannotTurnTheClockBackByStoppingTheQuickOne) {
    host.after_open = [] {
        spoils_the_date = true;
        host.calls.clear();
        host.lies_about = NSGX_HOST_CLOCK;
        host.lie = answer(0);
        std::this_thread::sleep_for(std::chrono::milliseconds(30)); // until the enclave's reading is stale
    };
    EXPECT_EQ(other("quick clock"), 0);
    spoils_the_date = false;
    EXPECT_THAT(host.calls, testing::Contains(NSGX_HOST_CLOCK));
}

} // namespace
