// What the level `service` promises, and how apps find the service.
#include "abi/quote.h"
#include "fixture.hpp"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>
#include <set>

namespace {

namespace fs = std::filesystem;

/// In pieces, so that this program's own memory does not hold it.
bool holds_secret(std::string_view memory) {
    for (size_t start = 0; (start = memory.find("AHOV", start)) != std::string::npos; start++) {
        size_t length = 0;
        while (start + length < memory.size() && memory[start + length] == char('A' + length * 7 % 26))
            length++;
        if (length >= 32)
            return true;
    }
    return false;
}

/// The ways in which this user can look into a process.
std::string ways_into(pid_t process, uint64_t address) {
    const std::string proc = "/proc/" + std::to_string(process);
    std::string ways, bytes(32, '\0');
    const int memory = open((proc + "/mem").c_str(), O_RDONLY);
    if (pread(memory, bytes.data(), bytes.size(), off_t(address)) > 0 && holds_secret(bytes))
        ways += " mem";
    close(memory);
    const iovec local{bytes.data(), bytes.size()}, remote{reinterpret_cast<void *>(address), bytes.size()};
    if (process_vm_readv(process, &local, 1, &remote, 1, 0) > 0 && holds_secret(bytes))
        ways += " readv";
    if (std::ifstream(proc + "/maps").get() != EOF)
        ways += " maps";
    if (std::ifstream(proc + "/fd/" + std::to_string(NSGX_CELL_FD(NSGX_FILE_EPCM))))
        ways += " fd";
    if (rlimit limit{}; prlimit(process, RLIMIT_CORE, nullptr, &limit) == 0)
        ways += " core-limit";
    if (kill(process, 0) == 0)
        ways += " signal";
    // The tracer is a thread, since its end detaches it.
    if (std::async(std::launch::async, [&] { return ptrace(PTRACE_SEIZE, process, 0, 0); }).get() == 0)
        ways += " ptrace";
    return ways;
}

std::string key_of(const Enclave &enclave) {
    std::array<uint8_t, 16> key{};
    EXPECT_EQ(value_of(seal_key, enclave, key.data()), SGX_SUCCESS);
    return testing::PrintToString(key);
}

sgx_report_t report_of(const Enclave &enclave) {
    const sgx_target_info_t monitor = nsgx_monitor_target();
    sgx_report_t report{};
    EXPECT_EQ(value_of(report_for, enclave, &monitor, &report), SGX_SUCCESS);
    return report;
}

/// The level in the quote, or -1 if the report's MAC is refused.
int quoted_level(const sgx_report_t &report) {
    std::array<uint8_t, NSGX_QUOTE_SIZE> quote{};
    const sgx_status_t status = nsgx_get_quote(&report, nullptr, nullptr, quote.data(), quote.size());
    EXPECT_TRUE(status == SGX_SUCCESS || status == SGX_ERROR_MAC_MISMATCH) << status;
    return status == SGX_SUCCESS ? quote[offsetof(nsgx_quote_header, level)] : -1;
}

TEST_F(Service, KeepsTheAppsUserOutOfTheCellAndTheMonitor) {
    start();
    const std::string home = home_of(alice);
    as_user(alice, [&] {
        for (const test::Launch launch : {test::release, test::debug}) {
            const Enclave enclave(tenant, launch);
            const uint64_t secret = value_of(make_secret, enclave);
            EXPECT_EQ(ways_into(cells().at(0), secret), "");
            EXPECT_EQ(ways_into(service->pid(), secret), "");
        }
        const test::Variable own("NSGX_MONITOR", "on-demand"), keys("NSGX_STATE_DIR", home);
        const Enclave open_to_its_user(tenant, test::debug);
        EXPECT_EQ(ways_into(test::descendants(getpid(), "nsgx-cell").at(0),
                            value_of(make_secret, open_to_its_user)),
                  " mem readv maps fd core-limit signal ptrace");
    });

    const Enclave enclave(tenant, test::release);
    const uint64_t secret = value_of(make_secret, enclave);
    as_user(service_user, [&] { EXPECT_EQ(ways_into(cells().at(0), secret), " core-limit signal"); });
}

TEST_F(Service, LeavesNoSecretInACoreFile) {
    rlimit allowed{};
    getrlimit(RLIMIT_CORE, &allowed);
    if (test::read_file("/proc/sys/kernel/core_pattern").find_first_of("|/@") != std::string::npos ||
        allowed.rlim_max != RLIM_INFINITY)
        GTEST_SKIP() << "this machine does not write core files to the working folder";
    start();
    const std::string home = home_of(alice);
    const auto dump_holds_secret = [&](const char *mode) {
        const test::Variable chosen_mode("NSGX_MODE", mode);
        test::run_forked([&] {
            const rlimit large{1 << 30, 1 << 30};
            setrlimit(RLIMIT_CORE, &large);
            const Enclave enclave(tenant, test::release);
            value_of(make_secret, enclave);
            return chdir(home.c_str()) == 0 ? raise(SIGABRT) : 1;
        });
        const fs::path core = fs::directory_iterator(home) == fs::directory_iterator()
                                  ? ""
                                  : fs::directory_iterator(home)->path();
        const bool found = holds_secret(test::read_file(core));
        fs::remove(core);
        return found;
    };
    as_user(alice, [&] {
        EXPECT_FALSE(dump_holds_secret("isolated"));
        EXPECT_TRUE(dump_holds_secret("shared"));
    });
}

TEST_F(Service, KeepsItsRootKeyFromOtherUsers) {
    start();
    const std::string key = state + "/root.key";
    as_user(service_user, [&] { EXPECT_EQ(test::read_file(key).size(), 80U); });
    as_user(alice, [&] {
        EXPECT_EQ(open(key.c_str(), O_RDONLY) < 0 ? errno : 0, EACCES);
        EXPECT_EQ(unlink(key.c_str()) < 0 ? errno : 0, EACCES);
    });
}

TEST_F(Service, GivesItsKeysAndQuotesOnlyToReleaseEnclavesThatItRuns) {
    start();
    // Even the service's own root key, which no user can get, yields no quote and no key of its level under
    // another monitor.
    const std::string home = home_of(alice), copy = home + "/root.key";
    fs::copy(state + "/root.key", copy);
    ASSERT_EQ(chown(copy.c_str(), alice, alice), 0);
    const std::string genuine = key_of(Enclave(tenant, test::release));

    as_user(alice, [&] {
        const auto attempt = [&](const char *monitor, const char *mode, test::Launch launch,
                                 const std::string &keys) {
            const test::Variable own_monitor("NSGX_MONITOR", monitor), own_mode("NSGX_MODE", mode),
                own_keys("NSGX_STATE_DIR", keys);
            const Enclave enclave(tenant, launch);
            return std::pair(key_of(enclave), report_of(enclave));
        };
        const auto honest = attempt(socket.c_str(), "isolated", test::release, home);
        EXPECT_EQ(honest.first, genuine);
        EXPECT_EQ(quoted_level(honest.second), NSGX_LEVEL_SERVICE);

        std::set<std::string> keys{genuine};
        for (const auto &[result, level] : {
                 std::pair(attempt(socket.c_str(), "isolated", test::debug, home), int{NSGX_LEVEL_NONE}),
                 std::pair(attempt(socket.c_str(), "shared", test::release, home), -1),
                 std::pair(attempt("on-demand", "isolated", test::release, home), -1),
                 std::pair(attempt("on-demand", "isolated", test::release, home + "/own"), -1),
             }) {
            EXPECT_TRUE(keys.insert(result.first).second);
            EXPECT_EQ(quoted_level(result.second), level);
            sgx_report_t forged = result.second;
            forged.body.attributes.flags ^= SGX_FLAGS_DEBUG;
            EXPECT_EQ(quoted_level(forged), -1);
        }

        RawClient client(socket);
        EXPECT_EQ(RawClient::receive(client.load(tenant)).level, NSGX_LEVEL_SERVICE);
        EXPECT_EQ(RawClient::receive(client.load(tenant, NSGX_PLAN_SHARED)).status,
                  SGX_ERROR_FEATURE_NOT_SUPPORTED);
    });
    as_user(service_user,
            [&] { expect_refusal(SGX_ERROR_SERVICE_UNAVAILABLE, "runs as the service's own user"); });
}

TEST_F(Service, QuotesThroughTheAesmShim) {
    start();
    const std::string path = folder / "aesm", file = home_of(alice) + "/quote";
    const Daemon shim({NSGX_SDK "/bin/nsgx-aesm", "--socket", path}, "listening on");
    as_user(alice, [&] {
        const sgx_report_t report = report_of(Enclave(tenant, test::release));
        // Call 17 of 438 bytes: the report of 432 in field 1, and room for 8192 in field 4.
        const std::string request = std::string("\xba\x01\0\0\x8a\x01\xb6\x03\x0a\xb0\x03", 11) +
                                    std::string(reinterpret_cast<const char *>(&report), sizeof report) +
                                    "\x20\x80\x40";
        sockaddr_un address{AF_UNIX, {}};
        path.copy(address.sun_path, sizeof address.sun_path - 1);
        const int client = ::socket(AF_UNIX, SOCK_STREAM, 0);
        ASSERT_EQ(connect(client, reinterpret_cast<sockaddr *>(&address), sizeof address), 0);
        RawClient::send(client, request.data(), request.size());
        std::string answer(2 * NSGX_QUOTE_SIZE, '\0');
        const ssize_t size = recv(client, answer.data(), answer.size(), MSG_WAITALL);
        ASSERT_GT(size, NSGX_QUOTE_SIZE);
        test::write_file(file, answer.substr(size - NSGX_QUOTE_SIZE, NSGX_QUOTE_SIZE));
    });
    const std::string verifier = NSGX_SDK "/bin/nsgx-verify";
    const test::Outcome verdict = test::run(
        {verifier, "quote", file, "--allow-simulated", "--any-enclave", "--minimum-level", "service"});
    EXPECT_EQ(verdict.status, 0) << verdict.output << verdict.errors;
}

TEST_F(Service, LosesEnclavesButNoSealedDataWhenItRestarts) {
    for (const int signal : {SIGTERM, SIGKILL}) {
        start();
        const Enclave idle(tenant, test::release), busy(tenant, test::release);
        Blob blob{};
        ASSERT_EQ(value_of(seal, idle, 42, blob.data()), SGX_SUCCESS);
        const std::vector<pid_t> before = cells();
        ASSERT_EQ(before.size(), 2U);

        when_waiting = [&] {
            EXPECT_EQ(service->stop(signal), signal == SIGTERM ? 0 : SIGKILL);
            EXPECT_TRUE(
                test::eventually([&] { return !test::is_alive(before[0]) && !test::is_alive(before[1]); }));
        };
        EXPECT_EQ(wait_in_app(busy), SGX_ERROR_ENCLAVE_LOST);
        const test::Variable log("NSGX_LOG", "1");
        testing::internal::CaptureStderr();
        EXPECT_EQ(try_call(idle), SGX_ERROR_ENCLAVE_LOST);
        EXPECT_PRED_FORMAT2(IsSubstring,
                            signal == SIGTERM ? "the service was stopped" : "the service has ended",
                            testing::internal::GetCapturedStderr());
        expect_refusal(SGX_ERROR_SERVICE_UNAVAILABLE, "cannot reach the monitor service");

        start();
        EXPECT_EQ(value_of(unseal, Enclave(tenant, test::release), blob.data()), 42);
        service.reset();
    }
}

TEST_F(Service, EndsTheEnclavesOfAnAppThatDies) {
    start();
    const Enclave survivor(tenant, test::release);
    const test::Outcome killed = test::run_forked([&] {
        const Enclave enclave(tenant, test::release);
        return cells().size() == 2 ? raise(SIGKILL) : 1;
    });
    EXPECT_EQ(killed.status, 128 + SIGKILL);
    EXPECT_TRUE(test::eventually([&] { return cells().size() == 1; }));
    EXPECT_EQ(try_call(survivor), SGX_SUCCESS);
}

TEST_F(Service, ServesAppsInOtherNamespacesAtTheDefaultPath) {
    const Command pod{"unshare", "--pid", "--kill-child", "--mount-proc", "--net", "--ipc"};
    const auto in_pod = [&](const Command &command) {
        Command whole = pod;
        whole.insert(whole.end(), command.begin(), command.end());
        return whole;
    };
    if (test::run(in_pod({"true"})).status != 0)
        GTEST_SKIP() << "this machine does not let root make namespaces";
    // Neither side can see the other's processes.
    const std::string volume = folder / "volume";
    service.emplace(in_pod(service_command({"--socket", volume + "/monitor.socket", "--max-threads", "3"})),
                    "listening on");
    const std::string script = "mount -t tmpfs none /run && mkdir -m 755 /run/nestedsgx && mount --bind -o "
                               "ro \"$0\" /run/nestedsgx && exec \"$@\"";
    const auto run_with = [&](const std::string &mounted, const Command &command) {
        Command whole = in_pod({"sh", "-c", script, mounted, "env", "-u", "NSGX_MONITOR"});
        whole.insert(whole.end(), command.begin(), command.end());
        return test::run(whole);
    };
    const test::Outcome app = run_with(volume, {TENANT_APP, tenant});
    EXPECT_EQ(app.output, "level 2 unsealed 42\n") << app.errors;
    EXPECT_TRUE(test::eventually([&] { return cells().empty(); }));
    EXPECT_PRED_FORMAT2(IsSubstring, "level `service`",
                        run_with(volume, command_as(alice, {nsgx, "info"})).output);

    const test::Outcome early = run_with(folder / "libexec", {TENANT_APP, tenant});
    EXPECT_PRED_FORMAT2(IsSubstring, "cannot reach the monitor service at /run/nestedsgx/monitor.socket",
                        early.errors);

    // After a reboot only the service's state is there.
    const std::string rebooted =
        "mount -t tmpfs none /run && mount -t tmpfs none /var/lib && mkdir /var/lib/nestedsgx && exec \"$@\"";
    EXPECT_PRED_FORMAT2(
        IsSubstring, "cannot reach the monitor service",
        test::run(in_pod({"sh", "-c", rebooted, "sh", "env", "-u", "NSGX_MONITOR", TENANT_APP, tenant}))
            .errors);

    // Changing its user took away the signal that --kill-child relies on.
    for (const pid_t inside : test::descendants(service->pid(), "nsgx-monitor"))
        kill(inside, SIGKILL);
}

TEST_F(Service, IsRequiredOnRequest) {
    start();
    const test::Variable required("NSGX_REQUIRE", "service");
    expect_served(alice);
    expect_refusal(SGX_ERROR_NO_DEVICE, "the level would be `none`: it is a debug enclave", test::debug);
    for (const auto &[name, value, cause] :
         {std::array{"NSGX_MODE", "shared", "`none`: NSGX_MODE is shared"},
          {"NSGX_MONITOR", "on-demand", "the level would be `process`"},
          {"NSGX_REQUIRE", "servise", "must be none, process or service"}}) {
        const test::Variable changed(name, value);
        expect_refusal(SGX_ERROR_NO_DEVICE, cause);
        EXPECT_EQ(test::run({nsgx, "info"}).status, 1);
    }
}

TEST_F(Service, IsRequiredEvenOfAnAppThatCannotUseIt) {
    for (const auto &[required, status] : {std::pair("", SGX_SUCCESS), {"service", SGX_ERROR_NO_DEVICE}}) {
        const test::Variable variable("NSGX_REQUIRE", required);
        int ends[2];
        ASSERT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
        RawClient client(ends[0]);
        const pid_t child = fork();
        if (child == 0) {
            dup2(ends[1], NSGX_SESSION_FD);
            _exit(execl(monitor.c_str(), monitor.c_str(), "--on-demand", nullptr));
        }
        close(ends[1]);
        EXPECT_EQ(RawClient::receive(client.load(tenant)).status, status);
        shutdown(client.session(), SHUT_RDWR);
        waitpid(child, nullptr, 0);
    }
}

TEST_F(Service, IsNotTakenAtItsWordUnlessRootOrTheNamedUserListens) {
    const std::string home = home_of(bob);
    const Daemon impostor(
        command_as(bob, {monitor, "--service", "--socket", home + "/socket", "--state-dir", home}),
        "listening on");
    const test::Variable path("NSGX_MONITOR", home + "/socket");
    expect_refusal(SGX_ERROR_SERVICE_UNAVAILABLE, "user 61003 listens at");
    const test::Variable named("NSGX_MONITOR_USER", std::to_string(bob));
    EXPECT_EQ(level_of(Enclave(tenant, test::release)), NSGX_LEVEL_SERVICE);
}

TEST_F(Service, DoesNotStartWhereItsLevelWouldBeUntrue) {
    const auto expect_failure = [&](const Command &command, int status, const char *cause) {
        const test::Outcome outcome = test::run(command);
        EXPECT_EQ(outcome.status, status);
        EXPECT_PRED_FORMAT2(IsSubstring, cause, outcome.errors);
    };
    expect_failure(service_command({"--user", "0"}), 2, "a user of its own");
    expect_failure(service_command({"--user", "no such"}), 2, "no user \"no such\"");
    expect_failure(service_command({"--max-memory", "4 apples"}), 2, "--max-memory must be a size");
    expect_failure(service_command({"--max-threads=0"}), 2, "--max-threads must be a number");
    expect_failure(service_command({"--socket"}), 2, "--socket needs a PATH");
    expect_failure(service_command({"--state-dir", home_of(alice)}), 1,
                   "other users could remove the root key");
    expect_failure(command_as(alice, service_command()), 1, "only root or user 61001");
    for (const std::string &program : {monitor, folder / "installed/nsgx-cell"}) {
        chmod(program.c_str(), 0755);
        expect_failure(service_command(), 1, "install it with mode 711");
        chmod(program.c_str(), 0711);
    }
    EXPECT_FALSE(fs::exists(socket));

    start();
    expect_failure(service_command(), 1, "Address already in use");
    expect_served(alice);
}

TEST_F(Service, TakesItsSocketFromSystemd) {
    if (test::run({"systemd-socket-activate", "--version"}).status != 0)
        GTEST_SKIP() << "systemd is not installed";
    Command command = command_as(service_user, {monitor, "--service", "--state-dir", home_of(service_user)});
    command.insert(command.begin(),
                   {"systemd-socket-activate", "--seqpacket", "--listen", socket, "--setenv=NSGX_ROOT"});
    service.emplace(command, "Listening on");
    chmod(socket.c_str(), 0666);
    expect_served(alice);
    EXPECT_PRED_FORMAT2(IsSubstring, "listening on the socket from systemd", service->log());

    for (const std::string unit : {"nestedsgx.service", "nestedsgx.socket"}) {
        std::string text = test::read_file(NSGX_SDK "/share/systemd/" + unit);
        const std::string_view installed = "/usr/local/libexec/nestedsgx/nsgx-monitor";
        if (const size_t start = text.find(installed); start != std::string::npos)
            text.replace(start, installed.size(), monitor);
        test::write_file(folder / unit, text);
    }
    const test::Outcome verified = test::run(
        {"systemd-analyze", "verify", "--man=no", folder / "nestedsgx.service", folder / "nestedsgx.socket"});
    EXPECT_EQ(verified.status, 0);
    EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "nestedsgx", verified.output + verified.errors);
}

} // namespace
