// Exceptions, crashes and dynamic memory, under our own trusted runtime.
#include "fixture.hpp"

using test::Enclave;

namespace {

struct Runtime : Probe, testing::WithParamInterface<const char *> {
    const test::Variable mode{"NSGX_MODE", GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Mode, Runtime, testing::ValuesIn(test::modes()),
                         [](auto mode) { return mode.param; });

TEST_P(Runtime, HandlersRunInOrderNestAndNeedNotReturn) {
    EXPECT_EQ(value_of(check_handlers, Enclave(NSGX_ENCLAVE_PROBE)), 0);
}

TEST_P(Runtime, VectorStateSurvivesAHandler) {
    if (!__builtin_cpu_supports("avx"))
        GTEST_SKIP() << "this processor has no AVX";
    EXPECT_EQ(value_of(check_vector_state, Enclave(NSGX_ENCLAVE_PROBE)), 0);
}

TEST_P(Runtime, PageFaultsReachHandlersOnlyWithExinfo) {
    EXPECT_EQ(value_of(check_page_faults, Enclave(NSGX_ENCLAVE_PROBE_DYNAMIC)), 0);
    int line = 0;
    EXPECT_EQ(check_page_faults(Enclave(NSGX_ENCLAVE_PROBE, test::release), &line),
              SGX_ERROR_ENCLAVE_CRASHED);
}

TEST_P(Runtime, UserRegionIsManagedBySgxMm) {
    EXPECT_EQ(value_of(check_user_region, Enclave(NSGX_ENCLAVE_PROBE_DYNAMIC)), 0);
}

TEST_P(Runtime, ReservedMemoryExecutesOnlyWhereConfigured) {
    EXPECT_EQ(value_of(check_reserved_memory, Enclave(NSGX_ENCLAVE_PROBE_DYNAMIC), true), 0);
    EXPECT_EQ(value_of(check_reserved_memory, Enclave(NSGX_ENCLAVE_PROBE), false), 0);
}

TEST_P(Runtime, ACrashEndsEveryCallAndOnlyThatEnclave) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE, test::release), other(NSGX_ENCLAVE_PROBE);
    auto running = start_endless(spin, enclave), sleeping = start_endless(sleep_forever, enclave);
    const test::Variable log("NSGX_LOG", nullptr);
    EXPECT_EQ(errors_of([&] { EXPECT_EQ(misbehave(enclave, FAILED_ASSERT), SGX_ERROR_ENCLAVE_CRASHED); }),
              "");
    EXPECT_EQ(running.get(), SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT_EQ(sleeping.get(), SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT_EQ(try_call(enclave), SGX_ERROR_ENCLAVE_CRASHED);
    EXPECT_EQ(try_call(other), SGX_SUCCESS);
    EXPECT_EQ(sgx_destroy_enclave(enclave), SGX_SUCCESS);
}

TEST(AexNotify, ReportsFaultsAndLoans) {
    static const int app_memory = 1234;
    EXPECT_EQ(value_of(check_aex_notify, Enclave(NSGX_ENCLAVE_PROBE_DYNAMIC), &app_memory), 0);
}

TEST(Crash, OfADebugEnclavePrintsCauseAndStack) {
    const std::pair<misdeed, std::vector<const char *>> reports[] = {
        {NULL_READ, {"null pointer: read of 0x0", "#0 read_through at ", "#1 misbehave"}},
        {ABORT, {"abort() was called"}},
        {FAILED_ASSERT, {"zero == 42"}},
        {STACK_OVERFLOW, {"stack overflow; raise <StackMaxSize>", "#5 recurse"}},
        {DIVIDE_BY_ZERO, {"division by zero", "#0 misbehave"}},
        {WRITE_TO_CODE, {"write to enclave memory"}},
        {WRITE_TO_RELRO, {"write to enclave memory"}},
        {EXHAUST_HEAP, {"null pointer", "no room for 1073741824 bytes; raise <HeapMaxSize>"}},
        {SMASH_STACK, {"stack smashing", "overrun"}},
        {NULL_CALL, {"null pointer: jump to 0x0", "#0 misbehave"}},
        {RAW_EXIT, {"system call 231", "misbehave"}},
        {BREAKPOINT, {"int3", "misbehave"}},
    };
    for (const char *path : {NSGX_ENCLAVE_PROBE, NSGX_ENCLAVE_PROBE_DYNAMIC}) {
        for (const auto &report : reports) {
            const Enclave enclave(path);
            const std::string errors =
                errors_of([&] { EXPECT_EQ(misbehave(enclave, report.first), SGX_ERROR_ENCLAVE_CRASHED); });
            EXPECT_TRUE(contains(errors, "probe_faults.c:"));
            for (const char *part : report.second)
                EXPECT_TRUE(contains(errors, part));
        }
    }
}

} // namespace
