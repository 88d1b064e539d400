// A service of the test's own, and users to run apps as. The kernel needs no entry for a user's number.
#pragma once

#include "abi/monitor.h"
#include "support/enclave.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"
#include "tenant_u.h"

#include <gtest/gtest.h>
#include <nsgx_urts.h>

#include <array>
#include <optional>

using test::Enclave;
using testing::IsSubstring;
using Command = std::vector<std::string>;
using Blob = std::array<uint8_t, 1024>;

constexpr uid_t service_user = 61001, alice = 61002, bob = 61003;
constexpr size_t mebibyte = 1 << 20;

inline std::function<void()> when_waiting;

/// The result of an ECALL that must succeed.
template <typename Result, typename... Parameters, typename... Arguments>
Result value_of(sgx_status_t (*ecall)(sgx_enclave_id_t, Result *, Parameters...), sgx_enclave_id_t enclave,
                Arguments... arguments) {
    Result result{};
    EXPECT_EQ(ecall(enclave, &result, arguments...), SGX_SUCCESS);
    return result;
}

sgx_status_t try_call(sgx_enclave_id_t enclave);
nsgx_level level_of(sgx_enclave_id_t enclave);
/// A number from /proc/PID/status.
uint64_t status_of(pid_t process, const std::string &field);

/// Runs the body in a child, as that user with no capability. Its failures are the test's.
std::string as_user(uid_t user, const std::function<void()> &body);
Command command_as(uid_t user, const Command &command);

/// A program that runs beside the test, and is killed at the end of the scope if it is still there.
class Daemon {
public:
    /// Waits until it has written `ready`, or has ended.
    Daemon(const Command &command, const std::string &ready);
    Daemon(const Daemon &) = delete;
    ~Daemon();

    pid_t pid() const { return pid_; }
    std::string log() const { return test::read_file(scratch_ / "log"); }
    /// Returns the status from waitpid.
    int stop(int signal);

private:
    test::Scratch scratch_;
    pid_t pid_ = 0;
};

/// An app that speaks the protocol itself. It closes its descriptors at the end of the scope.
class RawClient {
public:
    explicit RawClient(const std::string &socket);
    /// Takes over the session with an on-demand monitor.
    explicit RawClient(int session) : files_{session} {}
    RawClient(const RawClient &) = delete;
    ~RawClient();

    int session() const { return files_.front(); }
    const nsgx_monitor_reply &greeting() const { return greeting_; }

    /// Returns this end of a new channel.
    int open_channel();
    /// Asks for a release enclave, and returns its channel.
    int load(const std::string &path, uint32_t flags = 0);

    static bool send(int socket, const void *message, size_t size, int file = -1);
    /// Drops any descriptors. SGX_ERROR_NETWORK_FAILURE stands for a closed socket.
    static nsgx_monitor_reply receive(int socket, int flags = 0);

private:
    std::vector<int> files_;
    nsgx_monitor_reply greeting_{};
};

class Service : public testing::Test {
protected:
    void SetUp() override;

    Command service_command(const Command &options = {}) const;
    void start(const Command &options = {});
    std::vector<pid_t> cells() const { return test::descendants(service->pid(), "nsgx-cell"); }
    /// A folder that only that user may enter.
    std::string home_of(uid_t user) const;

    /// Expects that a release enclave, or a debug one, cannot be created.
    void expect_refusal(sgx_status_t status, const std::string &cause,
                        test::Launch launch = test::release) const;
    /// Expects that the user gets a working enclave of level `service`.
    void expect_served(uid_t user) const;

    /// Other users may not be able to reach the build folder, so all that they need is copied here.
    const test::Scratch folder;
    const std::string tenant = folder / "tenant", nsgx = folder / "nsgx", socket = folder / "socket",
                      state = folder / "state", monitor = folder / "installed/nsgx-monitor";
    const test::Variable chosen{"NSGX_MONITOR", socket}, sdk{"SGX_SDK", folder.path()};
    std::optional<Daemon> service;
};
