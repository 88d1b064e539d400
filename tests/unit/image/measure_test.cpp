// Measurement, and what EINIT accepts.
#include "image/measure.hpp"
#include "image/sigstruct.hpp"
#include "support/text.hpp"
#include "tests/unit/image/samples.hpp"

namespace nsgx {
namespace {

constexpr uint64_t page = NSGX_PAGE_SIZE;
constexpr uint16_t measured = NSGX_PAGE_EADD | NSGX_PAGE_EEXTEND;
constexpr sgx_misc_attribute_t platform = {{UINT64_MAX, SGX_XFRM_LEGACY | SGX_XFRM_AVX}, NSGX_MISC_EXINFO};

/// Intel's signer gives the sample this one too.
constexpr const char *sample_mr_enclave = "7398905786afd2eb39a6f7adbcf1991abe874be36e4ba402711d7f445f9ee26b";

void launch(const Bytes &file, bool edmm = true) {
    const Image image = load_image(file, edmm);
    check_launch(image.metadata.sigstruct, measure(image), launch_attributes(image.metadata, true, platform));
}

std::string hash_of(const PageRun &run) {
    Measurement measurement(1, 16 * page);
    measurement.add(run);
    return to_hex(measurement.finish().m);
}

nsgx_metadata metadata_for(const std::string &settings) {
    const Bytes file = with_metadata(signed_sample(), settings);
    return load_image(file, true).metadata;
}

TEST(Measure, BothBlocksOfTheSampleLaunch) {
    const Bytes file = signed_sample();
    for (const bool edmm : {false, true}) {
        EXPECT_EQ(to_hex(measure(load_image(file, edmm)).m), sample_mr_enclave);
        EXPECT_NO_THROW(launch(file, edmm));
    }
}

TEST(Measure, PageByPageGivesTheSameValue) {
    const Bytes file = signed_sample();
    const Image image = load_image(file, true);
    Measurement measurement(image.metadata.ssa_frame_pages, image.range_size());
    Bytes content(page);
    for (const PageRun &run : image.runs)
        for (uint64_t position = 0; position < run.size; position += page) {
            read_content(run, position, content);
            measurement.add({.offset = run.offset + position,
                             .size = page,
                             .secinfo_flags = run.secinfo_flags,
                             .attributes = run.attributes,
                             .bytes = content});
        }
    EXPECT_EQ(to_hex(measurement.finish().m), sample_mr_enclave);
}

TEST(Measure, ClearsWhatEaddClearsInATcs) {
    nsgx_tcs tcs{};
    tcs.nssa = 2;
    PageRun run = {
        .size = page, .secinfo_flags = NSGX_SECINFO_TCS, .attributes = measured, .bytes = bytes_of(tcs)};
    const std::string clean = hash_of(run);
    run.secinfo_flags |= NSGX_SECINFO_R | NSGX_SECINFO_W;
    tcs.flags = NSGX_TCS_DBGOPTIN;
    tcs.state = tcs.cssa = tcs.aep = 1;
    EXPECT_EQ(hash_of(run), clean);
    tcs.flags = NSGX_TCS_AEXNOTIFY;
    EXPECT_NE(hash_of(run), clean);
}

TEST(Measure, FillsWithWholeWords) {
    PageRun run = {
        .size = 2 * page, .secinfo_flags = NSGX_SECINFO_REG, .attributes = measured, .fill = 0x64636261};
    const std::string filled = hash_of(run);
    std::string text;
    while (text.size() < run.size)
        text += "abcd";
    run.fill = 0;
    run.bytes = as_bytes(text);
    EXPECT_EQ(hash_of(run), filled);
}

TEST(Measure, RefusesPagesThatEaddRefuses) {
    for (const auto &[offset, flags] : {std::pair{page / 2, NSGX_SECINFO_REG},
                                        {16 * page, NSGX_SECINFO_REG},
                                        {-page, NSGX_SECINFO_REG},
                                        {0, NSGX_SECINFO_TRIM},
                                        {0, NSGX_SECINFO_REG | NSGX_SECINFO_PENDING}}) {
        const PageRun run = {.offset = offset, .size = page, .secinfo_flags = flags, .attributes = measured};
        EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_PARAMETER, "page", [&] { hash_of(run); }));
    }
}

TEST(Launch, RefusesOneChangedByteOfCodeOrData) {
    const Bytes good = signed_sample();
    const size_t code = ElfFile(good).header().e_entry;
    const size_t patched_data = block_offset(good) + sizeof(nsgx_metadata) + sizeof(nsgx_tcs);
    for (const size_t offset : {code, code + 5001, as_text(good).find("after the patch"), patched_data}) {
        Bytes file = good;
        file[offset] ^= 1;
        EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_SIGNATURE, "changed after signing", [&] { launch(file); }));
    }
}

TEST(Launch, RefusesEveryChangedByteOfSigstruct) {
    const Bytes file = signed_sample();
    const nsgx_sigstruct good = load_image(file, true).metadata.sigstruct;
    for (size_t offset = 0; offset < sizeof good; offset++) {
        nsgx_sigstruct sigstruct = good;
        reinterpret_cast<uint8_t *>(&sigstruct)[offset] ^= 1 << offset % 8;
        ASSERT_TRUE(fails_with(SGX_ERROR_INVALID_SIGNATURE, "", [&] { verify_signature(sigstruct); }))
            << offset;
    }
}

TEST(Launch, RefusesASigstructWithNoKey) {
    nsgx_sigstruct sigstruct = blank_sigstruct();
    sigstruct.exponent = NSGX_RSA_EXPONENT;
    EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_SIGNATURE, "3072-bit", [&] { verify_signature(sigstruct); }));
}

TEST(Launch, TakesWhatThePlatformOffersAndTheSignatureAllows) {
    const sgx_misc_attribute_t secs =
        launch_attributes(metadata_for("PKRU=2 MiscSelect=3 MiscMask=1"), true, platform);
    EXPECT_EQ(secs.secs_attr.flags, SGX_FLAGS_MODE64BIT | SGX_FLAGS_DEBUG);
    EXPECT_EQ(secs.secs_attr.xfrm, platform.secs_attr.xfrm);
    EXPECT_EQ(secs.misc_select, NSGX_MISC_EXINFO);
    EXPECT_EQ(launch_attributes(metadata_for("DisableDebug=1"), false, platform).secs_attr.flags,
              SGX_FLAGS_MODE64BIT);
}

TEST(Launch, RefusesAttributesThatTheSignatureForbids) {
    const auto refuses = [](const nsgx_metadata &metadata, sgx_status_t status, std::string_view words) {
        return fails_with(status, words, [&] { launch_attributes(metadata, true, platform); });
    };
    EXPECT_TRUE(refuses(metadata_for("DisableDebug=1"), SGX_ERROR_NDEBUG_ENCLAVE, "DisableDebug"));
    EXPECT_TRUE(refuses(metadata_for("AMX=1"), SGX_ERROR_INVALID_ATTRIBUTE, "XFRM"));
    EXPECT_TRUE(refuses(metadata_for("MiscSelect=2"), SGX_ERROR_INVALID_MISC, "MISCSELECT"));

    // The attributes in the metadata are not signed.
    nsgx_metadata metadata = metadata_for("");
    metadata.attributes.flags |= SGX_FLAGS_PROVISION_KEY;
    EXPECT_TRUE(refuses(metadata, SGX_ERROR_INVALID_ATTRIBUTE, "0x10"));

    metadata = metadata_for("");
    metadata.sigstruct.isv_family_id[15] = 1;
    EXPECT_TRUE(refuses(metadata, SGX_ERROR_FEATURE_NOT_SUPPORTED, "KSS"));
}

TEST(Launch, ChecksAttributesThatALoaderChose) {
    const Bytes file = signed_sample();
    const Image image = load_image(file, true);
    sgx_misc_attribute_t secs = launch_attributes(image.metadata, false, platform);
    secs.secs_attr.flags |= SGX_FLAGS_KSS;
    EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_ATTRIBUTE, "0x80",
                           [&] { check_launch(image.metadata.sigstruct, measure(image), secs); }));
}

} // namespace
} // namespace nsgx
