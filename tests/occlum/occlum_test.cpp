// An enclave that makes Occlum's demands, in an app that is linked as Occlum's PAL is.
#include "library_os_u.h"
#include "support/enclave.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

#include <gmock/gmock.h>
#include <linux/futex.h>
#include <nsgx_urts.h>
#include <openssl/sha.h>
#include <unistd.h>
#include <x86intrin.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int interrupt_signal = 64;
constexpr uint64_t page_fault = 14;
std::atomic<int> reads_begun;

/// A program with urts linked in has no library beside which to find the monitor.
const test::Variable sdk("SGX_SDK", NSGX_SDK);

template <typename Result, typename... Parameters, typename... Arguments>
Result call(sgx_status_t (*ecall)(sgx_enclave_id_t, Result *, Parameters...), sgx_enclave_id_t enclave,
            Arguments... arguments) {
    Result result{};
    EXPECT_EQ(ecall(enclave, &result, arguments...), SGX_SUCCESS);
    return result;
}

/// Runs `body` on this thread, and sends it signal 64 until it returns. `meanwhile` follows each signal.
template <typename Body>
auto under_signals(
    Body body, const std::function<void()> &meanwhile = [] { std::this_thread::sleep_for(1ms); }) {
    const std::jthread sender([&, target = pthread_self()](const std::stop_token &stop) {
        while (!stop.stop_requested()) {
            pthread_kill(target, interrupt_signal);
            meanwhile();
        }
    });
    return body();
}

class LibraryOs : public testing::TestWithParam<const char *> {
protected:
    LibraryOs() { EXPECT_EQ(boot(enclave), SGX_SUCCESS); }

    run run_checked(int program, uint64_t argument, enum interrupts interrupts = NOT_ENABLED,
                    bool has_fs = true) {
        const run result = call(run_program, enclave, program, argument, has_fs, interrupts);
        EXPECT_EQ(result.spoiled_count, 0U);
        EXPECT_TRUE(result.kept_own_state);
        return result;
    }

    /// Lets a program spin while that many signals arrive, or with 0 until one ends it.
    run spin(enum interrupts interrupts, int signal_count, std::chrono::microseconds pause) {
        const std::unique_ptr<void, sgx_status_t (*)(void *)> memory(nsgx_shared_alloc(enclave, 4),
                                                                     nsgx_shared_free);
        auto *should_end = new (memory.get()) std::atomic<uint32_t>(0);
        return under_signals(
            [&] { return run_checked(PROGRAM_SPINS, reinterpret_cast<uint64_t>(should_end), interrupts); },
            [&] {
                std::this_thread::sleep_for(pause);
                if (--signal_count == 0)
                    *should_end = 1;
            });
    }

    const test::Variable mode{"NSGX_MODE", GetParam()};
    const test::Enclave enclave{NSGX_ENCLAVE_LIBRARY_OS};
};

INSTANTIATE_TEST_SUITE_P(Modes, LibraryOs, testing::Values("isolated", "shared"),
                         [](const auto &mode) { return mode.param; });

TEST_P(LibraryOs, ServesRawSystemCallsOnManyThreads) {
    std::vector<std::jthread> threads;
    for (uint64_t count = 500; count < 506; count++)
        threads.emplace_back([this, count] {
            EXPECT_EQ(run_checked(PROGRAM_CALLS, count, NOT_ENABLED, count % 2).exit_status,
                      count * (count + 1));
        });
}

TEST_P(LibraryOs, CatchesAProgramsFaults) {
    const run write = run_checked(PROGRAM_WRITES_CODE, 0);
    EXPECT_EQ(write.fault_vector, page_fault);
    EXPECT_EQ(write.fault_address, write.code);
    const run jump = run_checked(PROGRAM_JUMPS_TO_NULL, 0);
    EXPECT_EQ(jump.fault_vector, page_fault);
    EXPECT_EQ(jump.fault_rip, 0U);
}

TEST_P(LibraryOs, TakesAThreadBackFromAProgram) {
    for (int round = 0; round < 3; round++) {
        const run result = spin(END_THE_PROGRAM, 0, 1ms);
        EXPECT_EQ(result.interrupt_count, 1U);
        EXPECT_LT(result.fault_rip - result.code, 4096U);
    }
}

TEST_P(LibraryOs, IsInterruptedOnlyWhereItAllows) {
    for (const enum interrupts interrupts : {NOT_ENABLED, ENABLED_ELSEWHERE, WITHDRAWN}) {
        const run result = spin(interrupts, 20, 1ms);
        EXPECT_EQ(result.interrupt_count, 0U) << interrupts;
        EXPECT_EQ(result.exit_status, 0U) << interrupts;
    }
}

TEST_P(LibraryOs, CannotBeSteppedByAFloodOfSignals) {
    constexpr uint64_t spacing_ticks = 2500000;
    uint64_t total = 0;
    ASSERT_TRUE(test::eventually([&] {
        const uint64_t start = __rdtsc();
        const run result = spin(ARE_COUNTED, 300, 20us);
        EXPECT_LE(result.interrupt_count, (__rdtsc() - start) / spacing_ticks + 1);
        EXPECT_EQ(result.exit_status, 0U);
        return (total += result.interrupt_count) >= 5;
    }));
}

TEST_P(LibraryOs, KeepsServingCallsUnderSignals) {
    EXPECT_EQ(under_signals([&] { return run_checked(PROGRAM_CALLS, 3000, ENABLED_ELSEWHERE); }).exit_status,
              3000U * 3001);
}

struct Pipe {
    Pipe() { EXPECT_EQ(pipe(ends), 0); }
    Pipe(const Pipe &) = delete;
    ~Pipe() {
        close(ends[0]);
        close(ends[1]);
    }
    int ends[2]{};
};

TEST_P(LibraryOs, BlocksInManyReadsWhoseBuffersSharePages) {
    constexpr size_t count = 8, size = 1500;
    std::vector<char> buffers(count * size);
    std::array<Pipe, count> pipes;
    for (int round = 0; round < 3; round++) {
        reads_begun = 0;
        std::vector<std::future<std::string>> reads;
        for (size_t index = 0; index < count; index++)
            reads.push_back(std::async(std::launch::async, [&, index] {
                std::string copy(size, 0);
                char *buffer = index < 6 ? &buffers[index * size] : nullptr;
                EXPECT_EQ(call(read_as_occlum, enclave, pipes[index].ends[0], buffer, copy.data(), size),
                          int64_t{size});
                return copy;
            }));
        EXPECT_TRUE(test::eventually([] { return reads_begun == count; }));
        for (size_t index = count; index-- > 0;) {
            const std::string sent(size, static_cast<char>('a' + index + round));
            EXPECT_EQ(write(pipes[index].ends[1], sent.data(), size), ssize_t{size});
            EXPECT_EQ(reads[index].get(), sent);
        }
    }
}

TEST_P(LibraryOs, HasBlockingCallsEndedBySignals) {
    const Pipe silent;
    char byte = 0;
    EXPECT_EQ(under_signals(
                  [&] { return call(read_as_occlum, enclave, silent.ends[0], nullptr, &byte, size_t{1}); }),
              -EINTR);
    EXPECT_EQ(under_signals([&] { return call(wait_for_event, enclave, 0, nullptr, 0); }), EINTR);
}

TEST_P(LibraryOs, WaitsForEventsWithTimeLimits) {
    auto waiter =
        std::async(std::launch::async, [&] { return call(wait_for_event, enclave, 0, nullptr, 0); });
    EXPECT_TRUE(test::eventually([&] { return call(wake_waiter, enclave); }));
    EXPECT_EQ(waiter.get(), 0);

    const sgx_edl_timespec moment{0, 2000000};
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(call(wait_for_event, enclave, FUTEX_CLOCK_REALTIME, &moment, 0), ETIMEDOUT);
    EXPECT_GE(std::chrono::steady_clock::now() - start, 2ms);
    // By the other clock, or as a length of time, this is decades.
    const sgx_edl_timespec now{time(nullptr), 0};
    EXPECT_EQ(call(wait_for_event, enclave, FUTEX_CLOCK_REALTIME, &now, 1), ETIMEDOUT);
}

TEST_P(LibraryOs, MaySwitchFsAsOnTheSimulator) {
    EXPECT_TRUE(call(switches_fs_by_system_call, enclave));
}

TEST_P(LibraryOs, IsNotOfferedProtectionKeys) {
    EXPECT_EQ(call(reported_xfrm, enclave) & SGX_XFRM_PKRU, 0U);
}

TEST(Interrupts, RefuseMisuse) {
    const test::Enclave enclave(NSGX_ENCLAVE_LIBRARY_OS);
    sgx_status_t statuses[7];
    ASSERT_EQ(misuse_interrupts(enclave, statuses), SGX_SUCCESS);
    EXPECT_THAT(statuses, ElementsAre(SGX_ERROR_INVALID_STATE, SGX_ERROR_INVALID_STATE,
                                      SGX_ERROR_INVALID_STATE, SGX_ERROR_INVALID_PARAMETER,
                                      SGX_ERROR_INVALID_PARAMETER, SGX_SUCCESS, SGX_ERROR_INVALID_STATE));
}

TEST(Interrupts, LeaveOtherStaticProgramsWithoutAHandler) {
    EXPECT_EQ(test::run({PLAIN_APP, NSGX_ENCLAVE_LIBRARY_OS}).output, "not handled\n");
}

class HashedFile : public testing::Test {
protected:
    using Mac = std::array<uint8_t, 16>;
    static constexpr size_t node_size = 4096, summary_offset = 94, summary_size = 3372;

    HashedFile() {
        for (int line = 0; content.size() < 9000; line++)
            content += "line " + std::to_string(line) + "\n";
    }

    int load(const std::string &stored) {
        test::write_file(path, stored);
        loaded.assign(content.size(), 0);
        return call(read_hashed, enclave, path.c_str(), loaded.data(), loaded.size(), mac.data());
    }

    static std::string sha256(const std::string &bytes) {
        std::string digest(SHA256_DIGEST_LENGTH, 0);
        SHA256(reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size(),
               reinterpret_cast<uint8_t *>(digest.data()));
        return digest;
    }

    const test::Enclave enclave{NSGX_ENCLAVE_LIBRARY_OS};
    const test::Scratch scratch;
    const std::string path = scratch / "file";
    const std::string sample = test::read_file(NSGX_TEST_DATA "/protected-files/1.1/file");
    std::string content, loaded;
    Mac mac{};
};

TEST_F(HashedFile, OpensTheSampleAndWritesItAgain) {
    ASSERT_EQ(load(sample), 0);
    EXPECT_EQ(loaded, content);
    Mac written{};
    ASSERT_EQ(call(write_hashed, enclave, path.c_str(), content.data(), content.size(), written.data()), 0);
    EXPECT_EQ(written, mac);
    EXPECT_TRUE(test::read_file(path) == sample);
}

TEST_F(HashedFile, HasTheRootOfAHashTreeAsItsMac) {
    ASSERT_EQ(load(sample), 0);
    const std::string summary = sample.substr(summary_offset, summary_size),
                      branch = sample.substr(node_size, node_size);
    EXPECT_EQ(std::string(mac.begin(), mac.end()), sha256(summary).substr(0, mac.size()));
    EXPECT_THAT(summary, HasSubstr(sha256(branch)));
    EXPECT_EQ(branch.substr(0, 64),
              sha256(sample.substr(2 * node_size, node_size)) + sha256(sample.substr(3 * node_size)));
}

TEST_F(HashedFile, RefusesAnyChangedByte) {
    for (size_t offset = 0; offset < sample.size(); offset += offset < summary_offset ? 1 : 397) {
        std::string changed = sample;
        changed[offset] ^= 2;
        EXPECT_NE(load(changed), 0) << offset;
    }
}

TEST_F(HashedFile, DoesNotPassForAnEncryptedOne) {
    test::write_file(path, sample);
    EXPECT_EQ(call(open_encrypted, enclave, path.c_str(), "r"), EINVAL);
    ASSERT_EQ(call(open_encrypted, enclave, path.c_str(), "w"), 0);
    EXPECT_EQ(load(test::read_file(path)), EINVAL);
}

} // namespace

uint64_t host_double(uint64_t value) {
    return 2 * value;
}

int64_t host_read(int descriptor, char *buffer, size_t size) {
    reads_begun++;
    const ssize_t count = read(descriptor, buffer, size);
    return count < 0 ? -errno : count;
}
