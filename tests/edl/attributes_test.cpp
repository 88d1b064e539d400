// Every attribute of EDL, through a real enclave, in both directions.
#include "fixture.hpp"

#include <cerrno>

sgx_enclave_id_t enclave_id;

int set_errno(int value) {
    errno = value;
    return -value;
}

void set_errno_quietly(int value) {
    errno = value;
}

/// The private ECALL's result, or the status that refused it.
int allowing() {
    int result = 0;
    const sgx_status_t status = private_call(enclave_id, &result);
    return status == SGX_SUCCESS ? result : static_cast<int>(status);
}

int forbidding() {
    return allowing();
}

namespace {

TEST_F(EdlEnclave, AttributesHoldForEcalls) {
    for (size_t index = 0; index < scenario_count; ++index)
        EXPECT_EQ(scenarios[index].run(), 0) << "a line of scenarios.c, in " << scenarios[index].name;
}

TEST_F(EdlEnclave, AttributesHoldForOcalls) {
    for (size_t index = 0; index < scenario_count; ++index) {
        int line = -1;
        ASSERT_EQ(run_scenario(enclave_id, &line, scenarios[index].name), SGX_SUCCESS)
            << scenarios[index].name;
        EXPECT_EQ(line, 0) << "a line of scenarios.c, in " << scenarios[index].name;
    }
}

TEST_F(EdlEnclave, CallsWithoutArgumentsArrive) {
    ASSERT_EQ(enclave_nothing(enclave_id), SGX_SUCCESS);
    ASSERT_EQ(enclave_switchless_nothing(enclave_id), SGX_SUCCESS);
    EXPECT_EQ(ecalls_served(), 2);

    int line = -1;
    served = 0;
    ASSERT_EQ(run_scenario(enclave_id, &line, "bare_and_switchless"), SGX_SUCCESS);
    EXPECT_EQ(served, 2);
}

TEST_F(EdlEnclave, ErrnoCrossesOnlyWhenAsked) {
    int seen = -1;
    ASSERT_EQ(errno_after(enclave_id, &seen, EPIPE, 1), SGX_SUCCESS);
    EXPECT_EQ(seen, EPIPE);
    ASSERT_EQ(errno_after(enclave_id, &seen, EPIPE, 0), SGX_SUCCESS);
    EXPECT_EQ(seen, 0);
}

TEST_F(EdlEnclave, APrivateEcallRunsOnlyWhereAllowed) {
    int result = 0;
    EXPECT_EQ(private_call(enclave_id, &result), SGX_ERROR_ECALL_NOT_ALLOWED);
    ASSERT_EQ(call_back(enclave_id, &result, 1), SGX_SUCCESS);
    EXPECT_EQ(result, 42);
    ASSERT_EQ(call_back(enclave_id, &result, 0), SGX_SUCCESS);
    EXPECT_EQ(result, SGX_ERROR_ECALL_NOT_ALLOWED);
}

TEST_F(EdlEnclave, AnEcallMayReorderDeepCopiedElements) {
    uint8_t high = 9;
    uint8_t low = 1;
    blob blobs[] = {{1, &high, 0, nullptr}, {1, &low, 0, nullptr}};
    ASSERT_EQ(sort_blobs(enclave_id, blobs), SGX_SUCCESS);
    EXPECT_EQ(blobs[0].bytes, &high);
    EXPECT_EQ(high, 1);
    EXPECT_EQ(low, 9);
}

TEST_F(EdlEnclave, ABufferLargerThanTheHeapIsAnError) {
    std::vector<uint8_t> bytes(size_t{8} << 20, 1);
    long sum = 0;
    EXPECT_EQ(enclave_bytes_out(enclave_id, &sum, bytes.data(), bytes.size()), SGX_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(bytes[0], 1);
    EXPECT_EQ(enclave_bytes_in(enclave_id, &sum, bytes.data(), 5), SGX_SUCCESS);
    EXPECT_EQ(sum, 5);
}

} // namespace
