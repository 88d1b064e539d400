/* Whether AMD stands behind an SNP report: root, intermediate, leaf, signature. This is the costly part of
 * verifying, and the same for every quote of one monitor. */
#ifndef NSGX_CORE_ENDORSEMENT_H
#define NSGX_CORE_ENDORSEMENT_H

#include "quote-verify/core/certificates.h"

/* The findings for one certificate path, and what they rest on. */
struct endorsement {
    nsgx_finding_t chain, validity, revocation, chip, signature;
    nsgx_product_t product;
    bool test_root;
    uint8_t root_key_hash[32];
    struct period certificates;
    struct period crl; /* if `revocation` passed */
    char provider[sizeof((nsgx_guest_claims_t *)0)->provider];
};

/* The product whose root has that key; unknown if the policy trusts no such root. */
nsgx_product_t nsgx_trusted_root(const nsgx_policy_t *policy, const uint8_t key_hash[32], bool *test_root);

/* Tries each path that the evidence and the policy's collateral offer, and keeps the one that fares best.
 * Returns true if that one has no fault. */
bool nsgx_endorse(const nsgx_policy_t *policy, const struct snp_evidence *evidence, int64_t time,
                  struct endorsement *endorsement);

/* The same, answered from the cache where it can be. */
void nsgx_endorse_cached(nsgx_evidence_cache_t *cache, const nsgx_policy_t *policy,
                         const struct snp_evidence *evidence, int64_t time, struct endorsement *endorsement);

/* Fills in `chip`, `signature` and `provider`, given `product`. */
void nsgx_check_leaf(X509 *leaf, const struct nsgx_snp_report *report, struct endorsement *endorsement);

#endif
