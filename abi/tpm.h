/* A TPM 2.0 root's evidence in a quote. The structures are the TCG's, so their numbers are big-endian.
 *
 * The monitor extends the key PCR with the event, which is SHA-256 of the binding, and asks for a TPM quote
 * whose qualifying data is the event too. The evidence holds the PCR's value before the event, so no reset
 * and no log are needed, however many monitors have come before. */
#ifndef NSGX_ABI_TPM_H
#define NSGX_ABI_TPM_H

#include <nsgx_verify.h>

#define NSGX_PCR_BIT(index) (UINT32_C(1) << (index))

/* The one that the PC Client profile leaves to applications. */
#define NSGX_KEY_PCR 23
/* PCRs that say nothing about how a machine booted: any user of the TPM can reset 16 and 23, and Linux
 * extends 10 for as long as it runs. */
#define NSGX_UNSTABLE_PCRS (NSGX_PCR_BIT(10) | NSGX_PCR_BIT(16) | NSGX_PCR_BIT(NSGX_KEY_PCR))
#define NSGX_BOOT_PCRS ((NSGX_PCR_BIT(NSGX_PCR_COUNT) - 1) & ~NSGX_UNSTABLE_PCRS)
/* Every quote covers them all, so that the relying party alone chooses which count. */
#define NSGX_QUOTED_PCRS (NSGX_BOOT_PCRS | NSGX_PCR_BIT(NSGX_KEY_PCR))

/* The TPM's key travels as a SubjectPublicKeyInfo: this, which names P-256, and then x and y. */
#define NSGX_P256_KEY_PREFIX                                                                                 \
    "\x30\x59\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x08\x2a\x86\x48\xce\x3d\x03\x01\x07\x03\x42"   \
    "\x00\x04"
#define NSGX_P256_KEY_PREFIX_SIZE (sizeof NSGX_P256_KEY_PREFIX - 1)

/* tcg-kp-AIKCertificate: by this extended key usage a CA says that the key is a TPM's attestation key. */
#define NSGX_TPM_KEY_USAGE_OID "2.23.133.8.3"

#endif
