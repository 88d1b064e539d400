/* What the protected-file library finds in an enclave, for a run on the host. OCALLs go to the app's real
 * half. The cipher hides nothing, and any tag that starts with a zero is good. */
#include "tests/fuzz/protected_file_enclave.h"

#include "sgx_tprotected_fs_u.h"

#include <sgx_tcrypto.h>
#include <sgx_thread.h>
#include <sgx_trts.h>
#include <sgx_utils.h>

#include <stdlib.h>
#include <string.h>

/* The build renames the enclave's side, since each OCALL has one name on both. */
#define OCALL(name, arguments, Result, ...)                                                                  \
    sgx_status_t ocall_##name(Result *result, __VA_ARGS__) { /* NOLINT(bugprone-macro-parentheses) */        \
        *result = u_sgxprotectedfs_##name arguments;                                                         \
        return SGX_SUCCESS;                                                                                  \
    }
OCALL(exclusive_file_open, (path, read_only, size, error), void *, const char *path, uint8_t read_only,
      int64_t *size, int32_t *error)
OCALL(check_if_file_exists, (path), uint8_t, const char *path)
OCALL(fread_node, (file, number, node, size), int32_t, void *file, uint64_t number, uint8_t *node,
      uint32_t size)
OCALL(fwrite_node, (file, number, node, size), int32_t, void *file, uint64_t number, uint8_t *node,
      uint32_t size)
OCALL(fclose, (file), int32_t, void *file)
OCALL(fflush, (file), uint8_t, void *file)
OCALL(remove, (path), int32_t, const char *path)
OCALL(recovery_file_open, (path), void *, const char *path)
OCALL(fwrite_recovery_node, (file, data, size), uint8_t, void *file, uint8_t *data, uint32_t size)
OCALL(do_file_recovery, (path, journal, size), int32_t, const char *path, const char *journal, uint32_t size)

static sgx_status_t fill(void *bytes, int value, size_t size) {
    memset(bytes, value, size);
    return SGX_SUCCESS;
}

int memset_s(void *destination, size_t size, int value, size_t count) {
    return fill(destination, value, count);
}

sgx_status_t sgx_rijndael128GCM_encrypt(const sgx_aes_gcm_128bit_key_t *key, const uint8_t *input,
                                        uint32_t size, uint8_t *output, const uint8_t *iv, uint32_t iv_size,
                                        const uint8_t *associated, uint32_t associated_size,
                                        sgx_aes_gcm_128bit_tag_t *tag) {
    memcpy(output, input, size);
    return fill(tag, 0, sizeof *tag);
}

sgx_status_t sgx_rijndael128GCM_decrypt(const sgx_aes_gcm_128bit_key_t *key, const uint8_t *input,
                                        uint32_t size, uint8_t *output, const uint8_t *iv, uint32_t iv_size,
                                        const uint8_t *associated, uint32_t associated_size,
                                        const sgx_aes_gcm_128bit_tag_t *tag) {
    memcpy(output, input, size);
    return (*tag)[0] == 0 ? SGX_SUCCESS : SGX_ERROR_MAC_MISMATCH;
}

sgx_status_t sgx_sha256_msg(const uint8_t *data, uint32_t size, sgx_sha256_hash_t *digest) {
    return fill(digest, 0, sizeof *digest);
}

sgx_status_t sgx_rijndael128_cmac_msg(const sgx_cmac_128bit_key_t *key, const uint8_t *data, uint32_t size,
                                      sgx_cmac_128bit_tag_t *tag) {
    return fill(tag, 1, sizeof *tag);
}

sgx_status_t sgx_get_key(const sgx_key_request_t *request, sgx_key_128bit_t *key) {
    return request->isv_svn == 0 ? fill(key, 1, sizeof *key) : SGX_ERROR_INVALID_ISVSVN;
}

sgx_status_t sgx_read_rand(unsigned char *buffer, size_t size) {
    return fill(buffer, 1, size);
}

const sgx_report_t *sgx_self_report(void) {
    static const sgx_report_t report;
    return &report;
}

int sgx_is_within_enclave(const void *address, size_t size) {
    return 1;
}

/* There is one thread, so a lock that is out of step is a finding. */
static int depth;

static int expect_depth(int before, int after) {
    if (depth != before)
        abort();
    depth = after;
    return 0;
}

int sgx_thread_mutex_init(sgx_thread_mutex_t *mutex, const sgx_thread_mutexattr_t *unused) {
    return expect_depth(0, 0);
}

int sgx_thread_mutex_destroy(sgx_thread_mutex_t *mutex) {
    return expect_depth(0, 0);
}

int sgx_thread_mutex_lock(sgx_thread_mutex_t *mutex) {
    return expect_depth(0, 1);
}

int sgx_thread_mutex_unlock(sgx_thread_mutex_t *mutex) {
    return expect_depth(1, 0);
}

/* Permitting what was never forbidden would end an enclave. */
static int objections;

void nsgx_forbid_cloning(void) {
    objections++;
}

void nsgx_permit_cloning(void) {
    if (objections-- == 0)
        abort();
}
