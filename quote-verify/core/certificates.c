#include "quote-verify/core/certificates.h"

static bool add_certificate(struct pool *pool, nsgx_bytes_t der) {
    X509 *certificate = nsgx_parse_certificate(der);
    if (certificate != NULL && sk_X509_push(pool->certificates, certificate) > 0)
        return true;
    X509_free(certificate);
    return false;
}

static bool add_crl(struct pool *pool, nsgx_bytes_t der) {
    X509_CRL *crl = nsgx_parse_crl(der);
    if (crl != NULL && sk_X509_CRL_push(pool->crls, crl) > 0)
        return true;
    X509_CRL_free(crl);
    return false;
}

bool nsgx_fill_pool(struct pool *pool, const nsgx_policy_t *policy,
                    const nsgx_bytes_t carried[NSGX_CARRIED_CERTIFICATES], nsgx_finding_t *chain) {
    *pool = (struct pool){sk_X509_new_null(), sk_X509_CRL_new_null(), policy->require_crl};
    if (pool->certificates == NULL || pool->crls == NULL)
        return nsgx_refuse(chain, "out of memory");
    for (size_t index = 0; index < NSGX_CARRIED_CERTIFICATES; index++) {
        if (carried[index].size != 0 && !add_certificate(pool, carried[index]))
            return nsgx_refuse(chain, "a certificate in the quote is unreadable");
    }
    for (size_t index = 0; index < policy->collateral_count; index++) {
        const nsgx_bytes_t der = policy->collateral[index];
        if (!add_certificate(pool, der) && !add_crl(pool, der))
            return nsgx_refuse(chain, "item %zu of the collateral is not a certificate or CRL in DER",
                               index + 1);
    }
    return true;
}

void nsgx_free_pool(struct pool *pool) {
    sk_X509_pop_free(pool->certificates, X509_free);
    sk_X509_CRL_pop_free(pool->crls, X509_CRL_free);
}

struct words nsgx_common_name(const X509_NAME *name) {
    struct words words = {{0}};
    X509_NAME_get_text_by_NID(name, NID_commonName, words.text, sizeof words.text);
    return words;
}

struct words nsgx_subject_of(const X509 *certificate) {
    return nsgx_common_name(X509_get_subject_name(certificate));
}

static bool read_period(const ASN1_TIME *from, const ASN1_TIME *until, struct period *period) {
    return nsgx_seconds_since_1970(from, &period->from) && nsgx_seconds_since_1970(until, &period->until);
}

bool nsgx_check_validity(X509 *const *path, int length, int64_t time, struct period *all,
                         nsgx_finding_t *validity) {
    *all = (struct period){INT64_MIN, INT64_MAX};
    for (int place = 0; place < length; place++) {
        const X509 *certificate = path[place];
        const struct words name = nsgx_subject_of(certificate);
        struct period one;
        if (!read_period(X509_get0_notBefore(certificate), X509_get0_notAfter(certificate), &one))
            return nsgx_refuse(validity, "%s has unreadable dates", name.text);
        if (time < one.from)
            return nsgx_refuse(validity, "%s is not valid until %s", name.text,
                               nsgx_time_words(one.from).text);
        if (time > one.until)
            return nsgx_refuse(validity, "%s expired on %s", name.text, nsgx_time_words(one.until).text);
        all->from = one.from > all->from ? one.from : all->from;
        all->until = one.until < all->until ? one.until : all->until;
    }
    return nsgx_pass(validity, "from %s to %s", nsgx_time_words(all->from).text,
                     nsgx_time_words(all->until).text);
}

bool nsgx_check_revocation(const struct pool *pool, X509 *certificate, X509 *issuer, int64_t time,
                           struct period *current, nsgx_finding_t *revocation) {
    const char *lack = "none was given";
    bool has_current = false;
    for (int index = 0; index < sk_X509_CRL_num(pool->crls); index++) {
        X509_CRL *crl = sk_X509_CRL_value(pool->crls, index);
        X509_REVOKED *entry = NULL;
        struct period period;
        if (X509_NAME_cmp(X509_CRL_get_issuer(crl), X509_get_subject_name(issuer)) != 0)
            continue;
        if (X509_CRL_verify(crl, X509_get0_pubkey(issuer)) != 1)
            return nsgx_refuse(revocation, "a CRL names %s, which did not sign it",
                               nsgx_subject_of(issuer).text);
        if (X509_CRL_get0_by_cert(crl, &entry, certificate) == 1)
            return nsgx_refuse(revocation, "%s is revoked", nsgx_subject_of(certificate).text);
        if (read_period(X509_CRL_get0_lastUpdate(crl), X509_CRL_get0_nextUpdate(crl), &period) &&
            period_holds(period, time)) {
            *current = period;
            has_current = true;
        }
        lack = "the one given is for another time";
    }
    if (has_current)
        return nsgx_pass(revocation, "not on the CRL of %s", nsgx_time_words(current->from).text);
    return nsgx_record(revocation, pool->require_crl ? NSGX_FAILED : NSGX_WAIVED,
                       "no current CRL from %s: %s", nsgx_subject_of(issuer).text, lack);
}
