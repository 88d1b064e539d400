#include "abi/cloning.h"
#include "abi/launch.h"
#include "fixture.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <latch>
#include <set>
#include <thread>

namespace {

std::function<void(const std::string &)> when_told = [](const std::string &) {};

struct Cloning : testing::Test {
    void TearDown() override {
        when_told = [](const std::string &) {};
    }

    std::optional<Enclave> original{std::in_place, NSGX_ENCLAVE_SHEEP, test::release};
};

int run(sgx_enclave_id_t enclave, const char *scenario, const std::string &argument = "") {
    return value_of(run_scenario, enclave, scenario, argument.c_str());
}

/// Has that many threads in the enclave at once.
void gather(sgx_enclave_id_t enclave, int count) {
    std::latch all(count);
    when_told = [&](const std::string &) { all.arrive_and_wait(); };
    std::vector<std::jthread> threads(count);
    for (std::jthread &thread : threads)
        thread = std::jthread([&] {
            int result = 0;
            if (const sgx_status_t status = run_scenario(enclave, &result, "event", "")) {
                ADD_FAILURE() << status;
                all.count_down();
            }
        });
}

/// As an app that skips libsgx_urts's checks: enters the first TCS of the only enclave, which in `sheep` has
/// no other use than making TCSs. The library cannot use that TCS afterwards. Returns a status or an OCALL's
/// `ms`.
uint64_t enter_by_mailbox(int32_t entry) {
    const std::string maps = test::read_file("/proc/self/maps");
    const uint64_t buffer = std::stoull(maps.substr(maps.rfind('\n', maps.find("nsgx-buffer"))), nullptr, 16);
    const uint64_t top = buffer + NSGX_CONTROL_SLOT_SIZE + (4UL << 30) - NSGX_MAILBOX_SIZE;
    auto *mailbox = reinterpret_cast<nsgx_mailbox *>(top);
    mailbox->kind = NSGX_REQUEST_ENTER;
    mailbox->values[0] = static_cast<uint64_t>(entry);
    mailbox->values[2] = top;
    const uint32_t number = ++std::atomic_ref(mailbox->to_cell.word);
    syscall(SYS_futex, &mailbox->to_cell.word, FUTEX_WAKE, 1);
    EXPECT_TRUE(test::eventually([&] { return std::atomic_ref(mailbox->to_app.word) == number; }));
    return mailbox->values[1];
}

TEST_F(Cloning, CopiesHaveTheStateAndNeverSeeEachOthersWrites) {
    constexpr size_t size = 4 * mebibyte;
    ASSERT_EQ(make_table(*original, size, 1), SGX_SUCCESS);
    const Copy first(*original), second(*original);
    ASSERT_EQ(set_bytes(first, 0, 1000, 4096, 2), SGX_SUCCESS);
    ASSERT_EQ(set_bytes(*original, 1, 1000, 4096, 0), SGX_SUCCESS);
    EXPECT_EQ(value_of(sum_table, first), size + 1000);
    EXPECT_EQ(value_of(sum_table, second), size);
    EXPECT_EQ(value_of(sum_table, *original), size - 1000);

    const Copy later(*original);
    original.reset();
    EXPECT_EQ(value_of(sum_table, later), size - 1000);
    EXPECT_EQ(value_of(sum_table, second), size);
}

TEST_F(Cloning, NoTwoCopiesDrawTheSameRandomBytes) {
    constexpr std::array sources{"canary",
                                 "heap secret",
                                 "sgx_read_rand",
                                 "RAND_bytes",
                                 "RAND_priv_bytes",
                                 "own generator",
                                 "own library",
                                 "RSA blinding",
                                 "tcrypto's in decrypting",
                                 "tcrypto's in signing"};
    std::array<uint64_t, sources.size()> values{};
    // Signing keeps a blinding from the second time on.
    for (int round = 0; round < 3; round++)
        ASSERT_TRUE(value_of(draw, *original, values.data(), true));
    const Copy first(*original), second(*original), grandchild(+first);
    ASSERT_TRUE(value_of(draw, second, values.data(), true));
    const Copy warm_grandchild(+second), its_twin(+second);

    std::array<std::set<uint64_t>, sources.size()> seen;
    const std::vector<sgx_enclave_id_t> family{*original,  first,           second,
                                               grandchild, warm_grandchild, its_twin};
    for (const sgx_enclave_id_t enclave : family) {
        ASSERT_TRUE(value_of(draw, enclave, values.data(), true));
        for (size_t index = 0; index < sources.size(); index++)
            seen.at(index).insert(values.at(index));
    }
    for (size_t index = 0; index < sources.size(); index++)
        EXPECT_EQ(seen.at(index).size(), family.size()) << sources.at(index);

    // So the two that are no fresh draws did differ by the copying.
    const auto before = values;
    ASSERT_TRUE(value_of(draw, its_twin, values.data(), false));
    EXPECT_EQ(values[0], before[0]);
    EXPECT_EQ(values[1], before[1]);
}

TEST_F(Cloning, HooksRunOnceInEachCopyBeforeAnythingElse) {
    std::string events;
    when_told = [&](const std::string &name) { events += name + ";"; };
    ASSERT_EQ(run(*original, "add hooks"), 0);
    {
        const Copy copy(*original);
        run(copy, "event", "a");
        run(copy, "event", "b");
        run(*original, "event", "c");
        EXPECT_EQ(std::exchange(events, ""), "first hook;second hook;a;b;c;");
        { const Copy never_called(+copy); }
        EXPECT_EQ(events, "first hook;second hook;destructor;");
    }
}

TEST_F(Cloning, HooksRunBeforeInheritedThreadLocalsAreDestroyed) {
    original.emplace(NSGX_ENCLAVE_BOUND_SHEEP, test::release);
    ASSERT_EQ(run(*original, "add hooks"), 0);
    ASSERT_EQ(run(*original, "add thread-local"), 0);
    std::string events;
    when_told = [&](const std::string &name) { events += name + ";"; };
    { const Copy never_called(*original); }
    EXPECT_EQ(events, "first hook;second hook;thread-local;destructor;");

    // An app can also end them by entering as a new thread.
    const Copy copy(*original);
    original.reset();
    const pid_t cell = test::descendants(getpid(), "nsgx-cell").at(0);
    const uint64_t first_ocall = enter_by_mailbox(NSGX_ENTRY_THREAD);
    EXPECT_STREQ(first_ocall > UINT32_MAX ? *reinterpret_cast<const char **>(first_ocall) : "", "first hook");
    ASSERT_EQ(kill(cell, SIGKILL), 0);
    EXPECT_TRUE(test::eventually([&] { return !test::is_alive(cell); }));
}

TEST_F(Cloning, EachCopyKeepsAProcessIdOfItsOwn) {
    const Copy first(*original), second(*original), grandchild(+first), cousin(+second);
    std::set<int> seen;
    for (const sgx_enclave_id_t enclave : {+*original, +first, +second, +grandchild, +cousin}) {
        const int id = run(enclave, "getpid");
        EXPECT_GT(id, 0);
        EXPECT_EQ(run(enclave, "getpid"), id);
        EXPECT_TRUE(seen.insert(id).second) << id;
    }
    EXPECT_EQ(run(*original, "getpid"), 1);
}

TEST_F(Cloning, ACopyHasTheIdentityLevelAndKeysOfItsOriginal) {
    const Enclave debuggable(NSGX_ENCLAVE_SHEEP, test::debug);
    for (const sgx_enclave_id_t enclave : {+*original, +debuggable}) {
        // Before any ECALL, and whatever the environment has come to say.
        const test::Variable mode("NSGX_MODE", "shared"), folder("NSGX_STATE_DIR", "/nonexistent");
        const Copy fresh(enclave);
        ASSERT_EQ(run(enclave, "seal", "42"), 0);
        const Copy copy(enclave);
        EXPECT_EQ(run(copy, "unseal"), 42);

        const sgx_report_body_t expected = identity_of(enclave), found = identity_of(fresh);
        EXPECT_EQ(std::memcmp(&expected, &found, sizeof found), 0);
        nsgx_enclave_info_t info{};
        ASSERT_EQ(nsgx_get_enclave_info(copy, &info), SGX_SUCCESS);
        EXPECT_EQ(info.level, enclave == debuggable ? NSGX_LEVEL_NONE : NSGX_LEVEL_PROCESS);
    }
}

TEST_F(Cloning, DynamicPagesKeepTheirContentAndPermissions) {
    ASSERT_EQ(run(*original, "make pages"), 0);
    const Copy copy(*original), writer(*original), reader(*original);
    int result = 0;
    EXPECT_EQ(run_scenario(writer, &result, "write page", "1"), SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT_EQ(run_scenario(reader, &result, "read page", "2"), SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT_EQ(run(copy, "read pages"), 1234);
    EXPECT_EQ(run(*original, "read pages"), 1234);
    ASSERT_EQ(make_table(copy, 8 * mebibyte, 1), SGX_SUCCESS);
    EXPECT_EQ(value_of(sum_table, copy), 8 * mebibyte);
}

TEST_F(Cloning, ACopyUsesTheThreadsThatWereMadeAndMakesMore) {
    gather(*original, 3);
    const Copy copy(*original);
    original.reset();
    gather(copy, 4);
}

TEST_F(Cloning, EachCopyOpensItsOwnChannelForHotCalls) {
    for (int round = 0; round < 5; round++) {
        ASSERT_EQ(value_of(hot_sum, *original, 100), 5050U);
        const Copy copy(*original);
        auto other = std::async(std::launch::async, [&] { return value_of(hot_sum, *original, 1000); });
        EXPECT_EQ(value_of(hot_sum, copy, 2000), 2001000U);
        EXPECT_EQ(other.get(), 500500U);
    }
}

TEST_F(Cloning, ACopyBorrowsAppMemoryAfreshAndHasSharedMemoryOfItsOwn) {
    int number = 1;
    ASSERT_EQ(value_of(add_to, *original, &number, 1), 2);
    const Copy copy(*original);
    number = 10;
    EXPECT_EQ(value_of(add_to, copy, &number, 1), 11);
    EXPECT_EQ(value_of(add_to, *original, &number, 1), 12);
    auto *shared = static_cast<int *>(nsgx_shared_alloc(copy, sizeof(int)));
    EXPECT_EQ(value_of(add_to, copy, shared, 5), 5);
    EXPECT_EQ(*shared, 5);
    nsgx_shared_free(shared);
}

TEST_F(Cloning, ACopyOfAConfinedEnclaveIsConfined) {
    std::optional<test::Variable> confined(std::in_place, "NSGX_HOST_MEMORY", "none");
    const Enclave enclave(NSGX_ENCLAVE_SHEEP, test::release);
    confined.reset();
    int number = 1, result = 0;
    EXPECT_EQ(add_to(Copy(enclave), &result, &number, 1), SGX_ERROR_ENCLAVE_CRASHED);
}

TEST_F(Cloning, CallsThatComeMeanwhileNeverTearASnapshot) {
    constexpr size_t size = 2 * mebibyte;
    ASSERT_EQ(make_table(*original, size, 0), SGX_SUCCESS);
    const test::Variable quiet("NSGX_LOG", "0");
    const std::jthread writer([&](const std::stop_token &stop) {
        for (uint8_t value = 1; !stop.stop_requested(); value++) {
            EXPECT_EQ(set_bytes(*original, 0, size / 4096, 4096, value), SGX_SUCCESS);
            usleep(500);
        }
    });
    int made = 0;
    EXPECT_TRUE(test::eventually([&] {
        sgx_enclave_id_t copy = 0;
        if (const sgx_status_t status = nsgx_clone_enclave(*original, &copy)) {
            EXPECT_EQ(status, SGX_ERROR_BUSY);
            return false;
        }
        EXPECT_EQ(value_of(sum_table, copy) % (size / 4096), 0U);
        sgx_destroy_enclave(copy);
        return ++made == 10;
    }));
}

TEST_F(Cloning, AKilledOriginalLeavesItsCopies) {
    ASSERT_EQ(make_table(*original, mebibyte, 3), SGX_SUCCESS);
    const pid_t cell = test::descendants(getpid(), "nsgx-cell").at(0);
    const Copy copy(*original);
    ASSERT_EQ(kill(cell, SIGKILL), 0);
    ASSERT_TRUE(test::eventually([&] { return !test::is_alive(cell); }));
    ASSERT_EQ(set_bytes(*original, 0, 1, 1, 4), SGX_ERROR_ENCLAVE_LOST);
    expect_no_copy(*original, SGX_ERROR_ENCLAVE_LOST, "SIGKILL");
    EXPECT_EQ(value_of(sum_table, Copy(+copy)), 3 * mebibyte);
}

TEST_F(Cloning, IsRefusedDuringACall) {
    when_told = [&](const std::string &) {
        expect_no_copy(*original, SGX_ERROR_BUSY, "in an OCALL");
        EXPECT_EQ(enter_by_mailbox(NSGX_ENTRY_FREEZE), SGX_ERROR_BUSY);
    };
    run(*original, "event");

    auto *flags = static_cast<int *>(nsgx_shared_alloc(*original, 2 * sizeof(int)));
    auto call = std::async(std::launch::async, spin, +*original, flags);
    EXPECT_TRUE(test::eventually([&] { return std::atomic_ref(flags[0]).load() != 0; }));
    expect_no_copy(*original, SGX_ERROR_BUSY, "in an ECALL");
    EXPECT_EQ(enter_by_mailbox(NSGX_ENTRY_FREEZE), SGX_ERROR_BUSY);
    std::atomic_ref(flags[1]).store(1);
    EXPECT_EQ(call.get(), SGX_SUCCESS);
    nsgx_shared_free(flags);
    EXPECT_EQ(enter_by_mailbox(NSGX_ENTRY_FREEZE), SGX_SUCCESS);
    const Copy afterwards(*original);
}

TEST_F(Cloning, IsRefusedWhileTheEnclaveObjects) {
    const test::Scratch folder;
    for (const auto [begin, end] : {std::array{"forbid", "permit"}, {"open file", "close file"}}) {
        ASSERT_EQ(run(*original, begin, folder / "file"), 0);
        expect_no_copy(*original, SGX_ERROR_INVALID_STATE, "a protected file");
        ASSERT_EQ(run(*original, end), 0);
        const Copy afterwards(*original);
    }
    ASSERT_EQ(run(*original, "open file", folder / "absent/file"), 1);
    const Copy after_a_failure(*original);
}

TEST_F(Cloning, IsRefusedWithoutConsentOrWithProtectionKeys) {
    expect_no_copy(Enclave(NSGX_ENCLAVE_KEYED_GOAT), SGX_ERROR_FEATURE_NOT_SUPPORTED, "protection keys");
    expect_no_copy(Enclave(NSGX_ENCLAVE_GOAT), SGX_ERROR_FEATURE_NOT_SUPPORTED, "has not opted in");
    expect_no_copy(0, SGX_ERROR_INVALID_ENCLAVE_ID, "no enclave has the id");
    EXPECT_EQ(nsgx_clone_enclave(*original, nullptr), SGX_ERROR_INVALID_PARAMETER);
}

TEST(WithoutAProcess, CloningIsRefused) {
    const test::Variable mode("NSGX_MODE", test::modes().back());
    const Enclave enclave(NSGX_ENCLAVE_SHEEP);
    expect_no_copy(enclave, SGX_ERROR_FEATURE_NOT_SUPPORTED, "NSGX_MODE=isolated");
    EXPECT_EQ(value_of(hot_sum, enclave, 3), 6U);
}

} // namespace

void on_event(const char *name) {
    when_told(name);
}

uint64_t on_hot(uint64_t number) {
    return number;
}
