// A connection to a TPM 2.0, through tpm2-tss. Everything here throws Error with the cause.
#pragma once

#include "monitor/quoting/root_of_trust.hpp"
#include "support/descriptor.hpp"

#include <nsgx_verify.h>
#include <tss2/tss2_esys.h>
#include <tss2/tss2_mu.h>

/// A function of tpm2-tss. Its libraries are loaded at the first use, so a monitor without a TPM neither
/// needs them nor waits for them.
#define NSGX_TSS(function) (reinterpret_cast<decltype(&(function))>(::nsgx::find_tss_function(#function)))

namespace nsgx {

void *find_tss_function(const char *name);

using Sha256 = std::array<uint8_t, NSGX_PCR_SIZE>;
Sha256 sha256(ByteView bytes);

TPML_PCR_SELECTION pcr_selection(uint32_t mask);
/// The values in rising order, as a TPM hashes them.
Bytes pcr_bytes(const nsgx_pcrs_t &pcrs);

/// One of the TPM's sized buffers.
template <typename Buffer>
Buffer tpm_buffer(const Sha256 &bytes) {
    Buffer buffer{NSGX_PCR_SIZE, {}};
    std::copy(bytes.begin(), bytes.end(), buffer.buffer);
    return buffer;
}

/// A structure that tpm2-tss allocates for an answer.
template <typename T>
class TpmAnswer {
public:
    TpmAnswer() = default;
    TpmAnswer(const TpmAnswer &) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): the library that gave the value is loaded
    ~TpmAnswer() {
        if (value_)
            NSGX_TSS(Esys_Free)(value_);
    }

    T **place() { return &value_; }
    const T *operator->() const { return value_; }
    const T *get() const { return value_; }

private:
    T *value_ = nullptr;
};

/// Monitors that share a state folder take turns: a TPM has room for few objects, and they share a PCR.
class Tpm {
public:
    explicit Tpm(const RootSettings &settings);

    ESYS_CONTEXT *context() const { return context_.get(); }
    void check(TSS2_RC result, std::string_view action) const;

    nsgx_pcrs_t read_pcrs(uint32_t mask) const;

private:
    class Turn {
    public:
        explicit Turn(const std::string &folder);
        Turn(const Turn &) = delete;
        ~Turn();

    private:
        Descriptor lock_;
    };

    std::string name_;
    Turn turn_;
    std::unique_ptr<TSS2_TCTI_CONTEXT, void (*)(TSS2_TCTI_CONTEXT *)> transport_;
    std::unique_ptr<ESYS_CONTEXT, void (*)(ESYS_CONTEXT *)> context_;
};

/// An object or a session in the TPM, for a scope.
class TpmHandle {
public:
    explicit TpmHandle(const Tpm &tpm) : tpm_(tpm) {}
    TpmHandle(TpmHandle &&other) noexcept
        : tpm_(other.tpm_), handle_(std::exchange(other.handle_, ESYS_TR_NONE)) {}
    ~TpmHandle();

    ESYS_TR *place() { return &handle_; }
    operator ESYS_TR() const { return handle_; }

private:
    const Tpm &tpm_;
    ESYS_TR handle_ = ESYS_TR_NONE;
};

/// The template of a restricted P-256 key that never leaves its TPM. `use` is signing or decrypting.
TPM2B_PUBLIC restricted_key_template(TPMA_OBJECT use);

/// The TPM derives the same key from the same template each time, so nothing of it is stored.
TpmHandle derive_primary_key(const Tpm &tpm, ESYS_TR hierarchy, const TPM2B_PUBLIC &key_template,
                             const TPM2B_AUTH &password, TPM2B_PUBLIC **made);

} // namespace nsgx
