#include "vault_t.h"

#include <sgx_tseal.h>
#include <sgx_utils.h>

sgx_status_t make_report(const sgx_target_info_t *target, sgx_report_t *report) {
    return sgx_create_report(target, NULL, report);
}

sgx_status_t seal_number(uint64_t number, uint8_t sealed[568]) {
    return sgx_seal_data(0, NULL, sizeof number, (const uint8_t *)&number, 568, (sgx_sealed_data_t *)sealed);
}

sgx_status_t unseal_number(const uint8_t sealed[568], uint64_t *number) {
    uint32_t size = sizeof *number;
    return sgx_unseal_data((const sgx_sealed_data_t *)sealed, NULL, NULL, (uint8_t *)number, &size);
}
