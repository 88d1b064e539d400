/* What a library OS asks of the app, in the ways that Occlum asks it. */
#include "library_os_t.h"

#include <sgx_edger8r.h>
#include <sgx_interrupt.h>
#include <sgx_tprotected_fs.h>

#include <errno.h>
#include <string.h>

static const void *waiter;

/* Occlum copies from the untrusted stack after the OCALL's proxy has freed all of it, and frees it again. */
int64_t read_as_occlum(int descriptor, char *buffer, char *copy, size_t size) {
    char *outside = buffer ? buffer : sgx_ocalloc(size);
    int64_t result = 0;
    if (!outside || host_read(&result, descriptor, outside, size) != SGX_SUCCESS)
        return -EIO;
    if (result > 0)
        memcpy(copy, outside, (size_t)result);
    sgx_ocfree();
    return result;
}

int wait_for_event(int clock_bit, const struct sgx_edl_timespec *time, int is_absolute) {
    const void *self = sgx_thread_get_self();
    __atomic_store_n(&waiter, self, __ATOMIC_RELEASE);
    int result = -1, error = -1;
    sgx_thread_wait_untrusted_event_timeout_ocall(&result, self, clock_bit, time, is_absolute, &error);
    return result == 0 ? error : -1;
}

int wake_waiter(void) {
    const void *found = __atomic_load_n(&waiter, __ATOMIC_ACQUIRE);
    int result = -1;
    return found && sgx_thread_set_multiple_untrusted_events_ocall(&result, &found, 1) == SGX_SUCCESS &&
           result == 0;
}

static int finish(SGX_FILE *file, int is_whole, uint8_t mac[16]) {
    int error = is_whole ? 0 : sgx_ferror(file) ? sgx_ferror(file) : ENODATA;
    if (!error && sgx_fget_mac(file, (sgx_aes_gcm_128bit_tag_t *)mac) != 0)
        error = errno;
    return sgx_fclose(file) != 0 && !error ? errno : error;
}

int write_hashed(const char *path, const char *bytes, size_t size, uint8_t mac[16]) {
    SGX_FILE *file = sgx_fopen_integrity_only(path, "w");
    return file ? finish(file, sgx_fwrite(bytes, 1, size, file) == size, mac) : errno;
}

int read_hashed(const char *path, char *bytes, size_t size, uint8_t mac[16]) {
    SGX_FILE *file = sgx_fopen_integrity_only(path, "r");
    return file ? finish(file, sgx_fread(bytes, 1, size, file) == size, mac) : errno;
}

int open_encrypted(const char *path, const char *mode) {
    SGX_FILE *file = sgx_fopen_auto_key(path, mode);
    return file ? sgx_fclose(file) : errno;
}
