// App memory that an isolated enclave borrows, one behaviour at a time.
#include "fixtures.hpp"

#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <future>

namespace {

using namespace std::chrono_literals;

std::vector<char *> texts_to_name;

class Lending : public testing::Test {
protected:
    /// Starts a long ECALL on another thread.
    template <typename... Parameters, typename... Arguments>
    std::future<sgx_status_t> start(sgx_status_t (*ecall)(sgx_enclave_id_t, Parameters...),
                                    Arguments... arguments) {
        return std::async(std::launch::async, ecall, sgx_enclave_id_t(enclave), arguments...);
    }

    void expect_crash(sgx_status_t status, const std::string &access, const void *address) {
        EXPECT_EQ(status, SGX_ERROR_ENCLAVE_CRASHED);
        EXPECT_TRUE(log.has(access + " app memory at " + address_text(address) +
                            ", which the app could not make either"));
    }

    Log log;
    test::Enclave enclave{enclave_file};
    Pages pages{4};
    uint64_t *word = pages.words(), *flag = pages.words() + page_size / sizeof(uint64_t);
    uint64_t value = 0;
};

class EachKindOfMemory : public Lending {
protected:
    void TearDown() override {
        EXPECT_STREQ(stack, "STACK");
        EXPECT_EQ(heap, std::string(3 * page_size, 'H'));
        EXPECT_STREQ(getenv("LENT_TEXT"), "ENVIRONMENT");
        EXPECT_STREQ(in_static, "STATIC");
        EXPECT_STREQ(in_thread, "THREAD");
        EXPECT_EQ(log.text(), "");
    }

    std::vector<char *> texts_with(char *on_stack) {
        strcpy(in_static, "static");
        strcpy(in_thread, "thread");
        strcpy(getenv("LENT_TEXT"), "environment");
        return {on_stack, heap.data(), getenv("LENT_TEXT"), in_static, in_thread};
    }

    static inline char in_static[8];
    static inline thread_local char in_thread[8];
    char stack[8] = "";
    std::string heap = std::string(3 * page_size, 'h');
    test::Variable variable{"LENT_TEXT", "environment"};
};

TEST_F(EachKindOfMemory, IsReachedThroughUserCheck) {
    char local[] = "stack";
    for (char *text : texts_with(local))
        ASSERT_EQ(shout(enclave, text), SGX_SUCCESS);
    strcpy(stack, local);
}

TEST_F(EachKindOfMemory, IsReachedThroughWhatAnOcallReturns) {
    char local[] = "stack";
    texts_to_name = texts_with(local);
    ASSERT_EQ(shout_what_app_names(enclave), SGX_SUCCESS);
    strcpy(stack, local);
}

TEST_F(Lending, ConstantsAndTheFirstEnvironmentAreRead) {
    static const uint64_t constant = 0x1122334455667788;
    EXPECT_EQ(seen_by(enclave, &constant), constant);
    // The kernel put this at the very top of the main stack.
    const access_run name{reinterpret_cast<uint8_t *>(program_invocation_name),
                          1,
                          strlen(program_invocation_name),
                          0,
                          0,
                          ACCESS_READ};
    ASSERT_EQ(perform(enclave, &value, name), SGX_SUCCESS);
    EXPECT_EQ(value, access_perform(name));
}

/// Calls as Intel's proxies do. `depth` moves the arguments to another place on the stack.
void reverse_by_hand(sgx_enclave_id_t enclave, size_t depth) {
    char *text = static_cast<char *>(alloca(depth + 32));
    const std::string original = "at depth " + std::to_string(depth);
    strcpy(text, original.c_str());
    struct {
        char *text;
        size_t size;
    } ms{text, original.size()};
    ASSERT_EQ(sgx_ecall(enclave, 0, nullptr, &ms), SGX_SUCCESS);
    ASSERT_EQ(text, std::string(original.rbegin(), original.rend()));
}

TEST_F(Lending, HandMadeArgumentsMayLieAnywhereOnAnyStack) {
    const auto at_each_depth = [&] {
        for (size_t depth = 0; depth < 3 * page_size; depth += 40)
            reverse_by_hand(enclave, depth);
    };
    std::jthread other(at_each_depth);
    at_each_depth();
    other.join();
    EXPECT_EQ(log.text(), "");
}

TEST_F(Lending, ACoroutinesStackMayVanishAfterItsCall) {
    static sgx_enclave_id_t id;
    id = enclave;
    ucontext_t caller, coroutine;
    const Pages stack(32);
    getcontext(&coroutine);
    coroutine.uc_stack = {stack.bytes(), 0, stack.size()};
    coroutine.uc_link = &caller;
    makecontext(
        &coroutine, [] { reverse_by_hand(id, 0); }, 0);
    ASSERT_EQ(swapcontext(&caller, &coroutine), 0);
    ASSERT_EQ(mprotect(stack.bytes(), stack.size(), PROT_NONE), 0);
    reverse_by_hand(enclave, 0);
}

TEST_F(Lending, ErrnoSurvivesACall) {
    for (int round = 0; round < 2; round++) {
        errno = EDOM;
        ASSERT_EQ(store(enclave, word, round), SGX_SUCCESS);
        EXPECT_EQ(errno, EDOM);
    }
}

TEST_F(Lending, APolledFlagArrivesBothWays) {
    auto call = start(store_then_await, word, 7, flag);
    EXPECT_TRUE(test::eventually([&] { return read_word(word) == 7; }));
    write_word(flag, 1);
    EXPECT_EQ(call.get(), SGX_SUCCESS);
    EXPECT_EQ(log.text(), "");
}

TEST_F(Lending, AProgressCountOnTheCallersStackIsNoCauseForAWarning) {
    uint64_t count = 0;
    const std::jthread stopper([&] {
        std::this_thread::sleep_for(1300ms);
        write_word(flag, 1);
    });
    ASSERT_EQ(count_until(enclave, &value, &count, flag), SGX_SUCCESS);
    EXPECT_EQ(count, value);
    EXPECT_EQ(log.text(), "");
}

TEST_F(Lending, TakingTurnsWithoutCallsWorksButIsWarnedOf) {
    constexpr uint64_t last = 1ULL << 40;
    auto call = start(answer_each_odd, word, last);
    uint64_t turn = 0;
    EXPECT_TRUE(test::eventually([&] {
        if (read_word(word) == turn) {
            write_word(word, turn + 1);
            turn += 2;
        }
        return log.has("NSGX_MODE=shared");
    }));
    EXPECT_TRUE(test::eventually([&] { return read_word(word) == turn; }));
    write_word(word, last + 1);
    EXPECT_EQ(call.get(), SGX_SUCCESS);
    EXPECT_TRUE(log.has("keep writing to the word at " + address_text(word)));
}

TEST_F(Lending, AlignedWordsNeverTear) {
    uint64_t *watched = word + 1;
    auto call = start(flip_and_watch, &value, word, watched, flag);
    ASSERT_TRUE(test::eventually([&] { return read_word(word) != 0; }));

    // Each of these calls merges both ways, while both sides write at full speed.
    std::atomic<bool> done = false;
    const std::jthread crossing([&] {
        for (int count = 0; count < 5000; count++)
            EXPECT_EQ(reverse(enclave, nullptr, 0), SGX_SUCCESS);
        done = true;
    });
    uint64_t torn = 0;
    for (uint8_t round = 0; !done; round++) {
        write_word(watched, round * 0x0101010101010101U);
        const uint64_t seen = read_word(word), low = seen & 0xff;
        if (seen != ((low * 0x0001010101010101U) | (low >> 7) << 56))
            torn = seen;
    }
    write_word(flag, 1);
    EXPECT_EQ(call.get(), SGX_SUCCESS);
    EXPECT_EQ(torn, 0U) << "in the app";
    EXPECT_EQ(value, 0U) << "in the enclave";
}

TEST_F(Lending, ReadingAnUnmappedPageCrashesTheEnclaveOnly) {
    ASSERT_EQ(store(enclave, flag, 1), SGX_SUCCESS);
    ASSERT_EQ(munmap(flag, page_size), 0);
    expect_crash(load(enclave, &value, flag), "read of", flag);
}

TEST_F(Lending, AnUnmappedPageDoesNotDisturbOtherCalls) {
    ASSERT_EQ(store(enclave, flag, 1), SGX_SUCCESS);
    ASSERT_EQ(munmap(flag, page_size), 0);
    ASSERT_EQ(store(enclave, word, 2), SGX_SUCCESS);
    ASSERT_EQ(mmap(flag, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0),
              flag);
    EXPECT_EQ(seen_by(enclave, flag), 0U);
    EXPECT_EQ(*word, 2U);
    EXPECT_EQ(log.text(), "");
}

TEST_F(Lending, ReadingAheadStopsAtAGuardPage) {
    uint8_t *guard = pages.bytes() + 2 * page_size;
    ASSERT_EQ(mprotect(guard, page_size, PROT_NONE), 0);
    ASSERT_EQ(perform(enclave, &value, {pages.bytes(), 1, 2 * page_size, 0, 1, ACCESS_UPDATE}), SGX_SUCCESS);
    expect_crash(perform(enclave, &value, {pages.bytes(), 1, pages.size(), 0, 1, ACCESS_READ}), "read of",
                 guard);
}

TEST_F(Lending, WritingToAConstantCrashesTheEnclaveOnly) {
    static const uint64_t constant = 5;
    expect_crash(store(enclave, const_cast<uint64_t *>(&constant), 6), "write to", &constant);
    EXPECT_EQ(read_word(&constant), 5U);
}

TEST_F(Lending, APageThatTurnsReadOnlyIsStillReadButNotWritten) {
    ASSERT_EQ(store(enclave, word, 1), SGX_SUCCESS);
    ASSERT_EQ(mprotect(word, page_size, PROT_READ), 0);
    EXPECT_EQ(seen_by(enclave, word), 1U);
    expect_crash(store(enclave, word, 2), "write to", word);
    EXPECT_EQ(*word, 1U);
}

TEST_F(Lending, AFilesPageBeyondItsEndCrashesTheEnclaveOnly) {
    const int file = memfd_create("short", 0);
    ASSERT_EQ(ftruncate(file, page_size), 0);
    ASSERT_EQ(mmap(word, 2 * page_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0), word);
    ASSERT_EQ(store(enclave, word, 9), SGX_SUCCESS);
    ASSERT_EQ(pread(file, &value, sizeof value, 0), 8);
    EXPECT_EQ(value, 9U);
    expect_crash(load(enclave, &value, flag), "read of", flag);
    close(file);
}

/// The app's write follows the enclave's at once, so a merge rarely comes between. If one does, try again.
class Conflict : public Lending, public testing::WithParamInterface<uint64_t> {};

TEST_P(Conflict, IsLoggedWithItsAddressAndTheRemedy) {
    auto *signals = static_cast<uint64_t *>(nsgx_shared_alloc(enclave, 16));
    uint8_t *byte = pages.bytes() + 13;
    for (int attempt = 0; attempt < 100 && log.text().empty(); attempt++) {
        signals[0] = signals[1] = *byte = 0;
        auto call =
            start(perform_then_await, access_run{byte, 1, 1, 0, 0, ACCESS_COUNT}, signals, signals + 1);
        while (read_word(signals) == 0)
            continue;
        *byte += GetParam();
        write_word(signals + 1, 1);
        ASSERT_EQ(call.get(), SGX_SUCCESS);
    }
    EXPECT_TRUE(log.has("both changed the byte at " + address_text(byte)));
    EXPECT_TRUE(log.has("NSGX_MODE=shared"));
    nsgx_shared_free(signals);
}

// Equal values are a conflict too: that is how two takers of one lock look, or a lost increment.
INSTANTIATE_TEST_SUITE_P(Lending, Conflict, testing::Values(1, 2));

TEST_F(Lending, ScatteredAccessStaysFarBelowTheUsualLimitOnMappings) {
    constexpr size_t usual_max_map_count = 65530, touched = usual_max_map_count / 2 + 1000;
    const Pages sparse(3 * touched);
    auto *signals = static_cast<uint64_t *>(nsgx_shared_alloc(enclave, 16));
    auto call =
        start(perform_then_await, access_run{sparse.bytes(), 3 * page_size, touched, 0, 0, ACCESS_READ},
              signals, signals + 1);
    while (read_word(signals) == 0 && call.wait_for(5ms) == std::future_status::timeout)
        continue;

    size_t most_mappings = 0;
    for (const pid_t process : test::descendants(getpid(), "nsgx-cell"))
        most_mappings =
            std::ranges::count(test::read_file("/proc/" + std::to_string(process) + "/maps"), '\n');
    write_word(signals + 1, 1);
    EXPECT_EQ(call.get(), SGX_SUCCESS);
    EXPECT_GT(most_mappings, 0U);
    EXPECT_LT(most_mappings, usual_max_map_count / 2);
    nsgx_shared_free(signals);
}

} // namespace

char *name_text() {
    if (texts_to_name.empty())
        return nullptr;
    char *text = texts_to_name.back();
    texts_to_name.pop_back();
    return text;
}
