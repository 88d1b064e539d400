// The alternatives to lending: nsgx_shared_alloc, shared mode, and no app memory at all.
#include "fixtures.hpp"

#include <algorithm>
#include <csignal>

namespace {

void expect_locks_and_atomics_work(sgx_enclave_id_t enclave, counters *both) {
    constexpr uint64_t times = 100000;
    std::jthread app(counters_raise, both, times);
    EXPECT_EQ(raise_counters(enclave, both, times), SGX_SUCCESS);
    app.join();
    EXPECT_EQ(both->atomic, 2 * times);
    EXPECT_EQ(both->guarded, 2 * times);
}

nsgx_level level_of(sgx_enclave_id_t enclave) {
    nsgx_enclave_info_t info{};
    EXPECT_EQ(nsgx_get_enclave_info(enclave, &info), SGX_SUCCESS);
    return info.level;
}

struct Setting {
    const char *name;
    const char *variable;
    const char *value;
};

void PrintTo(const Setting &setting, std::ostream *stream) {
    *stream << setting.variable << '=' << setting.value;
}

class SharedAlloc : public testing::TestWithParam<Setting> {
protected:
    template <typename Type>
    Type *allocate(size_t count = 1) {
        void *memory = nsgx_shared_alloc(*enclave, count * sizeof(Type));
        if (!memory)
            throw std::bad_alloc();
        return static_cast<Type *>(memory);
    }

    test::Variable setting{GetParam().variable, GetParam().value};
    std::optional<test::Enclave> enclave{enclave_file};
};

TEST_P(SharedAlloc, LocksAndAtomicsWork) {
    auto *both = allocate<counters>();
    expect_locks_and_atomics_work(*enclave, both);
    EXPECT_EQ(nsgx_shared_free(both), SGX_SUCCESS);
}

TEST_P(SharedAlloc, IsAlignedZeroedAndApartFromItsNeighbours) {
    for (const size_t size : {1, 100, 4096, 3 * 4096 + 70}) {
        uint8_t *before = allocate<uint8_t>(64), *used = allocate<uint8_t>(size),
                *after = allocate<uint8_t>(64);
        memset(before, 1, 64);
        memset(after, 2, 64);
        memset(used, 3, size);
        ASSERT_EQ(nsgx_shared_free(used), SGX_SUCCESS);

        auto *reused = allocate<uint8_t>(size);
        EXPECT_EQ(reused, used);
        EXPECT_EQ(reinterpret_cast<uintptr_t>(reused) % 64, 0U);
        EXPECT_EQ(std::count(reused, reused + size, 0), ptrdiff_t(size));
        EXPECT_EQ(std::count(before, before + 64, 1) + std::count(after, after + 64, 2), 128);
        for (uint8_t *memory : {before, after, reused})
            EXPECT_EQ(nsgx_shared_free(memory), SGX_SUCCESS);
    }
}

TEST_P(SharedAlloc, OutlivesItsEnclave) {
    auto *word = allocate<uint64_t>();
    const sgx_enclave_id_t id = *enclave;
    ASSERT_EQ(store(id, word, 41), SGX_SUCCESS);
    enclave.reset();
    EXPECT_EQ(++*word, 42U);
    EXPECT_EQ(nsgx_shared_alloc(id, 8), nullptr);
    EXPECT_EQ(nsgx_shared_free(word), SGX_SUCCESS);
}

TEST_P(SharedAlloc, RefusesBadRequests) {
    const test::Variable verbose("NSGX_LOG", "1");
    const Log log;
    EXPECT_EQ(nsgx_shared_alloc(*enclave, SIZE_MAX), nullptr);
    EXPECT_TRUE(log.has("no room for"));

    auto *words = allocate<uint64_t>(32);
    uint64_t local = 0;
    EXPECT_EQ(nsgx_shared_free(nullptr), SGX_SUCCESS);
    EXPECT_EQ(nsgx_shared_free(&local), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(nsgx_shared_free(words + 8), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(nsgx_shared_free(words), SGX_SUCCESS);
    EXPECT_EQ(nsgx_shared_free(words), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_TRUE(log.has(address_text(words) + " did not come from nsgx_shared_alloc, or is already free"));
}

TEST_P(SharedAlloc, AForkedChildGetsZerosOfItsOwn) {
    auto *words = allocate<uint64_t>(1024);
    words[0] = words[512] = 7;
    const test::Outcome child = test::run_forked([&] {
        const bool is_zero = std::exchange(words[0], 8) == 0;
        return is_zero && nsgx_shared_free(words) == SGX_SUCCESS ? 0 : 1;
    });
    EXPECT_EQ(child.status, 0) << child.errors;
    EXPECT_EQ(seen_by(*enclave, words), 7U);
    EXPECT_EQ(seen_by(*enclave, words + 512), 7U);
    EXPECT_EQ(nsgx_shared_free(words), SGX_SUCCESS);
}

INSTANTIATE_TEST_SUITE_P(, SharedAlloc,
                         testing::Values(Setting{"lent", "NSGX_HOST_MEMORY", "lent"},
                                         Setting{"none", "NSGX_HOST_MEMORY", "none"},
                                         Setting{"shared", "NSGX_MODE", "shared"}),
                         [](const auto &info) { return info.param.name; });

class NoHostMemory : public testing::Test {
protected:
    test::Variable setting{"NSGX_HOST_MEMORY", "none"};
    Log log;
    test::Enclave enclave{enclave_file};
};

TEST_F(NoHostMemory, OrdinaryCallsWork) {
    char text[] = "stressed";
    ASSERT_EQ(reverse(enclave, text, strlen(text)), SGX_SUCCESS);
    EXPECT_STREQ(text, "desserts");
    EXPECT_EQ(shout_what_app_names(enclave), SGX_SUCCESS);
    EXPECT_EQ(log.text(), "");
}

TEST_F(NoHostMemory, AnAppPointerFaultsAndTheReportSaysWhy) {
    uint64_t word = 1;
    EXPECT_EQ(store(enclave, &word, 2), SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT_EQ(word, 1U);
    EXPECT_TRUE(
        log.has("write to app memory at " + address_text(&word) + ", which NSGX_HOST_MEMORY=none refuses"));
}

class SharedMode : public testing::Test {
    test::Variable setting_{"NSGX_MODE", "shared"};
};

TEST_F(SharedMode, LocksAndAtomicsWorkInOrdinaryMemory) {
    counters both{};
    expect_locks_and_atomics_work(test::Enclave(enclave_file), &both);
}

TEST_F(SharedMode, LowersTheLevelToNone) {
    EXPECT_EQ(level_of(test::Enclave(enclave_file, test::release)), NSGX_LEVEL_NONE);
    const test::Variable isolated("NSGX_MODE", "isolated");
    EXPECT_EQ(level_of(test::Enclave(enclave_file, test::release)), NSGX_LEVEL_PROCESS);
}

TEST_F(SharedMode, SystemCallsAreStillTrapped) {
    const Log log;
    EXPECT_EQ(make_system_call(test::Enclave(enclave_file)), SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT_TRUE(log.has("system call 39, which an enclave cannot make"));
}

TEST_F(SharedMode, TheAppsSignalHandlersAreNeitherChangedNorCalled) {
    static volatile sig_atomic_t calls = 0;
    const auto count_call = +[](int) { calls = calls + 1; };
    const std::array signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGTRAP, SIGCHLD};
    for (const int number : signals)
        signal(number, count_call);
    {
        const Log log;
        const test::Enclave enclave(enclave_file);
        int skipped = 0;
        EXPECT_EQ(survive_illegal_instruction(enclave, &skipped), SGX_SUCCESS);
        EXPECT_EQ(skipped, 1);
        EXPECT_EQ(store(enclave, nullptr, 1), SGX_ERROR_ENCLAVE_CRASHED);
        EXPECT_EQ(raise(SIGILL), 0);
    }
    EXPECT_EQ(calls, 1);
    for (const int number : signals)
        EXPECT_EQ(signal(number, SIG_DFL), count_call) << strsignal(number);
}

void expect_refusal(const char *mode, const char *host_memory, const std::string &cause) {
    const test::Variable first("NSGX_MODE", mode), second("NSGX_HOST_MEMORY", host_memory);
    const Log log;
    sgx_enclave_id_t id = 0;
    EXPECT_EQ(sgx_create_enclave(enclave_file, 1, nullptr, nullptr, &id, nullptr), SGX_ERROR_NO_DEVICE);
    EXPECT_TRUE(log.has(cause));
}

TEST(MemorySettings, BadValuesAreRefusedByName) {
    expect_refusal("Shared", nullptr, "NSGX_MODE is 'Shared', but must be isolated");
    expect_refusal(nullptr, "off", "NSGX_HOST_MEMORY is 'off', but must be lent or none");
    expect_refusal("shared", "none", "NSGX_HOST_MEMORY=none cannot hold under NSGX_MODE=shared");
}

TEST(MemorySettings, EmptyValuesMeanTheDefaults) {
    const test::Variable first("NSGX_MODE", ""), second("NSGX_HOST_MEMORY", "");
    const test::Enclave enclave(enclave_file, test::release);
    const uint64_t word = 3;
    EXPECT_EQ(seen_by(enclave, &word), 3U);
    EXPECT_EQ(level_of(enclave), NSGX_LEVEL_PROCESS);
}

} // namespace
