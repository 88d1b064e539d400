// The app's side of enclave/cases.edl. One source file of each test program includes this.
#pragma once

#include "cases_u.h"
#include "support/enclave.hpp"
#include "support/process.hpp"

#include <gtest/gtest.h>

#include <ctime>

int64_t ocall_nanoseconds(int clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

namespace test {

inline void expect_case_holds(sgx_enclave_id_t enclave, const char *name) {
    char failure[256] = "";
    EXPECT_EQ(ecall_run_case(enclave, name, failure), SGX_SUCCESS) << name;
    EXPECT_STREQ(failure, "") << name;
}

/// The case must end the enclave, and the report must name the cause.
inline void expect_case_crashes(const char *path, const char *name, const std::string &cause) {
    const Outcome outcome = run_forked([&] {
        char failure[256];
        return ecall_run_case(Enclave(path), name, failure) == SGX_ERROR_ENCLAVE_CRASHED ? 0 : 1;
    });
    EXPECT_EQ(outcome.status, 0) << name;
    EXPECT_NE(outcome.errors.find(cause), std::string::npos) << name << ": " << outcome.errors;
}

/// Registers SUITE.NAME for each name.
inline bool add_cases(const char *suite, const char *path, std::initializer_list<const char *> names) {
    struct Case : testing::Test {
        Case(const char *enclave_path, const char *case_name) : path(enclave_path), name(case_name) {}
        void TestBody() override { expect_case_holds(Enclave(path), name); }
        const char *path;
        const char *name;
    };
    for (const char *name : names)
        testing::RegisterTest(suite, name, nullptr, nullptr, __FILE__, __LINE__,
                              [=]() -> testing::Test * { return new Case(path, name); });
    return true;
}

} // namespace test
