#include "hot_u.h"
#include "support/enclave.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

#include <gmock/gmock.h>
#include <nsgx_urts.h>
#include <sched.h>
#include <sgx_uswitchless.h>
#include <sys/wait.h>

#include <atomic>
#include <sstream>
#include <thread>

using testing::HasSubstr;

namespace {

constexpr int thread_count = 8;

/// Each thread's numbers must arrive as 0, 1, 2...: a call that is lost, repeated or overtaken breaks that.
struct alignas(64) Tally {
    uint64_t next = 0;
    uint64_t faults = 0;
} tallies[thread_count];

sgx_enclave_id_t current;
std::function<void()> action;
std::vector<size_t> text_sizes;

void tally(int thread, uint64_t number) {
    tallies[thread].faults += tallies[thread].next++ != number;
}

int run(sgx_enclave_id_t enclave, const char *scenario, int *cell = nullptr) {
    int line = -1;
    const sgx_status_t status = run_scenario(current = enclave, &line, scenario, cell);
    return status == SGX_SUCCESS ? line : -static_cast<int>(status);
}

int *shared_cell(sgx_enclave_id_t enclave) {
    return static_cast<int *>(nsgx_shared_alloc(enclave, sizeof(int)));
}

void on_threads(const std::function<void(int)> &body) {
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int thread = 0; thread < thread_count; thread++)
        threads.emplace_back(body, thread);
}

/// The cell inherits it through the monitor, so it must come before the process's first enclave.
void keep_to_cpus(int count) {
    cpu_set_t allowed{}, chosen{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&chosen) < count; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            CPU_SET(cpu, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
}

/// A call's row in what NSGX_STATS printed.
struct Counts {
    long ordinary = 0, hot = 0, posted = 0;
};

Counts counts_of(const std::string &statistics, const std::string &call) {
    const size_t end = statistics.find("  " + call + "\n");
    Counts counts;
    if (end != std::string::npos)
        std::istringstream(statistics.substr(statistics.rfind('\n', end))) >> counts.ordinary >> counts.hot >>
            counts.posted;
    return counts;
}

long figure_after(const std::string &statistics, const std::string &label) {
    const size_t start = statistics.find(label);
    return start == std::string::npos ? -1 : std::stol(statistics.substr(start + label.size()));
}

std::string statistics_of(const std::function<int()> &body) {
    const test::Variable wanted("NSGX_STATS", "1");
    const test::Outcome outcome = test::run_forked(body);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return outcome.errors;
}

class HotCalls : public testing::TestWithParam<const char *> {
protected:
    HotCalls() {
        std::fill_n(tallies, thread_count, Tally{});
        text_sizes.clear();
    }

    const test::Variable mode_{"NSGX_MODE", GetParam()};
    const test::Enclave enclave_{NSGX_ENCLAVE_HOT_ENCLAVE, test::release};
};

INSTANTIATE_TEST_SUITE_P(Modes, HotCalls, testing::Values("isolated", "shared"),
                         [](const auto &mode) { return mode.param; });

} // namespace

uint64_t take_number(int thread, uint64_t number) {
    tally(thread, number);
    return ~number;
}

void take_posted_number(int thread, uint64_t number) {
    tally(thread, number);
}

void take_ordinary_number(int thread, uint64_t number) {
    tally(thread, number);
}

int fill(uint8_t *bytes, size_t size, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    std::fill_n(bytes, size, bytes[0] + 1);
    errno = EDOM;
    return static_cast<int>(a + b + c + d);
}

int call_back(int value) {
    int doubled = 0;
    EXPECT_EQ(nothing_inside(current), SGX_ERROR_ECALL_NOT_ALLOWED);
    return double_inside(current, &doubled, value) == SGX_SUCCESS ? doubled + 1 : -1;
}

void take_text(const char *text, const uint8_t *bytes, size_t size) {
    EXPECT_STREQ(text, size ? "text" : nullptr);
    EXPECT_EQ(std::count(bytes, bytes + size, static_cast<uint8_t>(size)), size);
    text_sizes.push_back(size);
}

void run_action() {
    action();
}

void run_posted_action() {
    action();
}

int profiled(int value) {
    return value;
}

class HotCallsOnCpus : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(OneAndTwo, HotCallsOnCpus, testing::Values(1, 2), testing::PrintToStringParamName());

TEST_P(HotCallsOnCpus, TenMillionFromEightThreadsHappenOnceEach) {
    // NSGX_TEST_AWAITED_EVERY=1 awaits them all, which takes a minute on one CPU.
    const char *setting = getenv("NSGX_TEST_AWAITED_EVERY");
    const uint64_t each = 10'000'000 / thread_count, awaited_every = setting ? std::stoul(setting) : 64;
    const test::Outcome outcome = test::run_forked([&] {
        keep_to_cpus(GetParam());
        const test::Enclave enclave(NSGX_ENCLAVE_HOT_ENCLAVE, test::release);
        std::atomic<int> failures = 0;
        on_threads([&](int thread) {
            int line = -1;
            tallies[thread] = {};
            failures += count_out(enclave, &line, thread, each, awaited_every) != SGX_SUCCESS || line != 0 ||
                        tallies[thread].next != each || tallies[thread].faults != 0;
            for (uint64_t number = 0, error = 0; number < 5000; number++)
                failures += count_in(enclave, &error, thread, number) != SGX_SUCCESS || error != 0;
        });
        return failures != 0;
    });
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

TEST_P(HotCalls, KeepTheirOrderAmongOrdinaryCalls) {
    EXPECT_EQ(run(enclave_, "mixed_ways"), 0);
    EXPECT_EQ(tallies[0].next, 30000);
    EXPECT_EQ(tallies[0].faults, 0);
}

TEST_P(HotCalls, HotEcallsTakeTurnsWithOthersAndWithPauses) {
    for (uint64_t number = 0, error = 1; number < 20000; number++) {
        ASSERT_EQ(count_in(enclave_, &error, 0, number), SGX_SUCCESS);
        ASSERT_EQ(error, 0);
        if (number % 100 == 0) {
            ASSERT_EQ(nothing_inside(enclave_), SGX_SUCCESS);
        }
        // Around the moment at which the enclave gives up polling.
        for (uint64_t pause = 0; pause < number % 200; pause++)
            __builtin_ia32_pause();
    }
}

TEST_P(HotCalls, CarryBuffersOfAnySize) {
    EXPECT_EQ(run(enclave_, "buffers"), 0);
    EXPECT_EQ(text_sizes.size(), 54);
}

TEST_P(HotCalls, AllowNestedEcallsAsTheEdlSays) {
    EXPECT_EQ(run(enclave_, "nested"), 0);
    EXPECT_EQ(tallies[0].next, 2000);
}

TEST_P(HotCalls, SeeWritesToAppMemoryBothWays) {
    const auto cell = std::make_unique<int>(0);
    action = [&] { *cell += *cell % 2; };
    EXPECT_EQ(run(enclave_, "app_memory", cell.get()), 0);
    EXPECT_EQ(*cell, 402);
}

TEST_P(HotCalls, RunOnTheCallingThreadAndOneThatBlocksHoldsUpNoOther) {
    std::atomic<int> blocked = 0;
    thread_local bool is_caller = false;
    action = [&] {
        EXPECT_TRUE(is_caller);
        blocked++;
        EXPECT_TRUE(test::eventually([&] { return blocked == thread_count; }));
    };
    int *cell = shared_cell(enclave_);
    on_threads([&](int thread) {
        int line = -1;
        is_caller = true;
        EXPECT_EQ(run_scenario(enclave_, &line, thread % 2 ? "action" : "post_and_go_on", cell), SGX_SUCCESS);
    });
}

TEST_P(HotCalls, APostedCallIsNotAwaitedAndCannotCallBack) {
    int *cell = shared_cell(enclave_);
    bool has_run = false;
    action = [&] {
        has_run = test::eventually([&] { return std::atomic_ref(*cell) == 1; });
        EXPECT_EQ(nothing_inside(current), SGX_ERROR_ECALL_NOT_ALLOWED);
    };
    EXPECT_EQ(run(enclave_, "post_and_go_on", cell), 0);
    EXPECT_TRUE(has_run);
}

TEST_P(HotCalls, APostedCallReachesASleepingResponder) {
    int *cell = shared_cell(enclave_);
    action = [&] { std::atomic_ref(*cell)++; };
    EXPECT_EQ(run(enclave_, "post_after_silence", cell), 0);
}

TEST_P(HotCalls, ThosePostedBeforeACrashStillHappen) {
    EXPECT_EQ(run(enclave_, "post_and_crash"), -SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT_EQ(tallies[0].next, 100);
}

TEST_P(HotCalls, AForkedChildLosesTheEnclaveAndTheParentGoesOn) {
    int line = 0, status = -1;
    ASSERT_EQ(count_out(enclave_, &line, 0, 100, 1), SGX_SUCCESS);
    pid_t child = -1;
    action = [&] { child = fork(); };
    const int result = run(enclave_, "action");
    if (child == 0)
        _exit(result == -SGX_ERROR_ENCLAVE_LOST ? 0 : 1);
    EXPECT_EQ(result, 0);
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
}

TEST(HotCallWaiting, NobodyPollsWhileIdle) {
    const test::Enclave enclave(NSGX_ENCLAVE_HOT_ENCLAVE);
    uint64_t error = 0;
    for (uint64_t number = 0; number < 100; number++)
        ASSERT_EQ(count_in(enclave, &error, 0, number), SGX_SUCCESS);
    const std::vector<pid_t> cells = test::descendants(getpid(), "nsgx-cell");
    ASSERT_FALSE(cells.empty());
    EXPECT_TRUE(test::eventually([&] {
        const std::string states =
            test::run({"sh", "-c", "cat /proc/$0/task/*/status", std::to_string(cells.back())}).output;
        return states.find("(sleeping)") != std::string::npos &&
               states.find("(running)") == std::string::npos;
    }));
}

TEST(HotCallStatistics, CountEachCallByNameAndWay) {
    const std::string text = statistics_of([] {
        const test::Enclave enclave(NSGX_ENCLAVE_HOT_ENCLAVE, test::release);
        int cell = 0;
        return run(enclave, "mixed_ways") + run(enclave, "use_memory", &cell);
    });
    EXPECT_EQ(counts_of(text, "ECALL run_scenario").ordinary, 2) << text;
    EXPECT_EQ(counts_of(text, "OCALL take_ordinary_number").ordinary, 4286);
    EXPECT_EQ(counts_of(text, "OCALL take_posted_number").posted, 20572);
    const Counts awaited = counts_of(text, "OCALL take_number");
    EXPECT_EQ(awaited.ordinary + awaited.hot, 5142);
    EXPECT_EQ(figure_after(text, "pages lent: "), 1);
    EXPECT_EQ(figure_after(text, "peak threads: "), 1);
    EXPECT_THAT(figure_after(text, "peak heap: "), testing::AllOf(testing::Ge(3072), testing::Le(3300)));
    EXPECT_THAT(figure_after(text, "peak stack: "), testing::AllOf(testing::Ge(100), testing::Le(112)));
}

TEST(HotCallStatistics, AreGivenAtExitAndForAFileWithoutTheListOfNames) {
    const test::Scratch scratch;
    std::string image = test::read_file(NSGX_ENCLAVE_HOT_ENCLAVE);
    image[image.find(".nsgx.calls")] = '_';
    test::write_file(scratch / "nameless.so", image);
    const std::string text = statistics_of([&] {
        const test::Enclave enclave(scratch / "nameless.so");
        exit(run(enclave, "nested"));
        return 1;
    });
    EXPECT_EQ(counts_of(text, "ECALL double_inside").ordinary, 2000) << text;
    const Counts awaited = counts_of(text, "OCALL call_back");
    EXPECT_EQ(awaited.ordinary + awaited.hot, 2000);
}

TEST(HotCallSettings, WithASecondCpuTheyGoThroughTheChannel) {
    cpu_set_t allowed{};
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < 2)
        GTEST_SKIP() << "there is one CPU";
    const std::string text = statistics_of([] {
        // The cell starts on the first CPU and stays there, and this thread then moves to the second.
        cpu_set_t others{};
        sched_getaffinity(0, sizeof others, &others);
        keep_to_cpus(1);
        const test::Enclave enclave(NSGX_ENCLAVE_HOT_ENCLAVE);
        CPU_CLR(sched_getcpu(), &others);
        sched_setaffinity(0, sizeof others, &others);
        int line = 0;
        for (uint64_t number = 0, error = 0; number < 10000; number++)
            line += count_in(enclave, &error, 0, number);
        return line != 0 || count_out(enclave, &line, 0, 10000, 1) != SGX_SUCCESS;
    });
    EXPECT_GT(counts_of(text, "OCALL take_number").hot, 0) << text;
    EXPECT_GT(counts_of(text, "ECALL count_in").hot, 0);
}

TEST(HotCallSettings, OneCpuOrTheSwitchMakesThemOrdinary) {
    const auto count = [] {
        const test::Enclave enclave(NSGX_ENCLAVE_HOT_ENCLAVE);
        int line = -1;
        return count_out(enclave, &line, 0, 1000, 2) != SGX_SUCCESS || line != 0;
    };
    const std::string alone = statistics_of([&] {
        keep_to_cpus(1);
        return count();
    });
    EXPECT_EQ(counts_of(alone, "OCALL take_number").ordinary, 500) << alone;
    const test::Variable off("NSGX_HOTCALLS", "0");
    const std::string switched_off = statistics_of(count);
    EXPECT_EQ(counts_of(switched_off, "OCALL take_number").ordinary, 500);
    EXPECT_EQ(counts_of(switched_off, "OCALL take_posted_number").ordinary, 500);
}

TEST(HotCallSettings, AProfileHoldsOnlyWhenAskedFor) {
    const auto sum = [](const char *setting) {
        const test::Variable variable("NSGX_HOTCALLS", setting);
        int cell = 0;
        EXPECT_EQ(run(test::Enclave(NSGX_ENCLAVE_HOT_ENCLAVE), "profile", &cell), 0);
        return cell;
    };
    EXPECT_EQ(sum(nullptr), 1 + 2 + 3 + 4);
    EXPECT_EQ(sum("1"), -1 + 2 - 3 + 4);
    EXPECT_THROW(sum("yes"), std::runtime_error);
}

TEST(HotCallSettings, IntelsConfigurationGetsItsCallbacks) {
    static std::vector<std::tuple<int, int, uint64_t>> events;
    sgx_uswitchless_config_t configuration = SGX_USWITCHLESS_CONFIG_INITIALIZER;
    configuration.callback_func[SGX_USWITCHLESS_WORKER_EVENT_START] =
        configuration.callback_func[SGX_USWITCHLESS_WORKER_EVENT_EXIT] =
            [](auto type, auto event, const auto *stats) {
                events.emplace_back(type, event, stats->processed + stats->missed);
            };
    const void *features[MAX_EX_FEATURES_COUNT] = {};
    features[SGX_CREATE_ENCLAVE_EX_SWITCHLESS_BIT_IDX] = &configuration;
    sgx_enclave_id_t enclave = 0;
    ASSERT_EQ(sgx_create_enclave_ex(NSGX_ENCLAVE_HOT_ENCLAVE, 1, nullptr, nullptr, &enclave, nullptr,
                                    SGX_CREATE_ENCLAVE_EX_SWITCHLESS, features),
              SGX_SUCCESS);
    int line = 0;
    uint64_t error = 0;
    EXPECT_EQ(count_out(enclave, &line, 0, 70, 1), SGX_SUCCESS);
    for (uint64_t number = 0; number < 30; number++)
        EXPECT_EQ(count_in(enclave, &error, 0, number), SGX_SUCCESS);
    EXPECT_EQ(sgx_destroy_enclave(enclave), SGX_SUCCESS);
    EXPECT_EQ(events, (decltype(events){{0, 0, 0}, {1, 0, 0}, {0, 3, 70}, {1, 3, 30}}));
}

TEST(HotCallLists, SayWhatIsWrongAndWhere) {
    const test::Scratch scratch;
    const auto generate = [&](const std::string &list) {
        test::write_file(scratch / "list", list);
        // NOLINTNEXTLINE(bugprone-suspicious-missing-comma)
        return test::run({NSGX_SDK "/bin/x64/sgx_edger8r", NSGX_SOURCE "/tests/hotcalls/hot.edl",
                          "--search-path", NSGX_SDK "/include", "--trusted", "--trusted-dir", scratch.path(),
                          "--hot-calls", scratch / "list"});
    };
    EXPECT_EQ(generate("\xef\xbb\xbf# saved on Windows\r\n\r\n\ttake_ordinary_number   nowait \r\n").status,
              0);
    for (const auto &[list, cause] :
         {std::pair{"\nmissing", "list:2:1: error: the EDL file has no function 'missing'"},
          {"# an old Mac's\rtake_number nowait", "it has a result"},
          {"nothing_inside nowait", "it is an ECALL"},
          {"run_action profiled", "its own line"},
          {"profiled via f(x)", "expected plain"}}) {
        const test::Outcome outcome = generate(list);
        EXPECT_EQ(outcome.status, 1) << list;
        EXPECT_THAT(outcome.errors, HasSubstr(cause));
    }
    EXPECT_THAT(generate("profiled via shortcut other_name").errors,
                HasSubstr("warning: 'profiled' does not have the parameters"));
}
