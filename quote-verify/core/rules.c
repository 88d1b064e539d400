#include "quote-verify/core/rules.h"

#include "abi/level.h"
#include "abi/snp.h"
#include "quote-verify/core/findings.h"

#include <string.h>

static void check_hazard(nsgx_finding_t *finding, bool present, bool allowed, const char *hazard,
                         const char *absence) {
    if (!present)
        nsgx_pass(finding, "%s", absence);
    else
        nsgx_record(finding, allowed ? NSGX_WAIVED : NSGX_FAILED, "%s", hazard);
}

static bool check_provider(const nsgx_policy_t *policy, const char *provider, nsgx_finding_t *finding) {
    for (size_t index = 0; index < policy->provider_count; index++) {
        if (strcmp(policy->providers[index], provider) == 0)
            return nsgx_pass(finding, "%s", provider);
    }
    return nsgx_refuse(finding, "the policy does not name the VLEK's provider, %s", provider);
}

static bool reaches(nsgx_tcb_t tcb, nsgx_tcb_t floor) {
    return tcb.fmc >= floor.fmc && tcb.bootloader >= floor.bootloader && tcb.tee >= floor.tee &&
           tcb.snp >= floor.snp && tcb.microcode >= floor.microcode;
}

static bool check_tcb(const nsgx_policy_t *policy, const nsgx_guest_claims_t *guest,
                      nsgx_finding_t *finding) {
    const struct words reported = nsgx_tcb_words(guest->reported_tcb, guest->product);
    if (policy->tcb_floor_count == 0)
        return nsgx_waive(finding, "the policy sets no floor; the report has %s", reported.text);
    bool has_floor = false;
    for (size_t index = 0; index < policy->tcb_floor_count; index++) {
        const nsgx_tcb_t floor = policy->tcb_floors[index].minimum;
        if (policy->tcb_floors[index].product != guest->product)
            continue;
        has_floor = true;
        if (!reaches(guest->reported_tcb, floor))
            return nsgx_refuse(finding, "%s is below the floor %s", reported.text,
                               nsgx_tcb_words(floor, guest->product).text);
        /* An update does not take back what the old firmware let out of a running guest. */
        if (!reaches(guest->launch_tcb, floor))
            return nsgx_refuse(finding, "the guest was launched under %s, below the floor %s",
                               nsgx_tcb_words(guest->launch_tcb, guest->product).text,
                               nsgx_tcb_words(floor, guest->product).text);
    }
    if (!has_floor)
        return nsgx_refuse(finding, "the policy has floors, but none for %s",
                           nsgx_product_name(guest->product));
    return nsgx_pass(finding, "%s", reported.text);
}

static enum nsgx_level check_measurement(const nsgx_policy_t *policy, const nsgx_guest_claims_t *guest,
                                         nsgx_finding_t *finding) {
    const struct words measurement = nsgx_hex_words(guest->measurement, sizeof guest->measurement);
    for (size_t index = 0; index < policy->guest_count; index++) {
        if (memcmp(policy->guests[index].measurement, guest->measurement, sizeof guest->measurement) == 0) {
            nsgx_pass(finding, "%s", measurement.text);
            return policy->guests[index].highest_level;
        }
    }
    if (policy->any_measurement && policy->guest_count == 0) {
        nsgx_waive(finding, "any guest is accepted; this one is %s", measurement.text);
        return NSGX_LEVEL_PROCESS;
    }
    nsgx_refuse(finding, "the policy does not list the guest's launch measurement, %s", measurement.text);
    return NSGX_LEVEL_VMPL; /* one refusal is enough for one cause */
}

enum nsgx_level nsgx_apply_guest_rules(const nsgx_policy_t *policy, const nsgx_guest_claims_t *guest,
                                       nsgx_finding_t *findings) {
    /* A guest kernel can get a report with the monitor's measurement. Only this field tells them apart. */
    if (guest->vmpl == policy->vmpl)
        nsgx_pass(&findings[NSGX_CHECK_VMPL], "requested at VMPL%u", guest->vmpl);
    else
        nsgx_refuse(&findings[NSGX_CHECK_VMPL], "the report was requested at VMPL%u, not VMPL%u", guest->vmpl,
                    policy->vmpl);
    check_hazard(&findings[NSGX_CHECK_GUEST_DEBUG], (guest->policy & NSGX_SNP_POLICY_DEBUG) != 0,
                 policy->allow_debug_guest, "the guest allows debugging, so its host can read its memory",
                 "the host cannot debug the guest");
    check_hazard(&findings[NSGX_CHECK_MIGRATION], (guest->policy & NSGX_SNP_POLICY_MIGRATION_AGENT) != 0,
                 policy->allow_migration, "the guest allows a migration agent, which can export its memory",
                 "no migration agent");
    if ((guest->policy & ~NSGX_SNP_POLICY_KNOWN) != 0 || (guest->policy & NSGX_SNP_POLICY_ALWAYS_SET) == 0)
        nsgx_refuse(&findings[NSGX_CHECK_GUEST_POLICY],
                    "the guest's policy %#llx has bits of unknown meaning",
                    (unsigned long long)guest->policy);
    else
        nsgx_pass(&findings[NSGX_CHECK_GUEST_POLICY], "%#llx", (unsigned long long)guest->policy);
    if (guest->signed_by_vlek)
        check_provider(policy, guest->provider, &findings[NSGX_CHECK_PROVIDER]);
    check_tcb(policy, guest, &findings[NSGX_CHECK_TCB]);
    nsgx_check_expected(&findings[NSGX_CHECK_HOST_DATA], policy->host_data, guest->host_data,
                        sizeof guest->host_data);

    const enum nsgx_level highest = check_measurement(policy, guest, &findings[NSGX_CHECK_MEASUREMENT]);
    return policy->vmpl != 0 && highest == NSGX_LEVEL_VMPL ? NSGX_LEVEL_SERVICE : highest;
}

static bool check_level(const nsgx_policy_t *policy, enum nsgx_level level, enum nsgx_level highest,
                        nsgx_finding_t *finding) {
    if (level > highest)
        return nsgx_refuse(finding, "the quote claims level %s, but this root may claim at most %s",
                           nsgx_level_name(level), nsgx_level_name(highest));
    if (level < policy->minimum_level)
        return nsgx_refuse(finding, "the enclave runs at level %s, below the required %s",
                           nsgx_level_name(level), nsgx_level_name(policy->minimum_level));
    return nsgx_pass(finding, "%s", nsgx_level_name(level));
}

static bool check_identity(const nsgx_policy_t *policy, const nsgx_enclave_claims_t *enclave,
                           nsgx_finding_t *finding) {
    const struct words mrenclave = nsgx_hex_words(enclave->mrenclave, sizeof enclave->mrenclave);
    const nsgx_enclave_rule_t *same_signer = NULL;
    for (size_t index = 0; index < policy->enclave_count; index++) {
        const nsgx_enclave_rule_t *rule = &policy->enclaves[index];
        if (memcmp(rule->hash, rule->by_signer ? enclave->mrsigner : enclave->mrenclave, 32) != 0)
            continue;
        if (!rule->by_signer)
            return nsgx_pass(finding, "MRENCLAVE %s", mrenclave.text);
        if (rule->product_id == enclave->product_id && rule->minimum_svn <= enclave->svn)
            return nsgx_pass(finding, "MRSIGNER %s, product %u, SVN %u", nsgx_hex_words(rule->hash, 32).text,
                             enclave->product_id, enclave->svn);
        same_signer = rule;
    }
    if (policy->any_enclave && policy->enclave_count == 0)
        return nsgx_waive(finding, "any enclave is accepted; this one is %s", mrenclave.text);
    if (same_signer != NULL)
        return nsgx_refuse(
            finding, "the enclave is product %u, SVN %u; the policy wants product %u, SVN %u or more",
            enclave->product_id, enclave->svn, same_signer->product_id, same_signer->minimum_svn);
    return nsgx_refuse(finding, "the policy lists neither MRENCLAVE %s nor MRSIGNER %s", mrenclave.text,
                       nsgx_hex_words(enclave->mrsigner, sizeof enclave->mrsigner).text);
}

void nsgx_apply_enclave_rules(const nsgx_policy_t *policy, const nsgx_enclave_claims_t *enclave,
                              enum nsgx_level highest_level, nsgx_finding_t *findings) {
    check_level(policy, enclave->level, highest_level, &findings[NSGX_CHECK_LEVEL]);
    check_identity(policy, enclave, &findings[NSGX_CHECK_ENCLAVE]);
    check_hazard(&findings[NSGX_CHECK_DEBUG], enclave->debug || enclave->level == NSGX_LEVEL_NONE,
                 policy->allow_debug, "a debug or unisolated enclave, whose memory its app can read",
                 "not a debug enclave");
    nsgx_check_expected(&findings[NSGX_CHECK_REPORT_DATA], policy->report_data, enclave->report_data,
                        sizeof enclave->report_data);
    nsgx_check_expected(&findings[NSGX_CHECK_PLATFORM_NONCE], policy->platform_nonce, enclave->platform_nonce,
                        sizeof enclave->platform_nonce);
}
