// The services that only Intel can give: each is refused, with a reason, under each name it has had.
#include "legacy_u.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sgx_uae_service.h>

#include <algorithm>
#include <functional>

namespace {

/// `request` must fail, explain itself in one line, and keep quiet the second time.
void expect_refusal(const std::string &name, const char *reason,
                    const std::function<sgx_status_t()> &request) {
    testing::internal::CaptureStderr();
    EXPECT_EQ(request(), SGX_ERROR_SERVICE_UNAVAILABLE) << name;
    EXPECT_EQ(request(), SGX_ERROR_SERVICE_UNAVAILABLE) << name;
    std::string said = testing::internal::GetCapturedStderr();
    EXPECT_EQ(std::count(said.begin(), said.end(), '\n'), 1) << said;
    EXPECT_NE(said.find(name + ": "), std::string::npos) << said;
    EXPECT_NE(said.find(reason), std::string::npos) << said;
}

#define EXPECT_REFUSAL(reason, function, ...)                                                                \
    expect_refusal(#function, reason, [&] { return function(__VA_ARGS__); })

TEST(IntelServices, EpidIsRefused) {
    uint32_t number = 77;
    sgx_target_info_t target;
    sgx_epid_group_id_t group;
    sgx_report_t report{};
    sgx_spid_t provider{};
    alignas(sgx_quote_t) uint8_t quote[2048];
    sgx_platform_info_t platform{};
    sgx_update_info_bit_t updates;
    EXPECT_REFUSAL("ECDSA", sgx_init_quote, &target, &group);
    EXPECT_REFUSAL("ECDSA", sgx_calc_quote_size, nullptr, 0, &number);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    EXPECT_REFUSAL("ECDSA", sgx_get_quote_size, nullptr, &number);
#pragma GCC diagnostic pop
    EXPECT_REFUSAL("ECDSA", sgx_get_quote, &report, SGX_LINKABLE_SIGNATURE, &provider, nullptr, nullptr, 0,
                   nullptr, reinterpret_cast<sgx_quote_t *>(quote), sizeof quote);
    EXPECT_REFUSAL("ECDSA", sgx_report_attestation_status, &platform, 0, &updates);
    EXPECT_REFUSAL("ECDSA", sgx_check_update_status, &platform, &updates, 0, &number);
    EXPECT_EQ(number, 77U);
}

TEST(IntelServices, TheGroupNumberThatPrecedesAnyExchangeIsTheDefault) {
    uint32_t group = 77;
    EXPECT_EQ(sgx_get_extended_epid_group_id(&group), SGX_SUCCESS);
    EXPECT_EQ(group, 0U);
    EXPECT_EQ(sgx_get_extended_epid_group_id(nullptr), SGX_ERROR_INVALID_PARAMETER);
}

TEST(IntelServices, LaunchControlIsRefused) {
    uint32_t size;
    uint8_t list[16] = {};
    EXPECT_REFUSAL("any signer", sgx_get_whitelist_size, &size);
    EXPECT_REFUSAL("any signer", sgx_get_whitelist, list, sizeof list);
    EXPECT_REFUSAL("any signer", sgx_register_wl_cert_chain, list, sizeof list);
}

TEST(IntelServices, TimeAndCountersAreAbsent) {
    sgx_ps_cap_t services = {~0U, ~0U};
    ASSERT_EQ(sgx_get_ps_cap(&services), SGX_SUCCESS);
    EXPECT_FALSE(SGX_IS_TRUSTED_TIME_AVAILABLE(services));
    EXPECT_FALSE(SGX_IS_MONOTONIC_COUNTER_AVAILABLE(services));
    EXPECT_EQ(sgx_get_ps_cap(nullptr), SGX_ERROR_INVALID_PARAMETER);

    sgx_enclave_id_t enclave;
    ASSERT_EQ(sgx_create_enclave(NSGX_ENCLAVE_LEGACY_ENCLAVE, 1, nullptr, nullptr, &enclave, nullptr),
              SGX_SUCCESS);
    sgx_status_t statuses[14];
    testing::internal::CaptureStderr();
    EXPECT_EQ(ask_for_platform_services(enclave, statuses), SGX_SUCCESS);
    sgx_destroy_enclave(enclave);
    std::string said = testing::internal::GetCapturedStderr();
    EXPECT_LT(said.find("management engine"), said.find("create_session_ocall"))
        << "the enclave speaks first";
    for (size_t i = 0; i < std::size(statuses); i++) {
        bool needs_session = i >= 1 && i < 10;
        EXPECT_EQ(statuses[i], needs_session ? SGX_ERROR_AE_SESSION_INVALID : SGX_ERROR_SERVICE_UNAVAILABLE)
            << i;
    }
}

TEST(IntelServices, LoadUnderEachOfIntelsNames) {
    const struct {
        std::string library, soname;
        const char *function;
    } libraries[] = {
        {"libsgx_epid", "libsgx_epid.so.1", "sgx_get_quote"},
        {"libsgx_launch", "libsgx_launch.so.1", "get_launch_token"},
        {"libsgx_platform", "libsgx_platform.so.1", "sgx_get_ps_cap"},
        {"libsgx_uae_service", "libsgx_uae_service.so", "sgx_get_supported_att_key_ids"},
    };
    for (const auto &[library, soname, function] : libraries) {
        for (const std::string &file : {library + ".so", library + "_sim.so", soname}) {
            void *handle = dlopen((NSGX_SDK "/lib64/" + file).c_str(), RTLD_NOW);
            ASSERT_NE(handle, nullptr) << dlerror();
            EXPECT_NE(dlsym(handle, function), nullptr) << file;
            EXPECT_EQ(dlopen(soname.c_str(), RTLD_NOW | RTLD_NOLOAD), handle) << file;
        }
    }
}

} // namespace
