// What one user can take of the service, and that it takes nothing from another.
#include "abi/thread_flags.h"
#include "fixture.hpp"
#include "stalled_write.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>
#include <list>

namespace {

using Limits = Service;

/// The address of the `syscall` with which the cell starts threads.
uint64_t kernel_entry(pid_t cell) {
    const std::string proc = "/proc/" + std::to_string(cell);
    std::ifstream maps(proc + "/maps"), memory(proc + "/mem");
    for (std::string line; std::getline(maps, line);) {
        const uint64_t start = std::stoull(line, nullptr, 16);
        if (line.find(" r-xp ") == std::string::npos ||
            std::stoull(line.substr(line.find('-') + 1), nullptr, 16) != start + NSGX_CELL_CODE_SIZE)
            continue;
        std::string code(NSGX_CELL_CODE_SIZE, '\0');
        memory.seekg(std::streamoff(start)).read(code.data(), NSGX_CELL_CODE_SIZE);
        if (const size_t offset = code.find(std::string("\xb8\x38\0\0\0\x0f\x05", 7));
            offset != std::string::npos)
            return start + offset + 5;
    }
    return 0;
}

/// The folders in /proc of a process's threads.
std::vector<std::filesystem::path> threads_of(pid_t process) {
    return {std::filesystem::directory_iterator("/proc/" + std::to_string(process) + "/task"), {}};
}

/// Empty if there is none, or this user may not look.
std::string path_of_region(pid_t monitor) {
    std::error_code hidden;
    for (const auto &thread : threads_of(monitor))
        for (const auto &file : std::filesystem::directory_iterator(thread / "fd", hidden))
            if (read_symlink(file, hidden).string().find("nsgx-region") != std::string::npos)
                return file.path();
    return {};
}

bool is_truncating(pid_t process) {
    return std::ranges::any_of(threads_of(process), [](const auto &thread) {
        long number = 0;
        return std::ifstream(thread / "syscall") >> number && number == SYS_ftruncate;
    });
}

void allow_many_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

TEST_F(Limits, OnEnclavesHoldAcrossAUsersApps) {
    start({"--max-enclaves", "2"});
    const Enclave first(tenant, test::release);
    std::optional<Enclave> second(std::in_place, tenant, test::release);
    as_user(0, [&] { expect_refusal(SGX_ERROR_OUT_OF_EPC, "user 0 may have at most 2 enclaves"); });
    expect_served(alice);
    second.reset();
    expect_served(0);
}

TEST_F(Limits, OnThreadsHoldForAnEnclaveThatHasTakenOverItsCell) {
    start({"--max-threads", "10"});
    {
        const Enclave enclave(tenant, test::release);
        const pid_t cell = cells().at(0);
        const uint64_t entry = kernel_entry(cell);
        if (entry == 0)
            GTEST_SKIP() << "finding the cell's code needs CAP_SYS_PTRACE";
        EXPECT_EQ(value_of(start_own_threads, enclave, entry, 100), 8);
        EXPECT_EQ(status_of(cell, "Threads"), 10U);

        when_waiting = [&] {
            EXPECT_EQ(std::async(std::launch::async, try_call, +enclave).get(), SGX_ERROR_OUT_OF_TCS);
        };
        EXPECT_EQ(wait_in_app(enclave), SGX_SUCCESS);
        expect_refusal(SGX_ERROR_OUT_OF_EPC, "at most 10 enclave threads");
        expect_served(alice);
    }
    expect_served(0);
}

TEST_F(Limits, KeepATakenOverCellFromOtherCellsAndTheRootKey) {
    start();
    const Enclave victim(tenant, test::release);
    const long other = cells().at(0);
    const std::string key = state + "/root.key";
    // Each of these would return an error or a number if it reached the kernel.
    for (const auto [number, first, second] : {std::array<long, 3>{SYS_open, 0, O_RDONLY},
                                               {SYS_kill, other, -1},
                                               {SYS_tgkill, other, other},
                                               {SYS_ptrace, PTRACE_PEEKDATA, other},
                                               {SYS_process_vm_readv, other, 1},
                                               {SYS_pidfd_open, other, 0},
                                               {SYS_socket, AF_UNIX, SOCK_SEQPACKET}}) {
        const Enclave enclave(tenant, test::release);
        const uint64_t entry = kernel_entry(cells().at(0) + cells().at(1) - other);
        if (entry == 0)
            GTEST_SKIP() << "finding the cell's code needs CAP_SYS_PTRACE";
        auto *memory = static_cast<char *>(nsgx_shared_alloc(enclave, key.size() + 1));
        EXPECT_EQ(
            value_of(call_kernel, enclave, entry, SYS_pread64, NSGX_CELL_FD(NSGX_FILE_EPCM), long(memory), 1),
            1);
        key.copy(memory, key.size());

        const test::Variable log("NSGX_LOG", "1");
        testing::internal::CaptureStderr();
        long result = 0;
        EXPECT_EQ(call_kernel(enclave, &result, entry, number, number == SYS_open ? long(memory) : first,
                              second, CELL_INTERRUPT_SIGNAL),
                  SGX_ERROR_ENCLAVE_LOST);
        EXPECT_PRED_FORMAT2(IsSubstring, "a system call that its sandbox forbids",
                            testing::internal::GetCapturedStderr());
        nsgx_shared_free(memory);
    }
    EXPECT_EQ(try_call(victim), SGX_SUCCESS);
}

TEST_F(Limits, OnMemoryEndTheEnclaveThatOutgrowsThem) {
    start({"--max-memory", "64M"});
    const test::Variable log("NSGX_LOG", "1");
    const Enclave modest(tenant, test::release);
    ASSERT_EQ(touch_heap(modest, 32 * mebibyte), SGX_SUCCESS);
    // A sample that follows the touching has charged it.
    test::write_file(folder / "large", std::string(20 * mebibyte, 'x'));
    RawClient client(socket);
    ASSERT_TRUE(test::eventually(
        [&] { return RawClient::receive(client.load(folder / "large")).status == SGX_ERROR_OUT_OF_EPC; }));

    for (const bool is_shared : {false, true}) {
        const Enclave greedy(tenant, test::release);
        auto *memory = static_cast<char *>(nsgx_shared_alloc(greedy, 48 * mebibyte));
        testing::internal::CaptureStderr();
        is_shared ? touch(greedy, memory, 48 * mebibyte) : touch_heap(greedy, 48 * mebibyte);
        EXPECT_TRUE(test::eventually([&] { return try_call(greedy) == SGX_ERROR_ENCLAVE_LOST; }));
        EXPECT_PRED_FORMAT2(IsSubstring, "at most 64 MiB of enclave memory",
                            testing::internal::GetCapturedStderr());
        nsgx_shared_free(memory);
    }
    EXPECT_EQ(try_call(modest), SGX_SUCCESS);
    expect_served(alice);
}

TEST_F(Limits, CountAPeerRegionOnceAndRefuseOneThatDoesNotFit) {
    start({"--max-memory", "64M", "--max-enclaves", "3"});
    const Enclave last(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release);
    {
        const Enclave maker(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release),
            joiner(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release);
        EXPECT_EQ(value_of(offer_region, maker, 40 * mebibyte), SGX_SUCCESS);
        EXPECT_EQ(value_of(offer_region, joiner, 40 * mebibyte), SGX_SUCCESS);
        EXPECT_EQ(value_of(offer_region, last, 40 * mebibyte), SGX_ERROR_OUT_OF_EPC);
    }
    for (const size_t size : {40 * mebibyte, mebibyte, mebibyte})
        EXPECT_EQ(value_of(offer_region, last, size), SGX_SUCCESS);
    EXPECT_EQ(value_of(offer_region, last, 1), SGX_ERROR_OUT_OF_EPC);
}

TEST_F(Limits, OnMemoryHoldWhileAWriteKeepsTheMonitorFromEmptyingAFile) {
    start({"--max-memory", "32M"});
    const Enclave greedy(NSGX_ENCLAVE_SOCIABLE_TENANT, test::release);
    ASSERT_EQ(value_of(offer_region, greedy, mebibyte), SGX_SUCCESS);
    auto *memory = static_cast<char *>(nsgx_shared_alloc(greedy, 48 * mebibyte));
    // An honest cell starts no thread while it closes a region, so it gets its second one now.
    when_waiting = [&] { EXPECT_EQ(std::async(std::launch::async, try_call, +greedy).get(), SGX_SUCCESS); };
    ASSERT_EQ(wait_in_app(greedy), SGX_SUCCESS);
    std::jthread closer, grower;
    {
        const StalledWrite write(path_of_region(service->pid()));
        if (!write.has_begun())
            GTEST_SKIP() << "stalling a write to the monitor's file needs userfaultfd and CAP_SYS_PTRACE";
        closer = std::jthread([&] {
            sgx_status_t result = SGX_SUCCESS;
            EXPECT_EQ(offer_region(greedy, &result, 0), SGX_ERROR_ENCLAVE_LOST);
        });
        ASSERT_TRUE(test::eventually([&] { return is_truncating(service->pid()); }));
        grower = std::jthread([&] { touch(greedy, memory, 48 * mebibyte); });
        EXPECT_TRUE(test::eventually([&] { return cells().empty(); }));
        EXPECT_TRUE(is_truncating(service->pid()));
    }
    closer.join();
    grower.join();
    nsgx_shared_free(memory);
    expect_served(alice);
}

TEST_F(Limits, OnlyAnEnclaveThatOptedInMayUseTheCallsForFiles) {
    start();
    for (const bool has_opted_in : {true, false}) {
        const Enclave enclave(has_opted_in ? NSGX_ENCLAVE_SOCIABLE_TENANT : tenant, test::release);
        const uint64_t entry = kernel_entry(cells().at(0));
        if (entry == 0)
            GTEST_SKIP() << "finding the cell's code needs CAP_SYS_PTRACE";
        long result = 0;
        EXPECT_EQ(call_kernel(enclave, &result, entry, SYS_close, 0, 0, 0),
                  has_opted_in ? SGX_SUCCESS : SGX_ERROR_ENCLAVE_LOST);
        EXPECT_EQ(result, has_opted_in ? -EBADF : 0);
        EXPECT_EQ(call_kernel(enclave, &result, entry, SYS_close, NSGX_CELL_FD(NSGX_FILE_LIFELINE), 0, 0),
                  SGX_ERROR_ENCLAVE_LOST);
    }
}

TEST_F(Limits, OnAnImageApplyToItsFileAndToWhatItMeasures) {
    const uint64_t size = std::filesystem::file_size(tenant);
    start({"--max-image", std::to_string(size - 1)});
    expect_refusal(SGX_ERROR_OUT_OF_EPC, "the enclave's file is");
    service.reset();
    start({"--max-image", std::to_string(size)});
    expect_refusal(SGX_ERROR_OUT_OF_EPC, "what the enclave measures is");
}

TEST_F(Limits, LetNoStalledClientHoldUpAnother) {
    start({"--max-connections", "4", "--max-enclaves", "4"});
    std::list<RawClient> stalled;
    for (int count = 0; count < 4; count++)
        EXPECT_EQ(stalled.emplace_back(socket).greeting().status, SGX_SUCCESS);
    EXPECT_PRED_FORMAT2(IsSubstring, "at most 4 connections", RawClient(socket).greeting().text);

    // Enclaves whose replies are never read, and channels on which no request ever comes.
    RawClient &client = stalled.front();
    for (int count = 0; count < 4; count++)
        client.load(tenant);
    ASSERT_TRUE(test::eventually([&] { return cells().size() == 4; }));
    for (int count = 0; count < 64; count++)
        client.open_channel();
    EXPECT_PRED_FORMAT2(IsSubstring, "at most 68 requests", RawClient::receive(client.open_channel()).text);
    expect_served(alice);

    stalled.clear();
    EXPECT_TRUE(
        test::eventually([&] { return status_of(service->pid(), "Threads") == 1 && cells().empty(); }));
    expect_served(0);
}

TEST_F(Limits, OnRequestsCountDescriptorsThatWereNeverTaken) {
    start({"--max-enclaves", "8"});
    for (const int flags : {0, int{MSG_PEEK}}) {
        RawClient client(socket);
        bool is_full = false;
        for (int tries = 0, loaded = 0; tries < 800 && loaded < 80 && !is_full; tries++) {
            const int channel = client.load(tenant);
            const nsgx_monitor_reply reply = RawClient::receive(channel, flags);
            is_full = std::string_view(reply.text).ends_with("72 requests in progress");
            loaded += reply.status == SGX_SUCCESS;
            shutdown(channel, SHUT_WR);
            while (flags == 0 && RawClient::receive(channel).status != SGX_ERROR_NETWORK_FAILURE)
                continue;
        }
        EXPECT_EQ(is_full, flags == MSG_PEEK);
        expect_served(alice);
    }
    EXPECT_TRUE(test::eventually([&] { return status_of(service->pid(), "Threads") == 1; }));
}

/// A loopback socket with unsent data, whose last `close` waits for a minute.
int slow_to_close(std::vector<int> &peers) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    auto *generic = reinterpret_cast<sockaddr *>(&address);
    socklen_t size = sizeof address;
    const int listener = peers.emplace_back(socket(AF_INET, SOCK_STREAM, 0)),
              sender = socket(AF_INET, SOCK_STREAM, 0);
    const linger minute{1, 60};
    EXPECT_TRUE(bind(listener, generic, size) == 0 && listen(listener, 1) == 0 &&
                getsockname(listener, generic, &size) == 0 && connect(sender, generic, size) == 0 &&
                setsockopt(sender, SOL_SOCKET, SO_LINGER, &minute, sizeof minute) == 0);
    const std::string data(mebibyte, 'x');
    while (send(sender, data.data(), data.size(), MSG_DONTWAIT) > 0)
        continue;
    return sender;
}

TEST_F(Limits, LetNoFloodHoldUpAnother) {
    start({"--max-connections", "4", "--max-enclaves", "4"});
    std::atomic<int> rounds = 0;
    std::atomic<bool> is_done = false;
    auto flood = std::async(std::launch::async, [&] {
        for (; !is_done && rounds < 5000; rounds++) {
            RawClient client(socket);
            const std::string noise(1 + rounds % 3000, char(rounds));
            RawClient::send(client.session(), noise.data(), noise.size());
            RawClient::send(client.session(), noise.data(), sizeof(nsgx_hello), STDERR_FILENO);
            RawClient::send(client.open_channel(), noise.data(), noise.size());
            for (const std::string &file : {tenant, folder.path(), monitor})
                client.load(file, rounds);
        }
    });
    EXPECT_TRUE(test::eventually([&] { return rounds >= 50; }));
    for (int count = 0; count < 3; count++)
        EXPECT_EQ(test::run(command_as(alice, {nsgx, "info"})).status, 0);
    is_done = true;
    flood.get();
    expect_served(alice);
    EXPECT_TRUE(
        test::eventually([&] { return status_of(service->pid(), "Threads") == 1 && cells().empty(); }));
}

TEST_F(Limits, LetNoDescriptorThatIsSlowToCloseHoldUpAnother) {
    start();
    std::vector<int> peers;
    RawClient client(socket);
    // Stopped, so that the service's copy is the last.
    ASSERT_TRUE(test::suspend(service->pid()));
    const int slow = slow_to_close(peers);
    const nsgx_hello hello{NSGX_MONITOR_PROTOCOL};
    RawClient::send(client.session(), &hello, sizeof hello, slow);
    close(slow);
    kill(service->pid(), SIGCONT);

    const int channel = client.load(tenant);
    expect_served(alice);
    char byte = 0;
    EXPECT_LT(recv(channel, &byte, 1, MSG_DONTWAIT | MSG_PEEK), 0)
        << "the other user was served only once the close had ended, or the close was not slow";
    for (const int peer : peers)
        close(peer);
}

TEST_F(Limits, LeaveRoomFor500SmallIdleEnclaves) {
    allow_many_descriptors();
    start();
    std::list<Enclave> enclaves;
    for (int count = 0; count < 500; count++)
        enclaves.emplace_back(tenant, test::release);
    for (const Enclave &enclave : enclaves)
        ASSERT_EQ(try_call(enclave), SGX_SUCCESS);

    const std::vector<pid_t> all = cells();
    ASSERT_EQ(all.size(), 500U);
    uint64_t largest = 0;
    for (const pid_t cell : all)
        largest = std::max(largest, status_of(cell, "VmRSS") + status_of(cell, "VmPTE"));
    const uint64_t monitors_share = status_of(service->pid(), "VmRSS") / all.size();
    std::printf("largest cell: %lu KiB; the monitor, for each: %lu KiB\n", largest, monitors_share);
    EXPECT_LT(largest + monitors_share, 2048U);
    expect_served(alice);
}

} // namespace
