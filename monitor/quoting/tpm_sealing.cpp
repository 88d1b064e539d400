#include "monitor/quoting/tpm_sealing.hpp"

#include "abi/tpm.h"
#include "support/error.hpp"
#include "support/pcrs.hpp"

#include <algorithm>

namespace nsgx {
namespace {

constexpr sgx_status_t unavailable = SGX_ERROR_SERVICE_UNAVAILABLE;

struct Sealed {
    nsgx_pcrs_t pcrs;
    TPM2B_PUBLIC public_part;
    TPM2B_PRIVATE private_part;
};

Sealed decode(ByteView bytes, const std::string &name) {
    Sealed sealed{};
    size_t offset = 0;
    const auto require = [&](bool holds) {
        if (!holds)
            fail(unavailable, "{} is damaged; restore it from a backup", name);
    };
    require(NSGX_TSS(Tss2_MU_UINT32_Unmarshal)(bytes.data(), bytes.size(), &offset, &sealed.pcrs.mask) == 0);
    require((sealed.pcrs.mask & ~NSGX_BOOT_PCRS) == 0);
    for (const int index : pcr_indices(sealed.pcrs.mask)) {
        require(fits(offset, NSGX_PCR_SIZE, bytes.size()));
        std::copy_n(&bytes[offset], NSGX_PCR_SIZE, sealed.pcrs.values[index]);
        offset += NSGX_PCR_SIZE;
    }
    require(NSGX_TSS(Tss2_MU_TPM2B_PUBLIC_Unmarshal)(bytes.data(), bytes.size(), &offset,
                                                     &sealed.public_part) == 0 &&
            NSGX_TSS(Tss2_MU_TPM2B_PRIVATE_Unmarshal)(bytes.data(), bytes.size(), &offset,
                                                      &sealed.private_part) == 0 &&
            offset == bytes.size());
    return sealed;
}

Bytes encode(const Sealed &sealed) {
    Bytes bytes(sizeof sealed);
    size_t offset = 0;
    NSGX_TSS(Tss2_MU_UINT32_Marshal)(sealed.pcrs.mask, bytes.data(), bytes.size(), &offset);
    offset = std::ranges::copy(pcr_bytes(sealed.pcrs), &bytes[offset]).out - bytes.data();
    if (NSGX_TSS(Tss2_MU_TPM2B_PUBLIC_Marshal)(&sealed.public_part, bytes.data(), bytes.size(), &offset) !=
            0 ||
        NSGX_TSS(Tss2_MU_TPM2B_PRIVATE_Marshal)(&sealed.private_part, bytes.data(), bytes.size(), &offset) !=
            0)
        fail(SGX_ERROR_UNEXPECTED, "tpm2-tss cannot encode the sealed key");
    bytes.resize(offset);
    return bytes;
}

TpmHandle storage_key(const Tpm &tpm) {
    return derive_primary_key(tpm, ESYS_TR_RH_OWNER, restricted_key_template(TPMA_OBJECT_DECRYPT), {},
                              nullptr);
}

/// With a salt that only `storage` can decrypt, so the secret does not cross the TPM's bus in the clear.
/// `direction` says whether that is in the command or in the answer.
TpmHandle start_session(const Tpm &tpm, ESYS_TR storage, TPM2_SE type, TPMA_SESSION direction) {
    const TPMT_SYM_DEF cipher{TPM2_ALG_AES, {128}, {TPM2_ALG_CFB}};
    TpmHandle session(tpm);
    tpm.check(NSGX_TSS(Esys_StartAuthSession)(tpm.context(), storage, ESYS_TR_NONE, ESYS_TR_NONE,
                                              ESYS_TR_NONE, ESYS_TR_NONE, nullptr, type, &cipher,
                                              TPM2_ALG_SHA256, session.place()),
              "start a session");
    tpm.check(NSGX_TSS(Esys_TRSess_SetAttributes)(tpm.context(), session,
                                                  TPMA_SESSION_CONTINUESESSION | direction, 0xff),
              "encrypt a session");
    return session;
}

void require_pcrs(const Tpm &tpm, ESYS_TR session, const nsgx_pcrs_t &pcrs) {
    const auto digest = tpm_buffer<TPM2B_DIGEST>(sha256(pcr_bytes(pcrs)));
    const TPML_PCR_SELECTION selection = pcr_selection(pcrs.mask);
    tpm.check(NSGX_TSS(Esys_PolicyPCR)(tpm.context(), session, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE,
                                       &digest, &selection),
              "confirm its PCRs");
}

TPM2B_DIGEST policy_for(const Tpm &tpm, const nsgx_pcrs_t &pcrs) {
    const TpmHandle trial = start_session(tpm, ESYS_TR_NONE, TPM2_SE_TRIAL, 0);
    require_pcrs(tpm, trial, pcrs);
    TpmAnswer<TPM2B_DIGEST> policy;
    tpm.check(NSGX_TSS(Esys_PolicyGetDigest)(tpm.context(), trial, ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE,
                                             policy.place()),
              "compute a policy");
    return *policy.get();
}

/// Only for the message: it is the TPM that refuses.
void explain_changes(const Tpm &tpm, const nsgx_pcrs_t &wanted, const std::string &name) {
    const nsgx_pcrs_t now = tpm.read_pcrs(wanted.mask);
    uint32_t changed = 0;
    for (const int index : pcr_indices(wanted.mask))
        if (!std::ranges::equal(now.values[index], wanted.values[index]))
            changed |= NSGX_PCR_BIT(index);
    if (changed != 0)
        fail(unavailable,
             "{} is sealed to other values of PCR {}; boot the machine as it was, or restore a backup", name,
             pcr_list(changed));
}

} // namespace

Bytes seal_to_tpm(const Tpm &tpm, const RootSecret &secret, const nsgx_pcrs_t &pcrs) {
    TPM2B_PUBLIC object{};
    object.publicArea.type = TPM2_ALG_KEYEDHASH;
    object.publicArea.nameAlg = TPM2_ALG_SHA256;
    // Without USERWITHAUTH, nothing but the policy opens it.
    object.publicArea.objectAttributes =
        TPMA_OBJECT_FIXEDTPM | TPMA_OBJECT_FIXEDPARENT | TPMA_OBJECT_ADMINWITHPOLICY | TPMA_OBJECT_NODA;
    object.publicArea.authPolicy = policy_for(tpm, pcrs);
    object.publicArea.parameters.keyedHashDetail.scheme.scheme = TPM2_ALG_NULL;
    const TPM2B_SENSITIVE_CREATE sensitive{0, {{}, tpm_buffer<TPM2B_SENSITIVE_DATA>(secret)}};
    const TPML_PCR_SELECTION no_pcrs{};

    const TpmHandle storage = storage_key(tpm);
    const TpmHandle session = start_session(tpm, storage, TPM2_SE_HMAC, TPMA_SESSION_DECRYPT);
    TpmAnswer<TPM2B_PRIVATE> private_part;
    TpmAnswer<TPM2B_PUBLIC> public_part;
    tpm.check(NSGX_TSS(Esys_Create)(tpm.context(), storage, session, ESYS_TR_NONE, ESYS_TR_NONE, &sensitive,
                                    &object, nullptr, &no_pcrs, private_part.place(), public_part.place(),
                                    nullptr, nullptr, nullptr),
              "seal the root key");
    return encode({pcrs, *public_part.get(), *private_part.get()});
}

RootSecret unseal_from_tpm(const Tpm &tpm, ByteView bytes, const std::string &name) {
    const Sealed sealed = decode(bytes, name);
    const TpmHandle storage = storage_key(tpm);
    TpmHandle object(tpm);
    tpm.check(NSGX_TSS(Esys_Load)(tpm.context(), storage, ESYS_TR_PASSWORD, ESYS_TR_NONE, ESYS_TR_NONE,
                                  &sealed.private_part, &sealed.public_part, object.place()),
              format("load {}, as if another TPM had sealed it or this one had been cleared", name));

    const TpmHandle session = start_session(tpm, storage, TPM2_SE_POLICY, TPMA_SESSION_ENCRYPT);
    TpmAnswer<TPM2B_SENSITIVE_DATA> data;
    // An extension of any PCR between the two commands, such as another monitor's, voids the first.
    TSS2_RC result = TPM2_RC_PCR_CHANGED;
    for (int attempt = 0; attempt < 16 && result == TPM2_RC_PCR_CHANGED; attempt++) {
        try {
            tpm.check(NSGX_TSS(Esys_PolicyRestart)(tpm.context(), session, ESYS_TR_NONE, ESYS_TR_NONE,
                                                   ESYS_TR_NONE),
                      "restart a session");
            require_pcrs(tpm, session, sealed.pcrs);
        } catch (const Error &) {
            explain_changes(tpm, sealed.pcrs, name);
            throw;
        }
        result =
            NSGX_TSS(Esys_Unseal)(tpm.context(), object, session, ESYS_TR_NONE, ESYS_TR_NONE, data.place());
    }
    tpm.check(result, "unseal " + name);
    RootSecret secret{};
    if (data->size != secret.size())
        fail(unavailable, "{} holds a secret of {} bytes, not {}", name, data->size, secret.size());
    std::copy_n(data->buffer, secret.size(), secret.begin());
    return secret;
}

nsgx_pcrs_t pcrs_of_sealed(ByteView sealed, const std::string &name) {
    return decode(sealed, name).pcrs;
}

} // namespace nsgx
