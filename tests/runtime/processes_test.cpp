// urts as a guest in somebody's process, and what happens when any of the processes dies.
#include "fixture.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

using test::Enclave;

namespace {

struct Processes : Probe, testing::WithParamInterface<const char *> {
    const test::Variable mode{"NSGX_MODE", GetParam()}, silence{"NSGX_LOG", "0"};
};
INSTANTIATE_TEST_SUITE_P(Mode, Processes, testing::ValuesIn(test::modes()),
                         [](auto mode) { return mode.param; });

/// Creates, calls and destroys until told to stop. Returns how often all of that worked.
int churn(const std::atomic<bool> &stop) {
    int successes = 0;
    while (!stop) {
        sgx_enclave_id_t id = 0;
        if (sgx_create_enclave(NSGX_ENCLAVE_PROBE_BOUND, 0, nullptr, nullptr, &id, nullptr) != SGX_SUCCESS)
            continue;
        sgx_status_t status = SGX_SUCCESS, sealed{};
        uint8_t key[16];
        for (int round = 0, result = 0; round < 20 && status == SGX_SUCCESS; round++)
            status = round % 4 ? call_back(id, &result, round) : seal_key(id, &sealed, key);
        EXPECT_TRUE(status == SGX_SUCCESS || status == SGX_ERROR_ENCLAVE_LOST) << status;
        EXPECT_EQ(sgx_destroy_enclave(id), SGX_SUCCESS);
        successes += status == SGX_SUCCESS;
    }
    return successes;
}

TEST_P(Processes, ACallEndsWhenItsCellOrMonitorIsKilled) {
    for (const char *victim : {"nsgx-cell", "nsgx-monitor"}) {
        const Enclave enclave(NSGX_ENCLAVE_PROBE);
        auto running = start_endless(spin, enclave), sleeping = start_endless(sleep_forever, enclave);
        const pid_t cell = only_process("nsgx-cell");
        kill(only_process(victim), SIGKILL);
        EXPECT_EQ(running.get(), SGX_ERROR_ENCLAVE_LOST);
        EXPECT_EQ(sleeping.get(), SGX_ERROR_ENCLAVE_LOST);
        EXPECT_EQ(try_call(enclave), SGX_ERROR_ENCLAVE_LOST);
        EXPECT_TRUE(test::eventually([&] { return !test::is_alive(cell); }));
    }
    EXPECT_EQ(try_call(Enclave(NSGX_ENCLAVE_PROBE)), SGX_SUCCESS);
}

TEST_P(Processes, KillsAtRandomMomentsLeaveNoHangAndNoOrphan) {
    const test::Outcome outcome = test::run_forked([] {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        std::atomic<bool> stop = false;
        auto first = std::async(std::launch::async, churn, std::ref(stop)),
             second = std::async(std::launch::async, churn, std::ref(stop));
        std::mt19937 random(1);
        for (int round = 0; round < 30; round++) {
            usleep(random() % 20000);
            for (const pid_t victim : test::descendants(getpid(), round % 3 ? "nsgx-cell" : "nsgx-monitor"))
                kill(victim, SIGKILL);
        }
        stop = true;
        first.get();
        second.get();
        EXPECT_EQ(try_call(Enclave(NSGX_ENCLAVE_PROBE)), SGX_SUCCESS);
        EXPECT_TRUE(test::eventually([] { return test::descendants(getpid()).size() == 2; }))
            << "a keeper and a monitor";
        return testing::Test::HasFailure();
    });
    EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
}

TEST_P(Processes, NothingOutlivesAnAppThatIsKilledOrExecs) {
    const test::Outcome outcome = test::run_forked([] {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        std::mt19937 random(2);
        for (int round = 0; round < 20; round++) {
            const pid_t app = fork();
            if (app == 0 && round == 0) {
                // The forked child keeps the session's socket open, having been made behind the library's
                // back.
                const Enclave enclave(NSGX_ENCLAVE_PROBE);
                if (syscall(SYS_fork) == 0 && prctl(PR_SET_NAME, "bystander") == 0)
                    pause();
                spin(enclave);
            } else if (app == 0 && round == 1) {
                const Enclave enclave(NSGX_ENCLAVE_PROBE);
                execlp("sleep", "sleep", "60", nullptr);
            } else if (app == 0) {
                churn(false);
            }
            const char *survivor = round == 0 ? "bystander" : "sleep";
            if (round < 2)
                EXPECT_TRUE(test::eventually([&] { return !test::descendants(getpid(), survivor).empty(); }));
            else
                usleep(random() % 20000);
            if (round != 1)
                kill(app, SIGKILL);
            EXPECT_TRUE(test::eventually([&] {
                return test::descendants(getpid()) == test::descendants(getpid(), survivor);
            })) << round;
            for (const pid_t left : test::descendants(getpid()))
                kill(left, SIGKILL);
            while (waitpid(-1, nullptr, __WALL) > 0)
                continue;
        }
        return testing::Test::HasFailure();
    });
    EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
}

std::string status_line(const std::string &name) {
    const std::string status = test::read_file("/proc/thread-self/status");
    const size_t start = status.find(name);
    return status.substr(start, status.find('\n', start) - start);
}

/// In a process of its own.
int be_a_demanding_host() {
    static std::atomic<int> child_signals;
    signal(SIGCHLD, [](int) { child_signals++; });
    signal(SIGINT, [](int) {});
    setpgid(0, 0);
    int ends[2];
    EXPECT_EQ(pipe2(ends, O_NONBLOCK), 0);
    std::thread([] {}).join(); // the C library installs handlers of its own for the first thread
    const std::string handlers = status_line("SigCgt"), blocked = status_line("SigBlk");

    std::optional<Enclave> enclave;
    std::thread([&] { enclave.emplace(NSGX_ENCLAVE_PROBE); }).join();
    EXPECT_EQ(try_call(*enclave), SGX_SUCCESS) << "after the thread that made it has ended";
    kill(0, SIGINT);
    EXPECT_EQ(try_call(*enclave), SGX_SUCCESS) << "after Ctrl-C";

    char byte = 0;
    close(ends[1]);
    EXPECT_EQ(read(ends[0], &byte, 1), 0) << "somebody holds the app's pipe open";
    EXPECT_EQ(misbehave(Enclave(NSGX_ENCLAVE_PROBE), ABORT), SGX_ERROR_ENCLAVE_CRASHED);
    enclave.reset();

    // A new setting ends this monitor and starts another.
    const test::Scratch other;
    const test::Variable state("NSGX_STATE_DIR", other.path());
    EXPECT_EQ(try_call(Enclave(NSGX_ENCLAVE_PROBE)), SGX_SUCCESS);
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
    EXPECT_EQ(errno, ECHILD);
    EXPECT_EQ(child_signals, 0);
    EXPECT_EQ(status_line("SigCgt"), handlers);
    EXPECT_EQ(status_line("SigBlk"), blocked);
    return testing::Test::HasFailure();
}

TEST_P(Processes, TheLibraryIsAQuietGuest) {
    const test::Variable log("NSGX_LOG", nullptr);
    const test::Outcome outcome = test::run_forked(be_a_demanding_host);
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    EXPECT_TRUE(outcome.errors.starts_with("nsgx: " NSGX_ENCLAVE_PROBE " crashed")) << outcome.errors;
    EXPECT_EQ(outcome.errors.rfind("nsgx:"), 0U) << outcome.errors;
}

TEST_P(Processes, TheLibraryIsAQuietGuestOfPidOne) {
    constexpr int no_namespace = 77;
    const test::Outcome outcome = test::run_forked([] {
        if (unshare(CLONE_NEWPID) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0)
            return no_namespace;
        if (fork() == 0) {
            EXPECT_EQ(getpid(), 1);
            const int status = be_a_demanding_host();
            fflush(nullptr);
            _exit(status);
        }
        int status = 0;
        wait(&status);
        return status == 0 ? 0 : 1;
    });
    if (outcome.status == no_namespace)
        GTEST_SKIP() << "this user cannot make a PID namespace";
    EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
}

TEST_P(Processes, AForkedChildLosesItsParentsEnclavesAndMayMakeItsOwn) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    ASSERT_EQ(try_call(enclave), SGX_SUCCESS);
    const test::Outcome outcome = test::run_forked([&] {
        EXPECT_EQ(try_call(enclave), SGX_ERROR_ENCLAVE_LOST);
        EXPECT_EQ(try_call(Enclave(NSGX_ENCLAVE_PROBE)), SGX_SUCCESS);
        EXPECT_EQ(sgx_destroy_enclave(enclave), SGX_SUCCESS);
        return testing::Test::HasFailure();
    });
    EXPECT_EQ(outcome.status, 0) << outcome.output;

    pid_t child = -1;
    ocalls.on_bytes = [&](const uint8_t *bytes, size_t size) {
        child = fork();
        if (child == 0 && bytes[size - 1] != 7)
            _exit(1);
    };
    sgx_status_t result{};
    const sgx_status_t status = send_out(enclave, &result, 10000);
    if (child == 0)
        _exit(status == SGX_ERROR_ENCLAVE_LOST ? 0 : 2);
    int child_status = -1;
    waitpid(child, &child_status, 0);
    EXPECT_EQ(child_status, 0) << "forked inside an OCALL";
    EXPECT_EQ(status, SGX_SUCCESS);
    EXPECT_EQ(try_call(enclave), SGX_SUCCESS);
}

TEST_P(Processes, EnclavesLeaveNoDescriptorOrMappingBehind) {
    const auto holdings = [] {
        const std::string maps = test::read_file("/proc/self/maps");
        return std::pair(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}),
                         std::ranges::count(maps, '\n'));
    };
    EXPECT_EQ(try_call(Enclave(NSGX_ENCLAVE_PROBE)), SGX_SUCCESS);
    const auto before = holdings();
    for (int round = 0; round < 10; round++)
        EXPECT_EQ(try_call(Enclave(NSGX_ENCLAVE_PROBE)), SGX_SUCCESS);
    EXPECT_EQ(holdings(), before);
    EXPECT_TRUE(test::descendants(getpid(), "nsgx-cell").empty());
}

TEST(SharedMode, EndsWhenTheAppChangesUser) {
    if (geteuid() != 0)
        GTEST_SKIP() << "only root can change user";
    const test::Variable mode("NSGX_MODE", "shared");
    EXPECT_EQ(test::run_forked([] {
                  const Enclave enclave(NSGX_ENCLAVE_PROBE);
                  const pid_t cell = only_process("nsgx-cell");
                  return setuid(65534) != 0 || !test::eventually([&] { return !test::is_alive(cell); }) ||
                         try_call(enclave) != SGX_ERROR_ENCLAVE_LOST;
              }).status,
              0);
}

TEST(Library, NeedsOnlyLibcAndLibstdcxx) {
    std::istringstream listing(test::run({"objdump", "-p", NSGX_SDK "/lib64/libsgx_urts.so"}).output);
    int needed = 0;
    for (std::string word, name; listing >> word;) {
        if (word == "NEEDED" && listing >> name) {
            needed++;
            EXPECT_TRUE(contains("libc libm libgcc_s libstdc++ ld-linux-x86-64 ",
                                 name.substr(0, name.find(".so")) + " "));
        }
    }
    EXPECT_GT(needed, 0);
}

TEST(Library, SaysWhenItCannotFindTheMonitor) {
    const test::Scratch elsewhere;
    std::filesystem::copy(NSGX_SDK "/bin/nsgx", elsewhere / "nsgx");
    const auto info = [&](const std::string &setting) {
        return test::run({"env", "-u", "SGX_SDK", "PATH=/bin", setting, elsewhere / "nsgx", "info"});
    };
    const test::Outcome lost = info("A=B");
    EXPECT_EQ(lost.status, 1);
    EXPECT_TRUE(contains(lost.output, "cannot find libexec/nsgx-monitor"));
    EXPECT_TRUE(contains(info("SGX_SDK=" NSGX_SDK).output, "level `process`"));
    EXPECT_TRUE(contains(info("PATH=" NSGX_SDK "/bin").output, "level `process`"));
}

} // namespace
