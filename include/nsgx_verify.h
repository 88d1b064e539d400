/* Verifies NestedSGX quotes, attested TLS certificates and bare SEV-SNP reports.
 *
 * On a host, link libnsgx_verify (NestedSGX::verify), which needs nothing else of the SDK. In an enclave,
 * link libsgx_dcap_tvl. Verifying reads no file, clock or network, and is safe from any thread. */
#ifndef NSGX_VERIFY_H
#define NSGX_VERIFY_H

#include <stddef.h>
#include <stdint.h>

#include "nsgx_level.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    NSGX_PRODUCT_UNKNOWN,
    NSGX_PRODUCT_MILAN,
    NSGX_PRODUCT_GENOA, /* also Bergamo and Siena */
    NSGX_PRODUCT_TURIN,
    NSGX_PRODUCT_COUNT
} nsgx_product_t;

/* Security versions of the platform's firmware. Only Turin has `fmc`. */
typedef struct {
    uint8_t fmc, bootloader, tee, snp, microcode;
} nsgx_tcb_t;

typedef struct {
    const uint8_t *data;
    size_t size;
} nsgx_bytes_t;

/* A launch measurement to accept, and the highest level that a monitor in that guest may claim. */
typedef struct {
    uint8_t measurement[48];
    enum nsgx_level highest_level;
} nsgx_guest_rule_t;

/* An enclave to accept: by MRENCLAVE, or by MRSIGNER with a product and a minimum version. */
typedef struct {
    uint8_t hash[32];
    int by_signer;
    uint16_t product_id;
    uint16_t minimum_svn;
} nsgx_enclave_rule_t;

typedef struct {
    nsgx_product_t product;
    nsgx_tcb_t minimum;
} nsgx_tcb_rule_t;

/* A root to accept beside AMD's, by the SHA-256 of its SubjectPublicKeyInfo. */
typedef struct {
    nsgx_product_t product;
    uint8_t key_hash[32];
} nsgx_test_root_t;

/* What to accept. A policy of all zeros accepts nothing. It is only borrowed for each call.
 * `any_measurement` and `any_enclave` count only while their list is empty. */
typedef struct {
    int allow_simulated;
    const nsgx_test_root_t *test_roots;
    size_t test_root_count;
    /* Certificates and CRLs, one DER object each, in any order. They add to those in a quote, and none is
     * trusted for being here. */
    const nsgx_bytes_t *collateral;
    size_t collateral_count;
    int require_crl; /* a CRL in `collateral` revokes even without this */

    uint32_t vmpl;
    int allow_debug_guest;
    int allow_migration;
    const char *const *providers; /* cloud providers whose VLEK may sign */
    size_t provider_count;
    const nsgx_tcb_rule_t *tcb_floors; /* once there is one, a product without a floor is refused */
    size_t tcb_floor_count;
    const nsgx_guest_rule_t *guests;
    size_t guest_count;
    int any_measurement;      /* any guest may claim up to NSGX_LEVEL_PROCESS; its owner can forge quotes */
    const uint8_t *host_data; /* 32 bytes, or NULL */

    enum nsgx_level minimum_level;
    const nsgx_enclave_rule_t *enclaves;
    size_t enclave_count;
    int any_enclave;
    int allow_debug;
    const uint8_t *report_data;    /* 64 bytes, or NULL: the enclave's in a quote, the guest's in a report */
    const uint8_t *platform_nonce; /* 32 bytes, or NULL */
} nsgx_policy_t;

#define NSGX_PCR_COUNT 24
#define NSGX_PCR_SIZE 32

/* Values from a TPM's SHA-256 bank. Bit N of `mask` says that `values[N]` counts. */
typedef struct {
    uint32_t mask;
    uint8_t values[NSGX_PCR_COUNT][NSGX_PCR_SIZE];
} nsgx_pcrs_t;

/* Machines to accept by their TPM: the SHA-256 of the SubjectPublicKeyInfo of the monitor's TPM key, or of a
 * CA that certifies such keys; how they must have booted; and the highest level that they may claim. A rule
 * without PCRs needs the policy's `any_measurement`, and allows up to NSGX_LEVEL_PROCESS. */
typedef struct {
    uint8_t key_hash[32];
    int by_ca;
    enum nsgx_level highest_level;
    nsgx_pcrs_t pcrs;
} nsgx_tpm_rule_t;

/* Goes beside an nsgx_policy_t, whose collateral and rules for enclaves apply as well. */
typedef struct {
    const nsgx_tpm_rule_t *rules;
    size_t rule_count;
} nsgx_tpm_policy_t;

/* What a TPM says of its machine. */
typedef struct {
    int has_tpm;
    uint8_t key_hash[32];
    nsgx_pcrs_t pcrs;
    uint32_t reset_count; /* rises with each boot */
    uint64_t firmware_version;
} nsgx_tpm_claims_t;

/* What an SNP report says of the guest and its platform. */
typedef struct {
    uint32_t version;
    uint32_t vmpl;
    uint32_t guest_svn;
    uint64_t policy;
    uint64_t platform_info;
    nsgx_product_t product; /* a version 2 report leaves it unknown until it is verified */
    int signed_by_vlek;
    nsgx_tcb_t reported_tcb, current_tcb, committed_tcb, launch_tcb;
    uint8_t firmware_major, firmware_minor, firmware_build;
    uint64_t launch_mitigations, current_mitigations;
    uint8_t measurement[48];
    uint8_t host_data[32];
    uint8_t report_data[64];
    uint8_t id_key_digest[48];
    uint8_t author_key_digest[48];
    uint8_t chip_id[64];
    nsgx_bytes_t azure_runtime_data; /* JSON, inside the caller's evidence */
    /* From the certificates, so set only by verifying. */
    char provider[128];
    uint8_t root_key_hash[32];
    int64_t valid_from, valid_until;
} nsgx_guest_claims_t;

typedef struct {
    enum nsgx_level level;
    int debug;
    uint8_t mrenclave[32];
    uint8_t mrsigner[32];
    uint16_t product_id;
    uint16_t svn;
    uint64_t attributes, xfrm;
    uint8_t config_id[64];
    uint16_t config_svn;
    uint8_t report_data[64];
    uint16_t monitor_svn;
    uint8_t platform_nonce[32];
} nsgx_enclave_claims_t;

typedef struct {
    int has_guest; /* not under a TPM or a simulated root */
    nsgx_guest_claims_t guest;
    int has_enclave; /* not in a bare report */
    nsgx_enclave_claims_t enclave;
} nsgx_claims_t;

/* The checks, in the order in which they count. */
typedef enum {
    NSGX_CHECK_FORMAT,
    NSGX_CHECK_ROOT,
    NSGX_CHECK_CHAIN,
    NSGX_CHECK_VALIDITY,
    NSGX_CHECK_REVOCATION,
    NSGX_CHECK_CHIP,
    NSGX_CHECK_REPORT_SIGNATURE,
    NSGX_CHECK_VMPL,
    NSGX_CHECK_GUEST_DEBUG,
    NSGX_CHECK_MIGRATION,
    NSGX_CHECK_GUEST_POLICY,
    NSGX_CHECK_PROVIDER,
    NSGX_CHECK_TCB,
    NSGX_CHECK_MEASUREMENT,
    NSGX_CHECK_HOST_DATA,
    NSGX_CHECK_BINDING,
    NSGX_CHECK_QUOTE_SIGNATURE,
    NSGX_CHECK_LEVEL,
    NSGX_CHECK_ENCLAVE,
    NSGX_CHECK_DEBUG,
    NSGX_CHECK_REPORT_DATA,
    NSGX_CHECK_PLATFORM_NONCE,
    NSGX_CHECK_TLS_KEY,
    NSGX_CHECK_COUNT
} nsgx_check_t;

typedef enum {
    NSGX_NOT_REACHED, /* it does not apply, or an earlier failure makes it meaningless */
    NSGX_PASSED,
    NSGX_WAIVED, /* the policy does not ask for it */
    NSGX_FAILED
} nsgx_outcome_t;

typedef struct {
    nsgx_outcome_t outcome;
    char detail[220];
} nsgx_finding_t;

/* Only NSGX_VERIFIED means that AMD's hardware vouches for the claims. */
typedef enum {
    NSGX_REFUSED,
    NSGX_VERIFIED,
    NSGX_ACCEPTED_TEST_ROOT,
    NSGX_ACCEPTED_SIMULATED,
    NSGX_ACCEPTED_TPM /* a TPM vouches for how the machine booted; its host is not kept out */
} nsgx_verdict_t;

typedef struct {
    nsgx_verdict_t verdict;
    nsgx_check_t failed; /* the first check that failed, or NSGX_CHECK_COUNT */
    nsgx_finding_t findings[NSGX_CHECK_COUNT];
    nsgx_claims_t claims; /* all zeros when refused */
} nsgx_result_t;

/* Remembers the last 128 reports whose certificates and signature held, so that a monitor's next quote
 * costs one P-256 signature. Threads and policies may share one. Creating it gives NULL without memory. */
typedef struct nsgx_evidence_cache nsgx_evidence_cache_t;
nsgx_evidence_cache_t *nsgx_evidence_cache_create(void);
void nsgx_evidence_cache_free(nsgx_evidence_cache_t *cache);

/* Each judges raw evidence as of `time`, in seconds since 1970, fills `result` and returns its verdict.
 * `cache` may be NULL. */
nsgx_verdict_t nsgx_verify_quote(const nsgx_policy_t *policy, nsgx_evidence_cache_t *cache,
                                 const uint8_t *quote, size_t size, int64_t time, nsgx_result_t *result);

/* A bare SNP report, or one in Azure's HCL wrapping. The policy's enclave rules do not apply. */
nsgx_verdict_t nsgx_verify_snp_report(const nsgx_policy_t *policy, nsgx_evidence_cache_t *cache,
                                      const uint8_t *report, size_t size, int64_t time,
                                      nsgx_result_t *result);

/* A DER certificate from tee_get_certificate_with_evidence: its quote, and that the quote names its key. */
nsgx_verdict_t nsgx_verify_tls_certificate(const nsgx_policy_t *policy, nsgx_evidence_cache_t *cache,
                                           const uint8_t *certificate, size_t size, int64_t time,
                                           nsgx_result_t *result);

/* Decodes any of the three WITHOUT verifying it. Returns 1, or 0 with the cause in `problem`. */
int nsgx_inspect_evidence(const uint8_t *evidence, size_t size, nsgx_claims_t *claims,
                          nsgx_finding_t *problem);

/* Like the functions without `_ex`, which refuse every quote whose root is a TPM. `tpms` and `tpm_claims`
 * may be NULL. The claims are all zeros under any other root, and when refused. */
nsgx_verdict_t nsgx_verify_quote_ex(const nsgx_policy_t *policy, const nsgx_tpm_policy_t *tpms,
                                    nsgx_evidence_cache_t *cache, const uint8_t *quote, size_t size,
                                    int64_t time, nsgx_result_t *result, nsgx_tpm_claims_t *tpm_claims);
nsgx_verdict_t nsgx_verify_tls_certificate_ex(const nsgx_policy_t *policy, const nsgx_tpm_policy_t *tpms,
                                              nsgx_evidence_cache_t *cache, const uint8_t *certificate,
                                              size_t size, int64_t time, nsgx_result_t *result,
                                              nsgx_tpm_claims_t *tpm_claims);
int nsgx_inspect_evidence_ex(const uint8_t *evidence, size_t size, nsgx_claims_t *claims,
                             nsgx_finding_t *problem, nsgx_tpm_claims_t *tpm_claims);

/* Short, stable names, such as "guest-debug" and "Genoa". */
const char *nsgx_check_name(nsgx_check_t check);
const char *nsgx_product_name(nsgx_product_t product);

/* Host only. Reads a policy file, and the certificates and CRLs that it names. Returns NULL with the cause
 * in `problem` if it cannot. Copy the structure to vary a field, such as `report_data`. */
const nsgx_policy_t *nsgx_policy_load(const char *path, nsgx_finding_t *problem);
void nsgx_policy_free(const nsgx_policy_t *policy);
/* The same file's TPM rules. `policy` is what nsgx_policy_load returned, not a copy. */
const nsgx_tpm_policy_t *nsgx_policy_tpms(const nsgx_policy_t *policy);

/* Enclave only. The policy of libsgx_dcap_tvl and libsgx_ttls. An enclave defines it, by hand or with
 * `nsgx-verify embed`, so it is measured. One that does not refuses every quote. */
extern const nsgx_policy_t nsgx_enclave_policy;
extern const nsgx_tpm_policy_t nsgx_enclave_tpm_policy;

#ifdef __cplusplus
}
#endif

#endif
