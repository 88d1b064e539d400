#include "fixture.hpp"

#include <csignal>

namespace {

nsgx_peer_t exactly(sgx_enclave_id_t enclave) {
    return {NSGX_PEER_MRENCLAVE, identity_of(enclave).mr_enclave, 0, 0};
}

nsgx_peer_t signer_of(sgx_enclave_id_t enclave, sgx_prod_id_t product, sgx_isv_svn_t least_svn) {
    return {NSGX_PEER_MRSIGNER, identity_of(enclave).mr_signer, product, least_svn};
}

sgx_status_t open_for(sgx_enclave_id_t enclave, const nsgx_peer_t &peer, const char *name = "link",
                      size_t size = mebibyte) {
    return value_of(open_region, enclave, name, size, &peer);
}

/// The sheep is product 1 at SVN 3, and the goat product 2 at SVN 5.
struct Regions : testing::Test {
    void connect() const {
        ASSERT_EQ(open_for(sheep, exactly(goat)), SGX_SUCCESS);
        ASSERT_EQ(open_for(goat, signer_of(sheep, 1, 3)), SGX_SUCCESS);
    }

    const Enclave sheep{NSGX_ENCLAVE_SHEEP, test::release};
    const pid_t sheep_cell = test::descendants(getpid(), "nsgx-cell").at(0);
    const Enclave goat{NSGX_ENCLAVE_GOAT, test::release};
};

TEST_F(Regions, TwoEnclavesThatNameEachOtherShareMemory) {
    constexpr size_t last = mebibyte / 8 - 1;
    ASSERT_EQ(open_for(sheep, exactly(goat)), SGX_SUCCESS);
    EXPECT_EQ(value_of(region_state, sheep), NSGX_PEER_AWAITED);
    ASSERT_EQ(put_word(sheep, last, 7), SGX_SUCCESS);
    ASSERT_EQ(open_for(goat, signer_of(sheep, 1, 2)), SGX_SUCCESS);
    EXPECT_EQ(value_of(region_state, sheep), NSGX_PEER_PRESENT);
    EXPECT_EQ(value_of(region_state, goat), NSGX_PEER_PRESENT);

    EXPECT_EQ(value_of(await_notice, goat, 0), SGX_SUCCESS);
    EXPECT_EQ(value_of(await_notice, goat, 1000000), SGX_ERROR_SERVICE_TIMEOUT);
    EXPECT_EQ(value_of(get_word, goat, last), 7U);
    ASSERT_EQ(put_word(goat, 0, 8), SGX_SUCCESS);
    EXPECT_EQ(value_of(get_word, sheep, 0), 8U);
}

TEST_F(Regions, NobodyJoinsUnlessEveryTermHolds) {
    const Enclave debug_goat(NSGX_ENCLAVE_GOAT, test::debug);
    const nsgx_peer_t any_goat = signer_of(goat, 2, 0), the_sheep = exactly(sheep);
    nsgx_peer_t other_signer = any_goat;
    other_signer.measurement.m[31] ^= 1;
    struct Attempt {
        const char *fault;
        nsgx_peer_t sheep_names;
        sgx_enclave_id_t other;
        nsgx_peer_t other_names;
        const char *name = "link";
        size_t size = mebibyte;
    };
    for (const Attempt &attempt : {Attempt{"MRENCLAVE", the_sheep, goat, the_sheep},
                                   {"signer", other_signer, goat, the_sheep},
                                   {"product", signer_of(goat, 1, 0), goat, the_sheep},
                                   {"SVN", signer_of(goat, 2, 6), goat, the_sheep},
                                   {"level", any_goat, debug_goat, the_sheep},
                                   {"name", any_goat, goat, the_sheep, "links"},
                                   {"size", any_goat, goat, the_sheep, "link", 2 * mebibyte}}) {
        for (const bool sheep_is_first : {true, false}) {
            SCOPED_TRACE(attempt.fault);
            for (const bool is_sheep : {sheep_is_first, !sheep_is_first})
                ASSERT_EQ(is_sheep ? open_for(sheep, attempt.sheep_names)
                                   : open_for(attempt.other, attempt.other_names, attempt.name, attempt.size),
                          SGX_SUCCESS);
            ASSERT_EQ(put_word(sheep, 0, 7), SGX_SUCCESS);
            EXPECT_EQ(value_of(get_word, attempt.other, 0), 0U);
            for (const sgx_enclave_id_t enclave : {+sheep, attempt.other}) {
                EXPECT_EQ(value_of(region_state, enclave), NSGX_PEER_AWAITED);
                ASSERT_EQ(close_region(enclave), SGX_SUCCESS);
            }
        }
    }
    ASSERT_EQ(open_for(sheep, any_goat), SGX_SUCCESS);
    ASSERT_EQ(open_for(goat, the_sheep), SGX_SUCCESS);
    EXPECT_EQ(value_of(region_state, sheep), NSGX_PEER_PRESENT);
}

TEST_F(Regions, DebugEnclavesAreToldWhyTheyDidNotMeet) {
    const Enclave first(NSGX_ENCLAVE_GOAT), second(NSGX_ENCLAVE_GOAT);
    const test::Variable log("NSGX_LOG", "1");
    ASSERT_EQ(open_for(first, exactly(sheep)), SGX_SUCCESS);
    testing::internal::CaptureStderr();
    EXPECT_EQ(open_for(second, exactly(first)), SGX_SUCCESS);
    EXPECT_PRED_FORMAT2(IsSubstring, "names another peer", testing::internal::GetCapturedStderr());
}

TEST_F(Regions, AThirdEnclaveGetsNoPlaceAndAnotherAppNone) {
    const nsgx_peer_t the_sheep = exactly(sheep);
    ASSERT_EQ(open_for(sheep, exactly(goat)), SGX_SUCCESS);
    const auto stays_alone = [&] {
        const Enclave third(NSGX_ENCLAVE_GOAT, test::release);
        return open_for(third, the_sheep) == SGX_SUCCESS &&
               value_of(region_state, third) == NSGX_PEER_AWAITED;
    };
    EXPECT_EQ(test::run_forked([&] { return !stays_alone(); }).status, 0);
    ASSERT_EQ(open_for(goat, the_sheep), SGX_SUCCESS);
    EXPECT_TRUE(stays_alone());
    ASSERT_EQ(close_region(goat), SGX_SUCCESS);
    EXPECT_TRUE(stays_alone());
}

TEST_F(Regions, TheAppCanNeitherReadOneNorAimAPointerAtIt) {
    connect();
    auto *data = reinterpret_cast<sgx_report_body_t *>(value_of(region_address, sheep));
    EXPECT_EQ(identify(sheep, data), SGX_ERROR_INVALID_PARAMETER);
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    EXPECT_EQ(write(ends[1], data, 1), -1);
    EXPECT_EQ(errno, EFAULT);
    close(ends[0]);
    close(ends[1]);
    EXPECT_EQ(test::read_file("/proc/self/maps").find("nsgx-region"), std::string::npos);
}

TEST_F(Regions, NoNoticeIsLost) {
    connect();
    auto odd = std::async(std::launch::async, [&] { return value_of(count_in_turns, goat, 1, 1000); });
    EXPECT_EQ(value_of(count_in_turns, sheep, 0, 1000), SGX_SUCCESS);
    EXPECT_EQ(odd.get(), SGX_SUCCESS);
    EXPECT_EQ(value_of(get_word, sheep, 0), 1000U);
}

TEST_F(Regions, APeersDeathEndsAWaitAndLeavesItsData) {
    connect();
    ASSERT_EQ(put_word(sheep, 3, 7), SGX_SUCCESS);
    ASSERT_EQ(value_of(await_notice, goat, 0), SGX_SUCCESS);
    auto wait = std::async(std::launch::async, [&] { return value_of(await_notice, goat, 0); });
    EXPECT_EQ(wait.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    ASSERT_EQ(kill(sheep_cell, SIGKILL), 0);
    EXPECT_EQ(wait.get(), SGX_ERROR_ENCLAVE_LOST);
    EXPECT_EQ(value_of(region_state, goat), NSGX_PEER_GONE);
    EXPECT_EQ(value_of(get_word, goat, 3), 7U);
}

TEST_F(Regions, AClosedOneIsOrdinaryHeapAgain) {
    connect();
    ASSERT_EQ(close_region(sheep), SGX_SUCCESS);
    EXPECT_EQ(value_of(region_state, goat), NSGX_PEER_GONE);
    ASSERT_EQ(make_table(sheep, mebibyte, 1), SGX_SUCCESS);
    EXPECT_EQ(value_of(get_word, goat, 1000), 0U);
    ASSERT_EQ(put_word(goat, 1000, 0), SGX_SUCCESS);
    EXPECT_EQ(value_of(sum_table, sheep), mebibyte);
}

TEST_F(Regions, AnOpenOneForbidsCloningButCopiesCanOpenTheirOwn) {
    connect();
    expect_no_copy(sheep, SGX_ERROR_INVALID_STATE, "a peer region open");
    ASSERT_EQ(close_region(sheep), SGX_SUCCESS);
    const Copy first(sheep), second(sheep);
    ASSERT_EQ(open_for(first, exactly(sheep)), SGX_SUCCESS);
    ASSERT_EQ(open_for(second, exactly(sheep)), SGX_SUCCESS);
    ASSERT_EQ(put_word(first, 1, 7), SGX_SUCCESS);
    EXPECT_EQ(value_of(get_word, second, 1), 7U);
}

TEST_F(Regions, BadTermsAreRefused) {
    const nsgx_peer_t peer = exactly(sheep);
    EXPECT_EQ(open_for(goat, {}), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(open_for(goat, peer, ""), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(open_for(goat, peer, std::string(64, 'x').c_str()), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(open_for(goat, peer, "link", 0), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(open_for(goat, peer, "link", SIZE_MAX), SGX_ERROR_OUT_OF_MEMORY);
    EXPECT_EQ(open_for(goat, peer, std::string(63, 'x').c_str(), 1), SGX_SUCCESS);
}

TEST(WithoutAProcess, ARegionIsRefused) {
    const test::Variable mode("NSGX_MODE", test::modes().back());
    const nsgx_peer_t peer{NSGX_PEER_MRENCLAVE, {}, 0, 0};
    testing::internal::CaptureStderr();
    EXPECT_EQ(open_for(Enclave(NSGX_ENCLAVE_GOAT), peer), SGX_ERROR_FEATURE_NOT_SUPPORTED);
    EXPECT_PRED_FORMAT2(IsSubstring, "NSGX_MODE=isolated", testing::internal::GetCapturedStderr());
}

} // namespace
