#pragma once

#include "sheep_u.h"
#include "support/enclave.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

#include <gtest/gtest.h>
#include <nsgx_urts.h>

#include <future>

using test::Enclave;
using testing::IsSubstring;

constexpr size_t mebibyte = 1 << 20;

/// The result of an ECALL that must succeed.
template <typename Result, typename... Parameters, typename... Arguments>
Result value_of(sgx_status_t (*ecall)(sgx_enclave_id_t, Result *, Parameters...), sgx_enclave_id_t enclave,
                Arguments... arguments) {
    Result result{};
    EXPECT_EQ(ecall(enclave, &result, arguments...), SGX_SUCCESS);
    return result;
}

/// A copy for a scope. It converts to its id.
class Copy {
public:
    explicit Copy(sgx_enclave_id_t original) { EXPECT_EQ(nsgx_clone_enclave(original, &id_), SGX_SUCCESS); }
    Copy(const Copy &) = delete;
    ~Copy() { sgx_destroy_enclave(id_); }

    operator sgx_enclave_id_t() const { return id_; }

private:
    sgx_enclave_id_t id_ = 0;
};

inline void expect_no_copy(sgx_enclave_id_t original, sgx_status_t status, const char *cause) {
    sgx_enclave_id_t copy = 0;
    testing::internal::CaptureStderr();
    const sgx_status_t result = nsgx_clone_enclave(original, &copy);
    EXPECT_PRED_FORMAT2(IsSubstring, cause, testing::internal::GetCapturedStderr());
    EXPECT_EQ(result, status);
}

inline sgx_report_body_t identity_of(sgx_enclave_id_t enclave) {
    sgx_report_body_t body{};
    EXPECT_EQ(identify(enclave, &body), SGX_SUCCESS);
    return body;
}
