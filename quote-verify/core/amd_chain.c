/* Finds and checks the path from a pinned root to the key that signed a report. */
#include "quote-verify/core/certificates.h"
#include "quote-verify/core/endorsement.h"

#include <openssl/x509v3.h>
#include <stdio.h>
#include <string.h>

enum {
    LEAF,
    INTERMEDIATE,
    ROOT,
    PATH_LENGTH
};

struct search {
    const nsgx_policy_t *policy;
    const struct nsgx_snp_report *report;
    int64_t time;
    bool vlek;
    struct pool pool;
    X509 *path[PATH_LENGTH];
    struct endorsement *best;
    int best_merit;
};

nsgx_product_t nsgx_trusted_root(const nsgx_policy_t *policy, const uint8_t key_hash[32], bool *test_root) {
    /* SHA-256 of each AMD root key's SubjectPublicKeyInfo. */
    static const char *const amd_roots[NSGX_PRODUCT_COUNT] = {
        [NSGX_PRODUCT_MILAN] = "9f056bee44377e29308cb5ffa895bdfb62d18881fa6bed8d6f075b0204089cb9",
        [NSGX_PRODUCT_GENOA] = "429a69c9422aa258ee4d8db5fcda9c6470ef15f8cd5a9cebd6cbc7d90b863831",
        [NSGX_PRODUCT_TURIN] = "4f125410563a2ab9a50356f9243f6fe0b6f73de98603f53f90339c70e9d7ad08",
    };
    const struct words hash = nsgx_hex_words(key_hash, 32);
    *test_root = false;
    for (int product = NSGX_PRODUCT_MILAN; product < NSGX_PRODUCT_COUNT; product++) {
        if (strcmp(hash.text, amd_roots[product]) == 0)
            return product;
    }
    *test_root = true;
    for (size_t index = 0; index < policy->test_root_count; index++) {
        if (memcmp(policy->test_roots[index].key_hash, key_hash, 32) == 0)
            return policy->test_roots[index].product;
    }
    return NSGX_PRODUCT_UNKNOWN;
}

/* Signatures and CA constraints. Not strict mode: AMD's leaves have no key identifiers, and serial 0. */
static int path_error(X509 *const *path) {
    OWNED(X509_STORE) store = X509_STORE_new();
    OWNED(X509_STORE_CTX) context = X509_STORE_CTX_new();
    STACK_OF(X509) *untrusted = sk_X509_new_null();
    int error = X509_V_ERR_OUT_OF_MEM;
    if (store != NULL && context != NULL && untrusted != NULL && X509_STORE_add_cert(store, path[ROOT]) &&
        sk_X509_push(untrusted, path[INTERMEDIATE]) > 0 &&
        X509_STORE_CTX_init(context, store, path[LEAF], untrusted)) {
        X509_STORE_CTX_set_flags(context, X509_V_FLAG_NO_CHECK_TIME | X509_V_FLAG_CHECK_SS_SIGNATURE);
        const bool holds = X509_verify_cert(context) == 1;
        error = X509_STORE_CTX_get_error(context);
        if (error == X509_V_OK && (!holds || sk_X509_num(X509_STORE_CTX_get0_chain(context)) != PATH_LENGTH))
            error = X509_V_ERR_UNSPECIFIED;
    }
    sk_X509_free(untrusted);
    return error;
}

static bool check_chain(const struct search *search, struct endorsement *found) {
    const struct words root = nsgx_subject_of(search->path[ROOT]);
    const struct words intermediate = nsgx_subject_of(search->path[INTERMEDIATE]);
    if (!nsgx_hash_public_key(search->path[ROOT], found->root_key_hash))
        return nsgx_refuse(&found->chain, "cannot read the key of %s", root.text);
    found->product = nsgx_trusted_root(search->policy, found->root_key_hash, &found->test_root);
    if (found->product == NSGX_PRODUCT_UNKNOWN)
        return nsgx_refuse(&found->chain, "%s is not a pinned root: its key's hash is %s", root.text,
                           nsgx_hex_words(found->root_key_hash, 32).text);

    /* One root serves both kinds of leaf, so only the intermediate tells a chip's key from a provider's. */
    char expected[32];
    snprintf(expected, sizeof expected, "SEV-%s%s", search->vlek ? "VLEK-" : "",
             nsgx_product_name(found->product));
    if (strcmp(intermediate.text, expected) != 0)
        return nsgx_refuse(&found->chain, "the signing key is certified by %s, not by %s", intermediate.text,
                           expected);

    const int error = path_error(search->path);
    if (error != X509_V_OK)
        return nsgx_refuse(&found->chain, "the certificates under %s do not hold: %s", root.text,
                           X509_verify_cert_error_string(error));
    return nsgx_pass(&found->chain, "%s (%s) -> %s -> %s", root.text,
                     found->test_root ? "a TEST root" : "AMD's pinned key", intermediate.text,
                     nsgx_subject_of(search->path[LEAF]).text);
}

/* A path that gets further explains a refusal better. Links that were found count least. */
enum {
    MERIT_VALIDITY = 4,
    MERIT_REVOCATION = 8,
    MERIT_CHIP = 16,
    MERIT_SIGNATURE = 32,
    MERIT_CHAIN = 64,
    MERIT_FAULTLESS =
        PATH_LENGTH + MERIT_VALIDITY + MERIT_REVOCATION + MERIT_CHIP + MERIT_SIGNATURE + MERIT_CHAIN
};

static void keep_if_better(struct search *search, const struct endorsement *found, int merit) {
    if (merit > search->best_merit) {
        *search->best = *found;
        search->best_merit = merit;
    }
}

static void judge_path(struct search *search) {
    struct endorsement found = {0};
    int merit = PATH_LENGTH;
    if (check_chain(search, &found)) {
        merit += MERIT_CHAIN;
        merit +=
            nsgx_check_validity(search->path, PATH_LENGTH, search->time, &found.certificates, &found.validity)
                ? MERIT_VALIDITY
                : 0;
        /* AMD's CRLs are signed by the root and list intermediates. */
        merit += nsgx_check_revocation(&search->pool, search->path[INTERMEDIATE], search->path[ROOT],
                                       search->time, &found.crl, &found.revocation)
                     ? MERIT_REVOCATION
                     : 0;
        nsgx_check_leaf(search->path[LEAF], search->report, &found);
        merit += found.chip.outcome == NSGX_PASSED ? MERIT_CHIP : 0;
        merit += found.signature.outcome == NSGX_PASSED ? MERIT_SIGNATURE : 0;
    }
    keep_if_better(search, &found, merit);
}

/* Tries every certificate that could stand at `place`, given the path below it. */
static void extend_path(struct search *search, int place) {
    if (place == PATH_LENGTH) {
        judge_path(search);
        return;
    }
    const X509_NAME *issuer = place == LEAF ? NULL : X509_get_issuer_name(search->path[place - 1]);
    const struct words leaf_name = search->vlek ? (struct words){"SEV-VLEK"} : (struct words){"SEV-VCEK"};
    const struct words wanted = place == LEAF ? leaf_name : nsgx_common_name(issuer);
    if (place > search->best_merit) {
        *search->best = (struct endorsement){0};
        nsgx_refuse(&search->best->chain, "the certificate %s is missing", wanted.text);
        search->best_merit = place;
    }
    for (int index = 0; index < sk_X509_num(search->pool.certificates); index++) {
        X509 *candidate = sk_X509_value(search->pool.certificates, index);
        if (search->best_merit == MERIT_FAULTLESS)
            break;
        if (strcmp(nsgx_subject_of(candidate).text, wanted.text) != 0)
            continue;
        search->path[place] = candidate;
        extend_path(search, place + 1);
    }
}

bool nsgx_endorse(const nsgx_policy_t *policy, const struct snp_evidence *evidence, int64_t time,
                  struct endorsement *endorsement) {
    struct search search = {
        .policy = policy,
        .report = evidence->report,
        .time = time,
        .vlek = NSGX_SNP_SIGNER(evidence->report->key_info) == NSGX_SNP_SIGNER_VLEK,
        .best = endorsement,
        .best_merit = -1,
    };
    *endorsement = (struct endorsement){0};
    if (nsgx_fill_pool(&search.pool, policy, evidence->certificates, &endorsement->chain))
        extend_path(&search, LEAF);
    nsgx_free_pool(&search.pool);
    return search.best_merit == MERIT_FAULTLESS;
}
