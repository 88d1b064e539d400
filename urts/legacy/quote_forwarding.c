/* libsgx_uae_service also answers to the names in libsgx_quote_ex. That is loaded on first use, because most
 * programs that link this library never call it. */
#include "urts/legacy/refusal.h"

#include <sgx_uae_quote_ex.h>

#include <dlfcn.h>

/* The library is never unloaded, so the address stays good. */
static void *find(const char *name) {
    void *library = dlopen("libsgx_quote_ex.so.1", RTLD_NOW | RTLD_NODELETE);
    return library ? dlsym(library, name) : NULL;
}

static const char *load_error(void) {
    const char *reason = dlerror();
    return reason ? reason : "libsgx_quote_ex.so.1 lacks this function";
}

#define FORWARD(function, ...)                                                                               \
    __typeof__(function) *target = find(#function);                                                          \
    if (!target)                                                                                             \
        REFUSE(load_error());                                                                                \
    return target(__VA_ARGS__)

sgx_status_t sgx_get_supported_att_key_id_num(uint32_t *count) {
    FORWARD(sgx_get_supported_att_key_id_num, count);
}

sgx_status_t sgx_get_supported_att_key_ids(sgx_att_key_id_ext_t *keys, uint32_t count) {
    FORWARD(sgx_get_supported_att_key_ids, keys, count);
}

sgx_status_t sgx_select_att_key_id(const uint8_t *list, uint32_t list_size, sgx_att_key_id_t *key) {
    FORWARD(sgx_select_att_key_id, list, list_size, key);
}

sgx_status_t sgx_init_quote_ex(const sgx_att_key_id_t *key, sgx_target_info_t *quoting_enclave,
                               size_t *public_id_size, uint8_t *public_id) {
    FORWARD(sgx_init_quote_ex, key, quoting_enclave, public_id_size, public_id);
}

sgx_status_t sgx_get_quote_size_ex(const sgx_att_key_id_t *key, uint32_t *size) {
    FORWARD(sgx_get_quote_size_ex, key, size);
}

sgx_status_t sgx_get_quote_ex(const sgx_report_t *report, const sgx_att_key_id_t *key,
                              sgx_qe_report_info_t *proof, uint8_t *quote, uint32_t size) {
    FORWARD(sgx_get_quote_ex, report, key, proof, quote, size);
}
