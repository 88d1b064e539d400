/* Holds authentic claims against the policy. Every rule is tried, so one run shows all that is wrong. */
#ifndef NSGX_CORE_RULES_H
#define NSGX_CORE_RULES_H

#include <nsgx_verify.h>

/* Returns the highest level that a monitor in this guest may claim. */
enum nsgx_level nsgx_apply_guest_rules(const nsgx_policy_t *policy, const nsgx_guest_claims_t *guest,
                                       nsgx_finding_t *findings);

void nsgx_apply_enclave_rules(const nsgx_policy_t *policy, const nsgx_enclave_claims_t *enclave,
                              enum nsgx_level highest_level, nsgx_finding_t *findings);

#endif
