/* Making reports and asking for keys. Nothing here needs libsgx_tcrypto. */
#include "checks.h"
#include "key_policy.h"
#include "trts/runtime.h"

#include <sgx_spinlock.h>
#include <sgx_utils.h>

#include <string.h>

sgx_status_t sgx_create_report(const sgx_target_info_t *target, const sgx_report_data_t *data,
                               sgx_report_t *report) {
    static const sgx_target_info_t no_target;
    static const sgx_report_data_t no_data;
    if (target == NULL)
        target = &no_target;
    if (data == NULL)
        data = &no_data;
    if (!is_inside(target, sizeof *target) || !is_inside(data, sizeof *data) ||
        !is_inside(report, sizeof *report))
        return SGX_ERROR_INVALID_PARAMETER;
    sgx_report_t made; /* the data may lie within `report` */
    nsgx_ereport(target, data, &made);
    memcpy(report, &made, sizeof made);
    return SGX_SUCCESS;
}

const sgx_report_t *sgx_self_report(void) {
    static sgx_report_t report;
    static bool ready;
    static sgx_spinlock_t lock = SGX_SPINLOCK_INITIALIZER;
    if (!__atomic_load_n(&ready, __ATOMIC_ACQUIRE)) {
        sgx_spin_lock(&lock);
        if (!ready)
            sgx_create_report(NULL, NULL, &report);
        __atomic_store_n(&ready, true, __ATOMIC_RELEASE);
        sgx_spin_unlock(&lock);
    }
    return &report;
}

/* In no header of Intel's, but exported, and declared by some of its users. */
sgx_status_t sgx_derive_target_from_report(const sgx_report_t *report, sgx_target_info_t *target) {
    if (!is_inside(report, sizeof *report) || !is_inside(target, sizeof *target))
        return SGX_ERROR_INVALID_PARAMETER;
    *target = (sgx_target_info_t){
        .mr_enclave = report->body.mr_enclave,
        .attributes = report->body.attributes,
        .config_svn = report->body.config_svn,
        .misc_select = report->body.misc_select,
    };
    memcpy(target->config_id, report->body.config_id, sizeof target->config_id);
    return SGX_SUCCESS;
}

sgx_status_t sgx_self_target(sgx_target_info_t *target) {
    return sgx_derive_target_from_report(sgx_self_report(), target);
}

static bool is_well_formed(const sgx_key_request_t *request) {
    if (request->reserved1 != 0 || !is_zero(request->reserved2, sizeof request->reserved2) ||
        (request->key_policy & ~POLICY_KNOWN) != 0)
        return false;
    const bool needs_kss = (request->key_policy & POLICY_NEEDING_KSS) != 0 || request->config_svn != 0;
    return !needs_kss || (sgx_self_report()->body.attributes.flags & SGX_FLAGS_KSS) != 0;
}

sgx_status_t sgx_get_key(const sgx_key_request_t *request, sgx_key_128bit_t *key) {
    sgx_status_t status = SGX_ERROR_INVALID_PARAMETER;
    if (is_inside(request, sizeof *request) && is_inside(key, sizeof *key) && is_well_formed(request))
        status = nsgx_egetkey(request, *key);
    if (status != SGX_SUCCESS && key != NULL)
        sgx_read_rand(*key, sizeof *key);
    return status;
}
