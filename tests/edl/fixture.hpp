#pragma once

#include "sides.h"
#include "support/enclave.hpp"

#include <gtest/gtest.h>

/// Gives each test a fresh enclave, as `enclave_id`.
class EdlEnclave : public testing::Test {
protected:
    void SetUp() override { enclave_id = enclave_; }

    /// How many ECALLs have got past their bridge.
    static int ecalls_served() {
        int count = -1;
        EXPECT_EQ(calls_served(enclave_id, &count), SGX_SUCCESS);
        return count;
    }

private:
    test::Enclave enclave_{NSGX_ENCLAVE_EDL_ENCLAVE};
};
