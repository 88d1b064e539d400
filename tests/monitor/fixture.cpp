#include "fixture.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>

namespace fs = std::filesystem;

void on_wait() {
    when_waiting();
}

int twice(int number) {
    return 2 * number;
}

sgx_status_t try_call(sgx_enclave_id_t enclave) {
    int sum = 0;
    const sgx_status_t status = add(enclave, &sum, 2, 3);
    return status == SGX_SUCCESS && sum != 5 ? SGX_ERROR_MAC_MISMATCH : status;
}

uint64_t status_of(pid_t process, const std::string &field) {
    const std::string status = test::read_file("/proc/" + std::to_string(process) + "/status");
    return std::stoull(status.substr(status.find(field + ":") + field.size() + 1));
}

nsgx_level level_of(sgx_enclave_id_t enclave) {
    nsgx_enclave_info_t info{};
    EXPECT_EQ(nsgx_get_enclave_info(enclave, &info), SGX_SUCCESS);
    return info.level;
}

std::string as_user(uid_t user, const std::function<void()> &body) {
    const test::Outcome outcome = test::run_forked([&] {
        if (setgroups(0, nullptr) != 0 || setgid(user) != 0 || setuid(user) != 0 ||
            prctl(PR_SET_DUMPABLE, 1) != 0)
            return 2;
        EXPECT_NO_THROW(body());
        return testing::Test::HasFailure() ? 1 : 0;
    });
    EXPECT_EQ(outcome.status, 0) << "as user " << user << ":\n" << outcome.output << outcome.errors;
    return outcome.output;
}

Command command_as(uid_t user, const Command &command) {
    const std::string number = std::to_string(user);
    Command whole{"setpriv", "--reuid", number, "--regid", number, "--clear-groups"};
    whole.insert(whole.end(), command.begin(), command.end());
    return whole;
}

Daemon::Daemon(const Command &command, const std::string &ready) {
    std::vector<char *> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(),
                           [](const std::string &word) { return const_cast<char *>(word.c_str()); });
    const int output = open((scratch_ / "log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    pid_ = fork();
    if (pid_ == 0) {
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        execvp(arguments[0], arguments.data());
        _exit(127);
    }
    close(output);
    test::eventually([&] { return log().find(ready) != std::string::npos || !test::is_alive(pid_); });
    EXPECT_PRED_FORMAT2(IsSubstring, ready, log());
}

Daemon::~Daemon() {
    stop(SIGKILL);
}

int Daemon::stop(int signal) {
    int status = -1;
    if (pid_ > 0 && kill(pid_, signal) == 0)
        waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
}

RawClient::RawClient(const std::string &socket)
    : files_{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)} {
    sockaddr_un address{AF_UNIX, {}};
    socket.copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(connect(session(), reinterpret_cast<sockaddr *>(&address), sizeof address), 0);
    greeting_ = receive(session());
}

RawClient::~RawClient() {
    std::ranges::for_each(files_, close);
}

int RawClient::open_channel() {
    int ends[2];
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), 0);
    const nsgx_hello hello{NSGX_MONITOR_PROTOCOL};
    send(session(), &hello, sizeof hello, ends[1]);
    close(ends[1]);
    return files_.emplace_back(ends[0]);
}

int RawClient::load(const std::string &path, uint32_t flags) {
    nsgx_monitor_request request{};
    request.kind = NSGX_MONITOR_LOAD_IMAGE;
    request.flags = flags;
    request.image_address = 1UL << 40;
    request.area = {1UL << 41, 1, NSGX_CONTROL_SLOT_SIZE, 0};
    const int channel = open_channel(), file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    send(channel, &request, sizeof request, file);
    close(file);
    return channel;
}

bool RawClient::send(int socket, const void *message, size_t size, int file) {
    iovec content{const_cast<void *>(message), size};
    alignas(cmsghdr) char space[CMSG_SPACE(sizeof file)] = {};
    msghdr header{nullptr, 0, &content, 1, space, file < 0 ? 0 : sizeof space, 0};
    if (cmsghdr *rights = CMSG_FIRSTHDR(&header)) {
        rights->cmsg_len = CMSG_LEN(sizeof file);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        std::memcpy(CMSG_DATA(rights), &file, sizeof file);
    }
    return sendmsg(socket, &header, MSG_NOSIGNAL) >= 0;
}

nsgx_monitor_reply RawClient::receive(int socket, int flags) {
    nsgx_monitor_reply reply{};
    ssize_t size = recv(socket, &reply, sizeof reply, flags);
    if (size < 0 && errno == ECONNRESET)
        size = recv(socket, &reply, sizeof reply, flags);
    if (size != sizeof reply)
        reply.status = SGX_ERROR_NETWORK_FAILURE;
    return reply;
}

void Service::SetUp() {
    if (test::run(command_as(alice, {"true"})).status != 0)
        GTEST_SKIP() << "running as several users needs root, and setpriv";
    chmod(folder.path().c_str(), 0755);
    const auto install = [&](const std::string &source, const fs::path &path, mode_t mode) {
        fs::create_directories(path.parent_path());
        chmod(path.parent_path().c_str(), 0755);
        fs::copy(source, path);
        chmod(path.c_str(), mode);
    };
    install(NSGX_ENCLAVE_TENANT, tenant, 0644);
    install(NSGX_SDK "/bin/nsgx", nsgx, 0755);
    for (const std::string program : {"nsgx-monitor", "nsgx-cell"}) {
        install(NSGX_SDK "/libexec/" + program, folder / ("installed/" + program), 0711);
        install(NSGX_SDK "/libexec/" + program, folder / ("libexec/" + program), 0755);
    }
}

Command Service::service_command(const Command &options) const {
    Command command{monitor,    "--service", "--user",      std::to_string(service_user),
                    "--socket", socket,      "--state-dir", state};
    command.insert(command.end(), options.begin(), options.end());
    return command;
}

void Service::start(const Command &options) {
    service.emplace(service_command(options), "listening on");
}

std::string Service::home_of(uid_t user) const {
    std::string home = folder / std::to_string(user);
    if (mkdir(home.c_str(), 0700) == 0) {
        EXPECT_EQ(chown(home.c_str(), user, user), 0);
    }
    return home;
}

void Service::expect_refusal(sgx_status_t status, const std::string &cause, test::Launch launch) const {
    sgx_enclave_id_t enclave = 0;
    testing::internal::CaptureStderr();
    EXPECT_EQ(sgx_create_enclave(tenant.c_str(), launch, nullptr, nullptr, &enclave, nullptr), status);
    EXPECT_PRED_FORMAT2(IsSubstring, cause, testing::internal::GetCapturedStderr());
}

void Service::expect_served(uid_t user) const {
    as_user(user, [&] {
        const Enclave enclave(tenant, test::release);
        Blob blob{};
        EXPECT_EQ(level_of(enclave), NSGX_LEVEL_SERVICE);
        EXPECT_EQ(value_of(seal, enclave, 7, blob.data()), SGX_SUCCESS);
        EXPECT_EQ(value_of(unseal, enclave, blob.data()), 7);
    });
}
