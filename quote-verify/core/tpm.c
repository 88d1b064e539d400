#include "quote-verify/core/tpm.h"

#include "abi/tpm.h"
#include "quote-verify/core/certificates.h"

#include <openssl/x509v3.h>
#include <string.h>

DEFINE_OWNED(EXTENDED_KEY_USAGE)

enum {
    LONGEST_PATH = 6
};

struct machine {
    const nsgx_policy_t *policy;
    const struct tpm_evidence *evidence;
    int64_t time;
    struct pool pool;
};

/* How the machine fares under one rule. */
struct trial {
    nsgx_finding_t chain, validity, revocation, pcrs;
    enum nsgx_level highest_level;
};

static bool hashes_to(const void *bytes, size_t size, const uint8_t *expected) {
    uint8_t hash[NSGX_PCR_SIZE];
    return EVP_Digest(bytes, size, hash, NULL, EVP_sha256(), NULL) == 1 &&
           memcmp(hash, expected, sizeof hash) == 0;
}

bool nsgx_tpm_binds(const struct tpm_evidence *evidence, const uint8_t binding[NSGX_BINDING_SIZE]) {
    uint8_t extension[2 * NSGX_PCR_SIZE];
    memcpy(extension, evidence->before, NSGX_PCR_SIZE);
    memcpy(extension + NSGX_PCR_SIZE, evidence->event, NSGX_PCR_SIZE);
    return hashes_to(binding, NSGX_BINDING_SIZE, evidence->event) &&
           hashes_to(extension, sizeof extension, evidence->claims.pcrs.values[NSGX_KEY_PCR]);
}

static bool check_signature(const struct tpm_evidence *evidence, nsgx_finding_t *finding) {
    OWNED(EVP_PKEY) key = nsgx_p256_public_key(evidence->key);
    if (!nsgx_ecdsa_holds(key, EVP_sha256(), evidence->quote,
                          BN_bin2bn(evidence->r.data, (int)evidence->r.size, NULL),
                          BN_bin2bn(evidence->s.data, (int)evidence->s.size, NULL)))
        return nsgx_refuse(finding, "the TPM key did not sign this TPM quote");
    if (!hashes_to(evidence->pcr_values.data, evidence->pcr_values.size, evidence->pcr_digest))
        return nsgx_refuse(finding, "the PCR values are not those that the TPM signed");
    return nsgx_pass(finding, "the TPM key signed the PCRs");
}

static bool has_key(const X509 *certificate, const uint8_t key_hash[32]) {
    uint8_t hash[32];
    return nsgx_hash_public_key(certificate, hash) && memcmp(hash, key_hash, sizeof hash) == 0;
}

/* A CA may certify other keys too, and whoever holds one of those could sign any PCR values. */
static bool is_for_attestation(const X509 *certificate) {
    OWNED(EXTENDED_KEY_USAGE) usages = X509_get_ext_d2i(certificate, NID_ext_key_usage, NULL, NULL);
    OWNED(ASN1_OBJECT) wanted = OBJ_txt2obj(NSGX_TPM_KEY_USAGE_OID, 1);
    for (int index = 0; wanted != NULL && index < sk_ASN1_OBJECT_num(usages); index++) {
        if (OBJ_cmp(sk_ASN1_OBJECT_value(usages, index), wanted) == 0)
            return true;
    }
    return false;
}

static void check_lifetimes(const struct machine *machine, X509 *const *path, int length,
                            struct trial *trial) {
    struct period period;
    nsgx_check_validity(path, length, machine->time, &period, &trial->validity);
    for (int place = 0; place + 1 < length; place++) {
        nsgx_finding_t link;
        nsgx_check_revocation(&machine->pool, path[place], path[place + 1], machine->time, &period, &link);
        if (link.outcome > trial->revocation.outcome)
            trial->revocation = link;
    }
}

static bool check_path(const struct machine *machine, X509 *leaf, X509 *authority, struct trial *trial) {
    const struct words name = nsgx_subject_of(authority);
    OWNED(X509_STORE) store = X509_STORE_new();
    OWNED(X509_STORE_CTX) context = X509_STORE_CTX_new();
    if (store == NULL || context == NULL || !X509_STORE_add_cert(store, authority) ||
        !X509_STORE_CTX_init(context, store, leaf, machine->pool.certificates))
        return nsgx_refuse(&trial->chain, "out of memory");
    X509_STORE_CTX_set_flags(context, X509_V_FLAG_NO_CHECK_TIME | X509_V_FLAG_PARTIAL_CHAIN |
                                          X509_V_FLAG_CHECK_SS_SIGNATURE);
    if (X509_verify_cert(context) != 1)
        return nsgx_refuse(&trial->chain, "the TPM key's certificate does not lead to %s: %s", name.text,
                           X509_verify_cert_error_string(X509_STORE_CTX_get_error(context)));
    const int length = sk_X509_num(X509_STORE_CTX_get0_chain(context));
    if (length < 2 || length > LONGEST_PATH)
        return nsgx_refuse(&trial->chain, "a path to %s must have 2 to %d certificates", name.text,
                           LONGEST_PATH);
    if (!is_for_attestation(leaf))
        return nsgx_refuse(&trial->chain,
                           "%s is not certified as a TPM's attestation key: it lacks extended key usage %s",
                           nsgx_subject_of(leaf).text, NSGX_TPM_KEY_USAGE_OID);
    X509 *path[LONGEST_PATH];
    for (int place = 0; place < length; place++)
        path[place] = sk_X509_value(X509_STORE_CTX_get0_chain(context), place);
    check_lifetimes(machine, path, length, trial);
    return nsgx_pass(&trial->chain, "%s (a pinned CA) -> %s", name.text, nsgx_subject_of(leaf).text);
}

static void check_pcrs(const struct machine *machine, const nsgx_tpm_rule_t *rule, struct trial *trial) {
    const nsgx_pcrs_t *shown = &machine->evidence->claims.pcrs;
    trial->highest_level =
        rule->highest_level < NSGX_LEVEL_SERVICE ? rule->highest_level : NSGX_LEVEL_SERVICE;
    if ((rule->pcrs.mask & NSGX_BOOT_PCRS) == 0) {
        nsgx_record(&trial->pcrs, machine->policy->any_measurement ? NSGX_WAIVED : NSGX_FAILED,
                    "the policy names no PCR of this machine's boot, so it may run any software");
        if (trial->highest_level > NSGX_LEVEL_PROCESS)
            trial->highest_level = NSGX_LEVEL_PROCESS;
    } else {
        nsgx_pass(&trial->pcrs, "the policy's PCRs match, %d in all", __builtin_popcount(rule->pcrs.mask));
    }
    for (int index = NSGX_PCR_COUNT - 1; index >= 0; index--) {
        if ((rule->pcrs.mask & NSGX_PCR_BIT(index)) == 0)
            continue;
        if ((shown->mask & NSGX_PCR_BIT(index)) == 0)
            nsgx_refuse(&trial->pcrs, "the TPM did not quote PCR %d", index);
        else if (memcmp(shown->values[index], rule->pcrs.values[index], NSGX_PCR_SIZE) != 0)
            nsgx_refuse(&trial->pcrs, "PCR %d is not the policy's value, but %s", index,
                        nsgx_hex_words(shown->values[index], NSGX_PCR_SIZE).text);
    }
}

/* A trial that gets further explains a refusal better. Of faultless ones, the most generous counts. */
static int merit_of(const struct trial *trial) {
    if (trial->chain.outcome != NSGX_PASSED)
        return 0;
    const int held = (trial->validity.outcome != NSGX_FAILED) + (trial->revocation.outcome != NSGX_FAILED) +
                     (trial->pcrs.outcome != NSGX_FAILED);
    return (1 + held) * NSGX_LEVEL_COUNT + (int)trial->highest_level;
}

static void keep_if_better(const struct trial *trial, struct trial *best) {
    if (merit_of(trial) >= merit_of(best))
        *best = *trial;
}

/* Tries each certificate of the TPM key under each certificate of the CA's. */
static void try_authority(const struct machine *machine, const nsgx_tpm_rule_t *rule, struct trial *best) {
    STACK_OF(X509) *all = machine->pool.certificates;
    for (int top = 0; top < sk_X509_num(all); top++) {
        if (!has_key(sk_X509_value(all, top), rule->key_hash))
            continue;
        for (int bottom = 0; bottom < sk_X509_num(all); bottom++) {
            if (!has_key(sk_X509_value(all, bottom), machine->evidence->claims.key_hash))
                continue;
            struct trial trial = {0};
            if (check_path(machine, sk_X509_value(all, bottom), sk_X509_value(all, top), &trial))
                check_pcrs(machine, rule, &trial);
            keep_if_better(&trial, best);
        }
    }
}

static void try_rules(const struct machine *machine, const nsgx_tpm_policy_t *tpms, struct trial *best) {
    const uint8_t *key_hash = machine->evidence->claims.key_hash;
    nsgx_refuse(&best->chain, "TPM key %s is not pinned, and no certificates lead from it to a pinned CA",
                nsgx_hex_words(key_hash, 32).text);
    for (size_t index = 0; index < tpms->rule_count; index++) {
        const nsgx_tpm_rule_t *rule = &tpms->rules[index];
        if (rule->by_ca) {
            try_authority(machine, rule, best);
        } else if (memcmp(rule->key_hash, key_hash, 32) == 0) {
            struct trial trial = {0};
            nsgx_pass(&trial.chain, "the pinned TPM key %s", nsgx_hex_words(key_hash, 32).text);
            check_pcrs(machine, rule, &trial);
            keep_if_better(&trial, best);
        }
    }
}

bool nsgx_judge_tpm(const nsgx_policy_t *policy, const nsgx_tpm_policy_t *tpms,
                    const struct tpm_evidence *evidence, int64_t time, nsgx_finding_t *findings,
                    enum nsgx_level *highest_level) {
    struct machine machine = {.policy = policy, .evidence = evidence, .time = time};
    struct trial best = {0};
    if (nsgx_fill_pool(&machine.pool, policy, evidence->certificates, &best.chain))
        try_rules(&machine, tpms, &best);
    nsgx_free_pool(&machine.pool);

    findings[NSGX_CHECK_CHAIN] = best.chain;
    findings[NSGX_CHECK_VALIDITY] = best.validity;
    findings[NSGX_CHECK_REVOCATION] = best.revocation;
    if (best.chain.outcome != NSGX_PASSED ||
        !check_signature(evidence, &findings[NSGX_CHECK_REPORT_SIGNATURE]))
        return false;
    findings[NSGX_CHECK_MEASUREMENT] = best.pcrs;
    *highest_level = best.highest_level;
    return true;
}
