// The sealed blob, who can open it, and what a debug enclave says when it cannot. CMakeLists.txt says how the
// enclaves differ.
#include "host_openssl.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

#include <gtest/gtest.h>
#include <sgx_tseal.h>

#include <filesystem>

namespace {

const Bytes secret{'s', 'e', 'c', 'r', 'e', 't'};
const Bytes label{'l', 'a', 'b', 'e', 'l'};
constexpr sgx_attributes_t default_mask{0xFF0000000000000B, 0};

sgx_sealed_data_t &header(Bytes &blob) {
    return *reinterpret_cast<sgx_sealed_data_t *>(blob.data());
}

Bytes empty_blob() {
    return Bytes(sizeof(sgx_sealed_data_t) + secret.size() + label.size());
}

/// An attributes structure travels in two registers.
sgx_status_t try_seal(const Relay &enclave, uint16_t policy, sgx_attributes_t mask, Bytes &blob) {
    return enclave("sgx_seal_data_ex", policy, mask.flags, mask.xfrm, 0xF0000000, label.size(), label,
                   secret.size(), secret, blob.size(), blob);
}

/// Policy 0 leaves the choice to sgx_seal_data.
Bytes seal(const Relay &enclave, uint16_t policy = 0) {
    Bytes blob = empty_blob();
    EXPECT_OK(policy != 0
                  ? try_seal(enclave, policy, default_mask, blob)
                  : enclave("sgx_seal_data", label.size(), label, secret.size(), secret, blob.size(), blob));
    return blob;
}

/// Also checks that success gives the secret and label back, and that failure gives nothing.
sgx_status_t unseal(const Relay &enclave, const Bytes &blob) {
    Bytes secret_out(64), label_out(64);
    uint32_t secret_size = 64, label_size = 64;
    const sgx_status_t status =
        enclave("sgx_unseal_data", blob, label_out, std::ref(label_size), secret_out, std::ref(secret_size));
    secret_out.resize(secret_size);
    label_out.resize(label_size);
    EXPECT_EQ(secret_out, status == SGX_SUCCESS ? secret : Bytes(64));
    EXPECT_EQ(label_out, status == SGX_SUCCESS ? label : Bytes(64));
    return status;
}

constexpr sgx_status_t invalid = SGX_ERROR_INVALID_PARAMETER;

TEST(Blob, HasIntelsLayoutAndDefaults) {
    const Relay enclave;
    Bytes blob = seal(enclave);
    const sgx_sealed_data_t &sealed = header(blob);
    EXPECT_EQ(sealed.key_request.key_name, SGX_KEYSELECT_SEAL);
    EXPECT_EQ(sealed.key_request.key_policy, SGX_KEYPOLICY_MRSIGNER);
    EXPECT_EQ(sealed.key_request.isv_svn, 2);
    EXPECT_EQ(bytes_of(sealed.key_request.attribute_mask), bytes_of(default_mask));
    EXPECT_EQ(sealed.key_request.misc_mask, 0xF0000000);
    EXPECT_EQ(bytes_of(sealed.reserved), Bytes(12));
    EXPECT_EQ(enclave.call<uint32_t>("sgx_get_encrypt_txt_len", blob), secret.size());
    EXPECT_EQ(enclave.call<uint32_t>("sgx_get_add_mac_txt_len", blob), label.size());

    Bytes key(16);
    ASSERT_OK(enclave("sgx_get_key", sealed.key_request, key));
    auto [payload, tag] = host::gcm(key, Bytes(12), label, secret);
    payload.insert(payload.end(), label.begin(), label.end());
    EXPECT_EQ(Bytes(blob.begin() + sizeof sealed, blob.end()), payload);
    EXPECT_EQ(bytes_of(sealed.aes_data.payload_tag), tag);

    Bytes again = seal(enclave);
    EXPECT_NE(bytes_of(header(again).key_request.key_id), bytes_of(sealed.key_request.key_id));

    enclave("watch_for", key);
    EXPECT_OK(unseal(enclave, blob));
    EXPECT_EQ(enclave.call<uint32_t>("sightings"), 0U) << "the sealing key was left in memory";
}

TEST(Blob, AnyChangeToAByteThatMeansSomethingIsRefused) {
    const Relay enclave("relay", {.debug = false});
    Bytes blob = seal(enclave);
    blob.resize(blob.size() + 64); // for sizes that grow
    const auto is_unused = [](size_t i) { return (i >= 516 && i < 528) || (i >= 532 && i < 544); };
    for (size_t i = 0; i < empty_blob().size(); i++) {
        blob[i] ^= 1;
        EXPECT_EQ(unseal(enclave, blob) == SGX_SUCCESS, is_unused(i)) << "byte " << i;
        blob[i] ^= 1;
    }
    header(blob).plain_text_offset = header(blob).aes_data.payload_size + 1;
    EXPECT_EQ(enclave.call<uint32_t>("sgx_get_add_mac_txt_len", blob), UINT32_MAX);
    EXPECT_EQ(unseal(enclave, blob), SGX_ERROR_MAC_MISMATCH);
}

// Any enclave of the product can derive a key that names no identity, and so could forge such a blob.
TEST(Blob, OneThatNamesNoIdentityIsRefused) {
    const Relay enclave;
    Bytes blob = seal(enclave);
    header(blob).key_request.key_policy = 0;
    Bytes key(16);
    ASSERT_OK(Relay("other_signer")("sgx_get_key", header(blob).key_request, key));
    const auto [encrypted, tag] = host::gcm(key, Bytes(12), label, secret);
    std::copy(encrypted.begin(), encrypted.end(), blob.begin() + sizeof(sgx_sealed_data_t));
    std::copy(tag.begin(), tag.end(), header(blob).aes_data.payload_tag);
    EXPECT_EQ(unseal(enclave, blob), SGX_ERROR_MAC_MISMATCH);
}

TEST(Blob, BadArgumentsAreRefused) {
    const Relay enclave;
    Bytes blob = empty_blob();
    EXPECT_EQ(enclave.call<uint32_t>("sgx_calc_sealed_data_size", 5, 6), blob.size());
    EXPECT_EQ(enclave.call<uint32_t>("sgx_calc_sealed_data_size", UINT32_MAX - 100, 0), UINT32_MAX);
    EXPECT_EQ(enclave("sgx_seal_data", 5, label, 6, secret, blob.size() + 1, blob), invalid);
    EXPECT_EQ(enclave("sgx_seal_data", 11, blob, 0, secret, blob.size(), blob), invalid);
    EXPECT_EQ(enclave("sgx_seal_data", 5, nullptr, 6, secret, blob.size(), blob), invalid);
    EXPECT_EQ(enclave("sgx_seal_data", 5, label, 6, secret.data(), blob.size(), blob), invalid);
    EXPECT_EQ(enclave("sgx_seal_data", 5, label, 6, secret, blob.size(), blob.data()), invalid);
    EXPECT_EQ(try_seal(enclave, 0, default_mask, blob), invalid);
    EXPECT_EQ(try_seal(enclave, 0x42, default_mask, blob), invalid);
    EXPECT_EQ(try_seal(enclave, SGX_KEYPOLICY_MRSIGNER, {SGX_FLAGS_INITTED, 0}, blob), invalid);

    ASSERT_OK(enclave("sgx_seal_data", 5, label.data(), 6, secret, blob.size(), blob))
        << "a label may be the app's";
    Bytes out(6);
    uint32_t five = 5, six = 6;
    EXPECT_EQ(enclave("sgx_unseal_data", blob.data(), out, std::ref(five), Bytes(6), std::ref(six)), invalid);
    EXPECT_EQ(enclave("sgx_unseal_data", blob, Bytes(5), std::ref(five), out.data(), std::ref(six)), invalid);
    EXPECT_EQ(enclave("sgx_unseal_data", blob, Bytes(6), std::ref(six), out, std::ref(five)), invalid);
    EXPECT_EQ(enclave("sgx_unseal_data", blob, nullptr, nullptr, out, std::ref(six)), invalid);
    EXPECT_OK(unseal(enclave, blob));
}

TEST(Blob, WithAssociatedDataOnly) {
    const Relay enclave;
    Bytes blob(sizeof(sgx_sealed_data_t) + label.size()), out(9);
    uint32_t size = 9;
    ASSERT_OK(enclave("sgx_mac_aadata", label.size(), label, blob.size(), blob));
    EXPECT_OK(enclave("sgx_unmac_aadata", blob, out, std::ref(size)));
    EXPECT_EQ(Bytes(out.begin(), out.begin() + size), label);
    EXPECT_EQ(unseal(enclave, blob), invalid);
    EXPECT_EQ(enclave("sgx_unmac_aadata", seal(enclave), out, std::ref(size)), SGX_ERROR_MAC_MISMATCH);
    blob.back() ^= 1;
    EXPECT_EQ(enclave("sgx_unmac_aadata", blob, out, std::ref(size)), SGX_ERROR_MAC_MISMATCH);
}

TEST(Key, ARefusalLeavesRandomBytes) {
    const Relay enclave;
    const auto refusal = [&](const std::function<void(sgx_key_request_t &)> &change) {
        sgx_key_request_t request{};
        request.key_name = SGX_KEYSELECT_SEAL;
        change(request);
        Bytes key(16), again(16);
        const sgx_status_t status = enclave("sgx_get_key", request, key);
        enclave("sgx_get_key", request, again);
        EXPECT_NE(key, again);
        return status;
    };
    EXPECT_EQ(refusal([](auto &request) { request.reserved2[400] = 1; }), invalid);
    EXPECT_EQ(refusal([](auto &request) { request.key_policy = SGX_KEYPOLICY_CONFIGID; }), invalid);
    EXPECT_EQ(refusal([](auto &request) { request.key_name = 9; }), SGX_ERROR_INVALID_KEYNAME);
    EXPECT_EQ(refusal([](auto &request) { request.key_name = SGX_KEYSELECT_PROVISION; }),
              SGX_ERROR_INVALID_ATTRIBUTE);
    EXPECT_EQ(refusal([](auto &request) { request.isv_svn = 3; }), SGX_ERROR_INVALID_ISVSVN);
    EXPECT_EQ(refusal([](auto &request) { request.cpu_svn.svn[3] = 0xff; }), SGX_ERROR_INVALID_CPUSVN);
}

namespace fs = std::filesystem;

constexpr sgx_status_t mismatch = SGX_ERROR_MAC_MISMATCH;
constexpr Launch release{.debug = false};

/// Unsealing must fail with that status, and the log must name the cause.
void expect_refusal(const Relay &enclave, const Bytes &blob, const std::string &cause,
                    sgx_status_t status = mismatch) {
    testing::internal::CaptureStderr();
    const sgx_status_t actual = unseal(enclave, blob);
    const std::string log = testing::internal::GetCapturedStderr();
    EXPECT_EQ(actual, status) << cause;
    EXPECT_NE(log.find(cause), std::string::npos) << "expected '" << cause << "' in: " << log;
}

TEST(SealPolicy, SignerAdmitsOtherBuildsOfTheProduct) {
    const Bytes blob = seal(Relay());
    EXPECT_OK(unseal(Relay(), blob));
    EXPECT_OK(unseal(Relay("other_build"), blob));
    expect_refusal(Relay("other_signer"), blob, "MRSIGNER differs");
    expect_refusal(Relay("other_product"), blob, "ISVPRODID differs");
}

TEST(SealPolicy, EnclaveAdmitsOneBuildFromAnySigner) {
    const Bytes blob = seal(Relay(), SGX_KEYPOLICY_MRENCLAVE);
    EXPECT_OK(unseal(Relay("other_signer"), blob));
    expect_refusal(Relay("other_build"), blob, "MRENCLAVE differs");

    const Bytes to_both = seal(Relay(), SGX_KEYPOLICY_MRENCLAVE | SGX_KEYPOLICY_MRSIGNER);
    EXPECT_OK(unseal(Relay(), to_both));
    expect_refusal(Relay("other_signer"), to_both, "MRSIGNER differs");
}

TEST(SealPolicy, VersionsGoUpButNeverDown) {
    const Relay older, newer("later_version");
    EXPECT_OK(unseal(newer, seal(older)));
    Bytes blob = seal(newer);
    expect_refusal(older, blob, "ISVSVN", SGX_ERROR_INVALID_ISVSVN);
    header(blob).key_request.isv_svn = 2;
    expect_refusal(older, blob, "the blob was changed");
}

TEST(SealPolicy, KssAddsTheFamilyAndConfiguration) {
    const sgx_kss_config_t first{{1}, 5}, later{{1}, 6}, other{{2}, 5};
    const Relay enclave("kss", {.configuration = &first});
    const Bytes blob = seal(enclave);
    EXPECT_OK(unseal(Relay("kss", {.configuration = &later}), blob));
    expect_refusal(enclave, seal(Relay("kss", {.configuration = &later})), "CONFIGSVN",
                   SGX_ERROR_INVALID_ISVSVN);
    expect_refusal(Relay("kss", {.configuration = &other}), blob, "CONFIGID differs");
    expect_refusal(Relay("kss_other_family", {.configuration = &first}), blob, "ISVFAMILYID");
    expect_refusal(Relay(), blob, "needs KSS");

    const Relay other_product("kss_other_product", {.configuration = &first});
    expect_refusal(other_product, blob, "ISVPRODID differs");
    EXPECT_OK(unseal(other_product, seal(enclave, SGX_KEYPOLICY_MRSIGNER | SGX_KEYPOLICY_NOISVPRODID)));

    Bytes refused = empty_blob();
    EXPECT_EQ(try_seal(Relay(), SGX_KEYPOLICY_MRSIGNER | SGX_KEYPOLICY_CONFIGID, default_mask, refused),
              SGX_ERROR_UNEXPECTED);
}

TEST(SealPolicy, NothingOpensAtAnotherLevelOrDebugSetting) {
    const Relay debug, isolated("relay", release);
    const test::Variable mode("NSGX_MODE", "shared");
    const Relay shared("relay", release);
    for (const Relay *sealer : {&debug, &isolated, &shared}) {
        const Bytes blob = seal(*sealer);
        for (const Relay *opener : {&debug, &isolated, &shared})
            EXPECT_EQ(unseal(*opener, blob), sealer == opener ? SGX_SUCCESS : mismatch);
    }
    expect_refusal(debug, seal(isolated), "sealed by a release enclave");

    sgx_target_info_t target{};
    sgx_report_t report{};
    ASSERT_OK(isolated("sgx_self_target", target));
    ASSERT_OK(shared("sgx_create_report", target, nullptr, report));
    EXPECT_EQ(isolated("sgx_verify_report", report), mismatch) << "a weaker level's report was believed";
}

TEST(SealPolicy, AReleaseEnclaveSaysNothing) {
    const Bytes blob = seal(Relay("other_signer", release));
    const Relay enclave("relay", release);
    testing::internal::CaptureStderr();
    EXPECT_EQ(unseal(enclave, blob), mismatch);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(SealPolicy, WithoutALastingRootKeyNothingIsSealedOrCalledDamaged) {
    const Bytes blob = seal(Relay());
    const test::Variable state("NSGX_STATE_DIR", "/dev/null/state");
    const Relay enclave;
    Bytes refused = empty_blob();
    EXPECT_EQ(try_seal(enclave, SGX_KEYPOLICY_MRSIGNER, default_mask, refused),
              SGX_ERROR_SERVICE_UNAVAILABLE);
    EXPECT_EQ(refused, empty_blob());
    EXPECT_EQ(unseal(enclave, blob), SGX_ERROR_SERVICE_UNAVAILABLE);
}

Bytes sample(const std::string &name) {
    const std::string content = test::read_file(NSGX_TEST_DATA "/sealing/" + name);
    return {content.begin(), content.end()};
}

// If this fails, users' sealed data would no longer open. Never make the samples again: add new ones.
TEST(SealFormat, BlobsOfVersion1StillOpen) {
    expect_refusal(Relay(), sample("debug-v1.blob"), "the root key differs");

    const test::Scratch folder;
    fs::copy_file(NSGX_TEST_DATA "/sealing/root-v1.key", folder / "root.key");
    fs::permissions(folder / "root.key", fs::perms::owner_read);
    const test::Variable state("NSGX_STATE_DIR", folder.path());
    EXPECT_OK(unseal(Relay(), sample("debug-v1.blob")));
    EXPECT_OK(unseal(Relay("relay", release), sample("release-v1.blob")));
    const sgx_kss_config_t configuration{{1}, 5};
    EXPECT_OK(unseal(Relay("kss", {.debug = false, .configuration = &configuration}), sample("kss-v1.blob")));
    expect_refusal(Relay("other_signer"), sample("debug-v1.blob"), "MRSIGNER differs");
}

TEST(SealingSample, CountsItsRunsAndNoticesAChange) {
    const test::Scratch folder;
    const auto run = [&] { return test::run({"env", "-C", folder.path(), SEALING_SAMPLE}); };
    EXPECT_TRUE(run().output.starts_with("This is run 1."));
    EXPECT_TRUE(run().output.starts_with("This is run 2."));
    std::string blob = test::read_file(folder / "counter.sealed");
    blob.back() ^= 1;
    test::write_file(folder / "counter.sealed", blob);
    const test::Outcome refused = run();
    EXPECT_EQ(refused.status, 1);
    EXPECT_NE(refused.errors.find("the blob was changed"), std::string::npos) << refused.errors;
    EXPECT_EQ(test::read_file(folder / "counter.sealed"), blob);
}

} // namespace
