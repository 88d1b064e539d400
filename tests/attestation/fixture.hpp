#pragma once

#include "prover_u.h"
#include "server.hpp"

#include <gtest/gtest.h>
#include <nsgx_quote.h>
#include <nsgx_verify.h>
#include <sgx_dcap_ql_wrapper.h>
#include <sgx_urts.h>

#include <cstdlib>
#include <thread>

namespace nsgx::testing {

using Bytes = std::vector<uint8_t>;

constexpr const char *verify_program = NSGX_SDK "/bin/nsgx-verify";
constexpr const char *aesm_program = NSGX_SDK "/bin/nsgx-aesm";
constexpr const char *test_policy = NSGX_SOURCE "/tests/attestation/policy.json";

template <typename T>
std::string raw(const T &value) {
    return {reinterpret_cast<const char *>(&value), sizeof value};
}

inline std::string hex(const sgx_measurement_t &measurement) {
    std::string text;
    for (const uint8_t byte : measurement.m)
        text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return text;
}

/// A release enclave, under a root key and settings that the test may change.
class Attesting : public ::testing::Test {
protected:
    void SetUp() override {
        setenv("NSGX_STATE_DIR", (scratch / "state").c_str(), 1);
        setenv("NSGX_ROOT", "simulated", 1);
        setenv("NSGX_MODE", "isolated", 1);
        setenv("NSGX_VERIFY_POLICY", test_policy, 1);
        load(NSGX_ENCLAVE_ATTESTING, 0);
    }

    void TearDown() override { sgx_destroy_enclave(enclave); }

    void load(const char *file, int debug) {
        if (enclave != 0)
            sgx_destroy_enclave(enclave);
        ASSERT_EQ(sgx_create_enclave(file, debug, nullptr, nullptr, &enclave, nullptr), SGX_SUCCESS);
    }

    sgx_report_t report_for(const sgx_target_info_t &target) const {
        const sgx_report_data_t data{{0xDA}};
        sgx_report_t made{};
        sgx_status_t status = SGX_ERROR_UNEXPECTED;
        EXPECT_EQ(make_report(enclave, &status, &target, &data, &made), SGX_SUCCESS);
        EXPECT_EQ(status, SGX_SUCCESS);
        return made;
    }

    sgx_report_t report() const {
        sgx_target_info_t monitor{};
        EXPECT_EQ(sgx_qe_get_target_info(&monitor), SGX_QL_SUCCESS);
        return report_for(monitor);
    }

    Bytes quote() const {
        const sgx_report_t made = report();
        Bytes bytes(NSGX_QUOTE_SIZE);
        EXPECT_EQ(sgx_qe_get_quote(&made, bytes.size(), bytes.data()), SGX_QL_SUCCESS);
        return bytes;
    }

    sgx_status_t enclave_checks(const sgx_report_t &receipt) const {
        sgx_status_t status = SGX_ERROR_UNEXPECTED;
        EXPECT_EQ(check_report(enclave, &status, &receipt), SGX_SUCCESS);
        return status;
    }

    /// Under a policy that accepts any simulated quote that holds together.
    template <typename Content>
    static nsgx_result_t judge(const Content &bytes) {
        nsgx_policy_t policy{};
        policy.allow_simulated = policy.allow_debug = policy.any_enclave = 1;
        nsgx_result_t result;
        nsgx_verify_quote(&policy, nullptr, reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size(), 0,
                          &result);
        return result;
    }

    Scratch scratch;
    sgx_enclave_id_t enclave = 0;
};

} // namespace nsgx::testing
