/* What checking a certificate path takes, under any root. */
#ifndef NSGX_CORE_CERTIFICATES_H
#define NSGX_CORE_CERTIFICATES_H

#include "quote-verify/core/crypto.h"
#include "quote-verify/core/evidence.h"

struct period {
    int64_t from, until;
};

static inline bool period_holds(struct period period, int64_t time) {
    return period.from <= time && time <= period.until;
}

/* The certificates that evidence carries, and the policy's collateral. None is trusted for being here. */
struct pool {
    STACK_OF(X509) * certificates;
    STACK_OF(X509_CRL) * crls;
    bool require_crl;
};

/* Free the pool even if this fails. */
bool nsgx_fill_pool(struct pool *pool, const nsgx_policy_t *policy,
                    const nsgx_bytes_t carried[NSGX_CARRIED_CERTIFICATES], nsgx_finding_t *chain);
void nsgx_free_pool(struct pool *pool);

struct words nsgx_common_name(const X509_NAME *name);
struct words nsgx_subject_of(const X509 *certificate);

/* Leaves in `all` the period in which the whole path is valid. */
bool nsgx_check_validity(X509 *const *path, int length, int64_t time, struct period *all,
                         nsgx_finding_t *validity);

/* A listing counts however old the CRL is. If the check passes, `current` is the period of its CRL. */
bool nsgx_check_revocation(const struct pool *pool, X509 *certificate, X509 *issuer, int64_t time,
                           struct period *current, nsgx_finding_t *revocation);

#endif
