#include "monitor/quoting/tpm.hpp"

#include "abi/tpm.h"
#include "monitor/quoting/secret_file.hpp"
#include "support/error.hpp"
#include "support/pcrs.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <sys/file.h>
#include <tss2/tss2_rc.h>
#include <tss2/tss2_tctildr.h>

#include <algorithm>
#include <cstring>

namespace nsgx {
namespace {

constexpr sgx_status_t unavailable = SGX_ERROR_SERVICE_UNAVAILABLE;

std::vector<void *> load_libraries() {
    std::vector<void *> libraries;
    for (const char *name :
         {"libtss2-esys.so.0", "libtss2-mu.so.0", "libtss2-rc.so.0", "libtss2-tctildr.so.0"}) {
        libraries.push_back(dlopen(name, RTLD_NOW | RTLD_LOCAL));
        if (libraries.back() == nullptr)
            fail(unavailable, "a TPM root needs the libraries of tpm2-tss: {}", dlerror());
    }
    return libraries;
}

/// tpm2-tss reports only that it failed.
std::string why_unreachable(const std::string &name) {
    constexpr std::string_view device = "device:";
    if (name.starts_with(device) && access(name.c_str() + device.size(), R_OK | W_OK) != 0)
        return format("{}; the monitor's user needs this device, usually through the group tss",
                      std::strerror(errno));
    return "no answer; NSGX_TPM names it, as device:/dev/tpmrm0 or swtpm:path=SOCKET";
}

} // namespace

/// On a file that only this user can open: anyone who can read a folder can lock it.
Tpm::Turn::Turn(const std::string &folder) {
    make_state_folder(folder);
    lock_ =
        Descriptor(open((folder + "/tpm.lock").c_str(), O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
    // Without one, monitors that collide try again or report it.
    if (lock_)
        TEMP_FAILURE_RETRY(flock(lock_.get(), LOCK_EX));
}

/// Closing would not do, while a child that has yet to exec holds a copy.
Tpm::Turn::~Turn() {
    if (lock_)
        flock(lock_.get(), LOCK_UN);
}

void *find_tss_function(const char *name) {
    static const std::vector<void *> libraries = load_libraries();
    for (void *library : libraries)
        if (void *function = dlsym(library, name))
            return function;
    fail(unavailable, "this release of tpm2-tss lacks {}", name);
}

Sha256 sha256(ByteView bytes) {
    Sha256 hash{};
    if (SHA256(bytes.data(), bytes.size(), hash.data()) == nullptr)
        fail(SGX_ERROR_UNEXPECTED, "OpenSSL cannot compute SHA-256");
    return hash;
}

TPML_PCR_SELECTION pcr_selection(uint32_t mask) {
    return {
        1, {{TPM2_ALG_SHA256, NSGX_PCR_COUNT / 8, {uint8_t(mask), uint8_t(mask >> 8), uint8_t(mask >> 16)}}}};
}

Bytes pcr_bytes(const nsgx_pcrs_t &pcrs) {
    Bytes bytes;
    for (const int index : pcr_indices(pcrs.mask))
        std::ranges::copy(pcrs.values[index], std::back_inserter(bytes));
    return bytes;
}

Tpm::Tpm(const RootSettings &settings)
    : name_(settings.tpm), turn_(settings.state_folder), transport_(nullptr,
                                                                    [](TSS2_TCTI_CONTEXT *transport) {
                                                                        NSGX_TSS(Tss2_TctiLdr_Finalize)
                                                                        (&transport);
                                                                    }),
      context_(nullptr, [](ESYS_CONTEXT *context) {
          NSGX_TSS(Esys_Finalize)
          (&context);
      }) {
    // Given no name, tpm2-tss would try every way that it knows, a port that any user can listen on included.
    if (name_.empty() || name_.front() == ':')
        fail(unavailable, "NSGX_TPM is \"{}\"; name the kind of TPM, as in device:/dev/tpmrm0", name_);
    TSS2_TCTI_CONTEXT *transport = nullptr;
    if (NSGX_TSS(Tss2_TctiLdr_Initialize)(name_.c_str(), &transport) != TSS2_RC_SUCCESS)
        fail(unavailable, "cannot reach the TPM at {}: {}", name_, why_unreachable(name_));
    transport_.reset(transport);
    ESYS_CONTEXT *context = nullptr;
    check(NSGX_TSS(Esys_Initialize)(&context, transport, nullptr), "start a conversation");
    context_.reset(context);
}

void Tpm::check(TSS2_RC result, std::string_view action) const {
    if (result != TSS2_RC_SUCCESS)
        fail(unavailable, "the TPM at {} cannot {}: {}", name_, action, NSGX_TSS(Tss2_RC_Decode)(result));
}

nsgx_pcrs_t Tpm::read_pcrs(uint32_t mask) const {
    nsgx_pcrs_t pcrs{};
    // A TPM answers with the first few of those asked for.
    while (pcrs.mask != mask) {
        const TPML_PCR_SELECTION wanted = pcr_selection(mask & ~pcrs.mask);
        TpmAnswer<TPML_PCR_SELECTION> given;
        TpmAnswer<TPML_DIGEST> values;
        check(NSGX_TSS(Esys_PCR_Read)(context(), ESYS_TR_NONE, ESYS_TR_NONE, ESYS_TR_NONE, &wanted, nullptr,
                                      given.place(), values.place()),
              "read its PCRs");
        const uint8_t *bits = given->pcrSelections[0].pcrSelect;
        const std::vector<int> indices =
            pcr_indices((bits[0] | bits[1] << 8 | bits[2] << 16) & mask & ~pcrs.mask);
        if (indices.empty() || indices.size() != values->count)
            fail(unavailable,
                 "the TPM at {} has no SHA-256 bank for PCRs {}; enable it in the firmware's set-up", name_,
                 pcr_list(mask & ~pcrs.mask));
        for (size_t place = 0; place < indices.size(); place++) {
            std::copy_n(values->digests[place].buffer, NSGX_PCR_SIZE, pcrs.values[indices[place]]);
            pcrs.mask |= NSGX_PCR_BIT(indices[place]);
        }
    }
    return pcrs;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the library that gave the handle is loaded
TpmHandle::~TpmHandle() {
    if (handle_ != ESYS_TR_NONE)
        NSGX_TSS(Esys_FlushContext)(tpm_.context(), handle_);
}

// Stored keys depend on every bit of this.
TPM2B_PUBLIC restricted_key_template(TPMA_OBJECT use) {
    TPM2B_PUBLIC key{};
    TPMT_PUBLIC &area = key.publicArea;
    area.type = TPM2_ALG_ECC;
    area.nameAlg = TPM2_ALG_SHA256;
    area.objectAttributes = use | TPMA_OBJECT_RESTRICTED | TPMA_OBJECT_FIXEDTPM | TPMA_OBJECT_FIXEDPARENT |
                            TPMA_OBJECT_SENSITIVEDATAORIGIN | TPMA_OBJECT_USERWITHAUTH | TPMA_OBJECT_NODA;
    TPMS_ECC_PARMS &parameters = area.parameters.eccDetail;
    parameters.curveID = TPM2_ECC_NIST_P256;
    parameters.symmetric.algorithm = parameters.scheme.scheme = parameters.kdf.scheme = TPM2_ALG_NULL;
    if (use == TPMA_OBJECT_DECRYPT)
        parameters.symmetric = {TPM2_ALG_AES, {128}, {TPM2_ALG_CFB}};
    else
        parameters.scheme = {TPM2_ALG_ECDSA, {{TPM2_ALG_SHA256}}};
    return key;
}

TpmHandle derive_primary_key(const Tpm &tpm, ESYS_TR hierarchy, const TPM2B_PUBLIC &key_template,
                             const TPM2B_AUTH &password, TPM2B_PUBLIC **made) {
    const TPM2B_SENSITIVE_CREATE sensitive{0, {password, {}}};
    const TPML_PCR_SELECTION no_pcrs{};
    TpmHandle key(tpm);
    tpm.check(NSGX_TSS(Esys_CreatePrimary)(tpm.context(), hierarchy, ESYS_TR_PASSWORD, ESYS_TR_NONE,
                                           ESYS_TR_NONE, &sensitive, &key_template, nullptr, &no_pcrs,
                                           key.place(), made, nullptr, nullptr, nullptr),
              format("derive a key in its {} hierarchy, which must have no password",
                     hierarchy == ESYS_TR_RH_OWNER ? "owner" : "endorsement"));
    return key;
}

} // namespace nsgx
