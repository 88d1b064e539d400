#include "libc/case_runner.hpp"
#include "support/scratch.hpp"

#include <unistd.h>

namespace {

using test::Enclave;
using test::expect_case_crashes;
using test::expect_case_holds;

[[maybe_unused]] const bool registered[] = {
    test::add_cases("Libc", LIBC_ENCLAVE, {LIBC_ENCLAVE_CASES}),
    test::add_cases("Port", LIBC_PORT, {LIBC_PORT_CASES}),
    test::add_cases("Heap64KiB", LIBC_TINY_HEAP, {LIBC_TINY_HEAP_CASES}),
    test::add_cases("Heap1MiB", LIBC_SMALL_HEAP, {LIBC_SMALL_HEAP_CASES}),
    test::add_cases("Heap4GiB", LIBC_HUGE_HEAP, {LIBC_HUGE_HEAP_CASES}),
};

TEST(Libc, FatalCallsNameTheirCause) {
    expect_case_crashes(LIBC_ENCLAVE, "fatal_assertion", R"(assertion failed: strlen("four") == 5)");
    expect_case_crashes(LIBC_ENCLAVE, "fatal_exit", "exit(3)");
    expect_case_crashes(LIBC_ENCLAVE, "fatal_fortified_overflow", "buffer overflow");
}

TEST(Libc, OnlyItsOwnSystemCallsAreAnswered) {
    expect_case_crashes(LIBC_ENCLAVE, "fatal_system_call_outside_the_library", "system call");
}

TEST(Libc, ThreadStateLastsAsTheTcsPolicySays) {
    const Enclave bound(LIBC_TINY_HEAP), unbound(LIBC_SMALL_HEAP);
    expect_case_holds(bound, "step_leave_state");
    expect_case_holds(bound, "step_find_state_kept");
    expect_case_holds(unbound, "step_leave_state");
    expect_case_holds(unbound, "step_find_state_destroyed");
}

TEST(Libc, PthreadExitEndsTheEcallAndTheThreadsState) {
    const Enclave enclave(LIBC_TINY_HEAP);
    char failure[256];
    expect_case_holds(enclave, "step_leave_state");
    EXPECT_EQ(ecall_run_case(enclave, "step_exit_thread", failure), SGX_PTHREAD_EXIT);
    expect_case_holds(enclave, "step_find_state_destroyed");
}

TEST(Heap, MisuseEndsTheEnclave) {
    for (const char *path : {LIBC_TINY_HEAP, LIBC_HUGE_HEAP}) {
        expect_case_crashes(path, "fatal_double_free_of_a_small_block", "double free");
        expect_case_crashes(path, "fatal_double_free_of_a_large_block", "double free");
        expect_case_crashes(path, "fatal_free_of_a_foreign_pointer", "malloc did not return");
        expect_case_crashes(path, "fatal_write_after_free", "the heap is corrupt");
    }
}

TEST(Heap, ACrashAfterAFailedAllocationNamesTheSetting) {
    expect_case_crashes(LIBC_TINY_HEAP, "fatal_use_of_a_failed_allocation", "HeapMaxSize");
}

size_t resident_mebibytes_below(pid_t ancestor) {
    size_t pages = 0;
    for (const pid_t process : test::descendants(ancestor)) {
        const std::string sizes = test::read_file("/proc/" + std::to_string(process) + "/statm");
        pages += std::stoul(sizes.substr(sizes.find(' ')));
    }
    return pages >> 8;
}

TEST(Heap, CostsMemoryOnlyWhileItIsUsed) {
    const Enclave enclave(LIBC_HUGE_HEAP);
    const size_t at_first = resident_mebibytes_below(getpid());
    expect_case_holds(enclave, "step_allocate_much_and_touch_96_mib");
    EXPECT_NEAR(resident_mebibytes_below(getpid()), at_first + 96, 8);
    expect_case_holds(enclave, "step_free_what_was_touched");
    EXPECT_LT(resident_mebibytes_below(getpid()), at_first + 16);
}

#ifdef SQLITE_SAMPLE

TEST(SqliteSample, RunsItsExample) {
    const test::Outcome outcome =
        test::run({SQLITE_SAMPLE}, test::read_file(NSGX_SOURCE "/samples/sqlite/example.sql"));
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(outcome.output, "compilers|2|95000.0\nkernels|3|90000.0\n");
}

TEST(SqliteSample, SortsMuchAndHasMathsAndAClock) {
    const test::Outcome outcome = test::run({SQLITE_SAMPLE}, R"(
        CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
            SELECT i, hex(randomblob(40)) AS text FROM n;
        CREATE INDEX by_text ON t(text);
        SELECT count(DISTINCT text), sum(i), sqrt(16), NULL, 'a;
b' FROM t;
        SELECT date('now') > '2020', datetime(0, 'unixepoch', 'localtime'))");
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(outcome.output, "100000|5000050000|4.0||a;\nb\n1|1970-01-01 00:00:00\n");
}

TEST(SqliteSample, ReportsErrorsAndGoesOn) {
    const test::Outcome outcome =
        test::run({SQLITE_SAMPLE}, "SELECT 1;\n\nSELECT * FROM absent;\nATTACH 'file' AS f;\nSELECT 2;\n");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.output, "1\n2\n");
    EXPECT_EQ(outcome.errors, "sqlite: near line 3: no such table: absent\n"
                              "sqlite: near line 4: unable to open database: file\n");
}

#endif

} // namespace
