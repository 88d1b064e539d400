#include "calls_t.h"

#include <sgx_trts_exception.h>
#include <sgx_utils.h>
#include <stdlib.h>
#include <string.h>

void empty_ecall(void) {}

uint64_t successor(uint64_t value) {
    return value + 1;
}

int take_in(const uint8_t *bytes, size_t size, stamp_t stamp) {
    return has_stamp(bytes, size, stamp);
}

int give_out(uint8_t *bytes, size_t size, stamp_t stamp) {
    return receive(bytes, size, stamp, OUT);
}

int exchange(uint8_t *bytes, size_t size, stamp_t stamp) {
    return receive(bytes, size, stamp, IN_OUT);
}

size_t repeat_empty_ocall(size_t count) {
    size_t done = 0;
    while (done < count && empty_ocall() == SGX_SUCCESS)
        done++;
    return done;
}

size_t repeat_buffer_ocall(int direction, size_t size, size_t stride, size_t count) {
    uint8_t *bytes = malloc(size + 1);
    size_t done = 0;
    for (; bytes && done < count; done++) {
        const stamp_t stamp = {(uint32_t)stride, (uint32_t)done};
        int is_right = 0;
        put_stamp(bytes, size, stamp);
        const sgx_status_t status = direction == IN    ? app_take_in(&is_right, bytes, size, stamp)
                                    : direction == OUT ? app_give_out(&is_right, bytes, size, stamp)
                                                       : app_exchange(&is_right, bytes, size, stamp);
        if (status != SGX_SUCCESS || !is_right || !came_back(bytes, size, stamp, direction))
            break;
    }
    free(bytes);
    return done;
}

static volatile size_t faults_handled;

static int skip_instruction(sgx_exception_info_t *info) {
    faults_handled++;
    info->cpu_context.rip += 2;
    return EXCEPTION_CONTINUE_EXECUTION;
}

/* Both instructions are two bytes long. */
static size_t cause_faults(size_t count, int divides) {
    void *handle = sgx_register_exception_handler(1, skip_instruction);
    faults_handled = 0;
    for (size_t done = 0; done < count; done++) {
        if (divides)
            __asm__ volatile("div %%ecx" : : "c"(0) : "eax", "edx", "cc");
        else
            __asm__ volatile("ud2");
    }
    sgx_unregister_exception_handler(handle);
    return faults_handled;
}

size_t repeat_fault(size_t count) {
    return cause_faults(count, 0);
}

size_t repeat_divide_error(size_t count) {
    return cause_faults(count, 1);
}

/* As in sealing, the policy stays and the key's ID changes. */
size_t repeat_get_key(size_t count) {
    static uint64_t serial;
    sgx_key_request_t request = {.key_name = SGX_KEYSELECT_SEAL, .key_policy = SGX_KEYPOLICY_MRSIGNER};
    sgx_key_128bit_t keys[2] = {{0}};
    size_t done = 0;
    for (; done < count; done++) {
        serial++;
        memcpy(&request.key_id, &serial, sizeof serial);
        if (sgx_get_key(&request, &keys[done % 2]) != SGX_SUCCESS ||
            memcmp(keys[0], keys[1], sizeof *keys) == 0)
            break;
    }
    return done;
}

/* For another enclave, whose key this one may not have, and with new data each time. */
size_t repeat_create_report(size_t count) {
    const sgx_target_info_t target = {.mr_enclave = {{1}}};
    sgx_report_data_t data = {{0}};
    sgx_report_t reports[2] = {0};
    size_t done = 0;
    for (; done < count; done++) {
        sgx_report_t *report = &reports[done % 2];
        memcpy(&data, &done, sizeof done);
        if (sgx_create_report(&target, &data, report) != SGX_SUCCESS ||
            memcmp(&report->body.report_data, &data, sizeof data) != 0 ||
            memcmp(reports[0].mac, reports[1].mac, sizeof report->mac) == 0)
            break;
    }
    return done;
}

size_t repeat_verify_report(size_t count) {
    sgx_target_info_t self;
    sgx_report_t report;
    if (sgx_self_target(&self) != SGX_SUCCESS || sgx_create_report(&self, NULL, &report) != SGX_SUCCESS)
        return 0;
    size_t done = 0;
    while (done < count && sgx_verify_report(&report) == SGX_SUCCESS)
        done++;
    report.body.isv_svn++;
    return sgx_verify_report(&report) == SGX_ERROR_MAC_MISMATCH ? done : 0;
}
