// Whoever can open a TPM can extend its PCRs and have it quote anything, so neither names the monitor. The
// signing key does: the TPM derives it from a seed that only the monitor's user can read.
#include "monitor/quoting/tpm_root.hpp"

#include "abi/tpm.h"
#include "monitor/quoting/secret_file.hpp"
#include "monitor/quoting/tpm.hpp"
#include "support/certificates.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <thread>

namespace nsgx {
namespace {

constexpr sgx_status_t unavailable = SGX_ERROR_SERVICE_UNAVAILABLE;
constexpr SecretFile::Kind seed_file{"tpm.seed", "NSGX-TPMSEED", "TPM seed", 1};
constexpr int attempt_limit = 12;

Bytes load_seed(const std::string &folder) {
    const SecretFile file(folder, seed_file);
    Bytes seed(sizeof(RootSecret));
    if (!file.exists()) {
        fill_random(seed.data(), seed.size());
        file.create({seed_file.newest_version, seed});
    }
    seed = file.read().content;
    if (seed.size() != sizeof(RootSecret))
        file.fail_as_damaged();
    return seed;
}

struct SigningKey {
    TpmHandle handle;
    Bytes public_key;
};

// Pinned keys depend on every byte of this.
SigningKey derive_signing_key(const Tpm &tpm, const std::string &folder) {
    const std::string seed(as_text(load_seed(folder)));
    TPM2B_PUBLIC key_template = restricted_key_template(TPMA_OBJECT_SIGN_ENCRYPT);
    key_template.publicArea.unique.ecc.x =
        tpm_buffer<TPM2B_ECC_PARAMETER>(sha256(as_bytes("NestedSGX-tpm-key-1" + seed)));
    // Without a resource manager, others could use the key while it is loaded.
    const auto password = tpm_buffer<TPM2B_AUTH>(sha256(as_bytes("NestedSGX-tpm-password-1" + seed)));

    TpmAnswer<TPM2B_PUBLIC> made;
    SigningKey key{derive_primary_key(tpm, ESYS_TR_RH_ENDORSEMENT, key_template, password, made.place()),
                   {NSGX_P256_KEY_PREFIX, &NSGX_P256_KEY_PREFIX[NSGX_P256_KEY_PREFIX_SIZE]}};
    tpm.check(NSGX_TSS(Esys_TR_SetAuth)(tpm.context(), key.handle, &password), "take the key's password");
    for (const TPM2B_ECC_PARAMETER *number :
         {&made->publicArea.unique.ecc.x, &made->publicArea.unique.ecc.y}) {
        // A TPM may leave out leading zeros.
        key.public_key.resize(key.public_key.size() + 32);
        std::copy_backward(number->buffer, number->buffer + std::min<int>(number->size, 32),
                           key.public_key.end());
    }
    return key;
}

/// Follows issuers up from the key's own certificate. The verifier judges them; this only picks.
void add_certificates(const std::string &path, const Bytes &public_key, RootEvidence &evidence) {
    const std::vector<Bytes> offered = read_certificates(path);
    const uint8_t *der = public_key.data();
    const Owned<EVP_PKEY, EVP_PKEY_free> key(d2i_PUBKEY(nullptr, &der, long(public_key.size())));
    Certificate below;
    for (const nsgx_quote_tag tag : {NSGX_RECORD_LEAF, NSGX_RECORD_INTERMEDIATE, NSGX_RECORD_ROOT}) {
        const auto found = std::ranges::find_if(offered, [&](const Bytes &candidate) {
            const Certificate certificate = parse_certificate(candidate);
            if (!certificate || !below)
                return certificate && EVP_PKEY_eq(X509_get0_pubkey(certificate.get()), key.get()) == 1;
            return X509_cmp(below.get(), certificate.get()) != 0 &&
                   X509_verify(below.get(), X509_get0_pubkey(certificate.get())) == 1;
        });
        if (found == offered.end() && !below)
            fail(unavailable,
                 "{} holds no certificate of this monitor's TPM key, which `nsgx tpm key` prints", path);
        if (found == offered.end())
            return;
        evidence.records[tag] = *found;
        below = parse_certificate(*found);
    }
}

/// Nothing if someone else extended a PCR meanwhile.
std::optional<RootEvidence> extend_and_quote(const Tpm &tpm, const SigningKey &key, const Sha256 &event) {
    nsgx_pcrs_t pcrs = tpm.read_pcrs(NSGX_QUOTED_PCRS);
    const Bytes before(std::begin(pcrs.values[NSGX_KEY_PCR]), std::end(pcrs.values[NSGX_KEY_PCR]));
    std::ranges::copy(sha256(as_bytes(std::string(as_text(before)).append(as_text(event)))),
                      pcrs.values[NSGX_KEY_PCR]);

    TPML_DIGEST_VALUES digests{1, {{TPM2_ALG_SHA256, {}}}};
    std::ranges::copy(event, digests.digests[0].digest.sha256);
    tpm.check(NSGX_TSS(Esys_PCR_Extend)(tpm.context(), ESYS_TR_PCR0 + NSGX_KEY_PCR, ESYS_TR_PASSWORD,
                                        ESYS_TR_NONE, ESYS_TR_NONE, &digests),
              format("extend PCR {}", NSGX_KEY_PCR));

    const auto qualifying_data = tpm_buffer<TPM2B_DATA>(event);
    const TPMT_SIG_SCHEME keys_own_scheme{TPM2_ALG_NULL, {}};
    const TPML_PCR_SELECTION selection = pcr_selection(pcrs.mask);
    TpmAnswer<TPM2B_ATTEST> quote;
    TpmAnswer<TPMT_SIGNATURE> signature;
    tpm.check(NSGX_TSS(Esys_Quote)(tpm.context(), key.handle, ESYS_TR_PASSWORD, ESYS_TR_NONE, ESYS_TR_NONE,
                                   &qualifying_data, &keys_own_scheme, &selection, quote.place(),
                                   signature.place()),
              "quote its PCRs");

    const Bytes quoted(quote->attestationData, quote->attestationData + quote->size),
        values = pcr_bytes(pcrs);
    TPMS_ATTEST statement{};
    Bytes encoded(sizeof(TPMT_SIGNATURE));
    size_t size = 0;
    tpm.check(NSGX_TSS(Tss2_MU_TPMS_ATTEST_Unmarshal)(quoted.data(), quoted.size(), nullptr, &statement),
              "give a readable quote");
    tpm.check(
        NSGX_TSS(Tss2_MU_TPMT_SIGNATURE_Marshal)(signature.get(), encoded.data(), encoded.size(), &size),
        "give a usable signature");
    encoded.resize(size);
    const TPM2B_DIGEST &digest = statement.attested.quote.pcrDigest;
    if (!std::ranges::equal(ByteView(digest.buffer, digest.size), sha256(values)))
        return std::nullopt;
    return RootEvidence{{{NSGX_RECORD_TPM_QUOTE, quoted},
                         {NSGX_RECORD_TPM_SIGNATURE, encoded},
                         {NSGX_RECORD_TPM_KEY, key.public_key},
                         {NSGX_RECORD_TPM_PCRS, values},
                         {NSGX_RECORD_TPM_BEFORE, before}},
                        quoted};
}

class TpmRoot : public RootOfTrust {
public:
    explicit TpmRoot(RootSettings settings) : settings_(std::move(settings)) {}

    nsgx_quote_root kind() const override { return NSGX_QUOTE_ROOT_TPM; }

    std::string describe() const override {
        return format("the TPM at {}, to which the root key is sealed; it does not keep out the host",
                      settings_.tpm);
    }

    /// The stored key is itself sealed, so that it can be sealed anew when the boot changes.
    std::optional<RootSecret> sealing_secret() override { return std::nullopt; }

    RootEvidence attest(const Binding &binding) override {
        const Tpm tpm(settings_);
        const SigningKey key = derive_signing_key(tpm, settings_.state_folder);
        for (int attempt = 0; attempt < attempt_limit; attempt++) {
            if (std::optional<RootEvidence> evidence = extend_and_quote(tpm, key, sha256(binding))) {
                if (!settings_.tpm_certificates.empty())
                    add_certificates(settings_.tpm_certificates, key.public_key, *evidence);
                return *evidence;
            }
            // At random, or two monitors could spoil each other's attempts for ever.
            uint16_t chance = 0;
            fill_random(&chance, sizeof chance);
            std::this_thread::sleep_for(std::chrono::milliseconds(chance % (8 << std::min(attempt, 7))));
        }
        fail(SGX_ERROR_BUSY, "another program kept extending the TPM's PCRs during {} attempts to quote them",
             attempt_limit);
    }

private:
    const RootSettings settings_;
};

} // namespace

std::unique_ptr<RootOfTrust> open_tpm_root(const RootSettings &settings) {
    return std::make_unique<TpmRoot>(settings);
}

Bytes tpm_public_key(const RootSettings &settings) {
    const Tpm tpm(settings);
    return derive_signing_key(tpm, settings.state_folder).public_key;
}

} // namespace nsgx
