/* Holds a TPM's evidence against the policy. */
#ifndef NSGX_CORE_TPM_H
#define NSGX_CORE_TPM_H

#include "quote-verify/core/evidence.h"

/* Returns whether a key that the policy trusts signed the evidence, so that its fields mean something. Then
 * `highest_level` is what a monitor on that machine may claim. */
bool nsgx_judge_tpm(const nsgx_policy_t *policy, const nsgx_tpm_policy_t *tpms,
                    const struct tpm_evidence *evidence, int64_t time, nsgx_finding_t *findings,
                    enum nsgx_level *highest_level);

/* Whether the binding is both the TPM quote's qualifying data and the last event in the key PCR. */
bool nsgx_tpm_binds(const struct tpm_evidence *evidence, const uint8_t binding[NSGX_BINDING_SIZE]);

#endif
