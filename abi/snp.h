/* The SEV-SNP attestation report, versions 2 to 5. AMD's firmware writes it. Little-endian. */
#ifndef NSGX_ABI_SNP_H
#define NSGX_ABI_SNP_H

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

#define NSGX_SNP_OLDEST_VERSION 2
#define NSGX_SNP_NEWEST_VERSION 5
#define NSGX_SNP_ECDSA_P384_SHA384 1

#define NSGX_SNP_POLICY_ALWAYS_SET (1ULL << 17)
#define NSGX_SNP_POLICY_MIGRATION_AGENT (1ULL << 18)
#define NSGX_SNP_POLICY_DEBUG (1ULL << 19)
#define NSGX_SNP_POLICY_KNOWN ((1ULL << 26) - 1)

#define NSGX_SNP_PLATFORM_SMT (1ULL << 0)

#define NSGX_SNP_KEY_MASKED (1U << 1) /* the report is not signed */
#define NSGX_SNP_SIGNER(key_info) (((key_info) >> 2) & 7U)
#define NSGX_SNP_SIGNER_VCEK 0
#define NSGX_SNP_SIGNER_VLEK 1

struct __attribute__((packed)) nsgx_snp_report {
    uint32_t version;
    uint32_t guest_svn;
    uint64_t policy;
    uint8_t family_id[16];
    uint8_t image_id[16];
    uint32_t vmpl;
    uint32_t signature_algorithm;
    uint8_t current_tcb[8];
    uint64_t platform_info;
    uint32_t key_info;
    uint32_t reserved1;
    uint8_t report_data[64];
    uint8_t measurement[48];
    uint8_t host_data[32];
    uint8_t id_key_digest[48];
    uint8_t author_key_digest[48];
    uint8_t report_id[32];
    uint8_t migration_agent_id[32];
    uint8_t reported_tcb[8]; /* selects the signing key */
    uint8_t cpu_family;      /* these three from version 3 */
    uint8_t cpu_model;
    uint8_t cpu_stepping;
    uint8_t reserved2[21];
    uint8_t chip_id[64];
    uint8_t committed_tcb[8];
    uint8_t firmware_build;
    uint8_t firmware_minor;
    uint8_t firmware_major;
    uint8_t reserved3;
    uint8_t committed_firmware[4];
    uint8_t launch_tcb[8];
    uint64_t launch_mitigations; /* these two from version 5 */
    uint64_t current_mitigations;
    uint8_t reserved4[152];
    uint8_t signature_r[72];
    uint8_t signature_s[72];
    uint8_t signature_padding[368];
};

#define NSGX_SNP_SIGNED_SIZE offsetof(struct nsgx_snp_report, signature_r)

static_assert(offsetof(struct nsgx_snp_report, report_data) == 0x50, "AMD's layout");
static_assert(offsetof(struct nsgx_snp_report, reported_tcb) == 0x180, "AMD's layout");
static_assert(offsetof(struct nsgx_snp_report, launch_tcb) == 0x1F0, "AMD's layout");
static_assert(NSGX_SNP_SIGNED_SIZE == 0x2A0 && sizeof(struct nsgx_snp_report) == 0x4A0, "AMD's layout");

#endif
