/* Checks of what the host's replies hold. They keep out values that would make a correct program overflow,
 * loop or stray; they cannot tell a plausible lie from the truth. */
#include "tlibs/posix/host.h"
#include "trts/runtime.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define SECOND 1000000000L
#define DESCRIPTOR_LIMIT (1L << 20)
#define LARGEST_BLOCK (1L << 30)

/* A bit for each of the host's descriptors that the enclave holds. It holds 0, 1 and 2 for good. */
static uint64_t *held;

static uint64_t *held_word(long descriptor) {
    if (!__atomic_load_n(&held, __ATOMIC_ACQUIRE)) {
        uint64_t *none = NULL, *bits = nsgx_posix_allocate(DESCRIPTOR_LIMIT / 8);
        if (!bits)
            nsgx_abort("the heap is too small for the POSIX layer");
        if (!__atomic_compare_exchange_n(&held, &none, bits, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            nsgx_posix_free(bits);
    }
    return &held[(descriptor & (DESCRIPTOR_LIMIT - 1)) / 64];
}

void nsgx_host_claim(enum nsgx_host_call call, long descriptor) {
    if (descriptor < 0 || descriptor >= DESCRIPTOR_LIMIT)
        nsgx_host_lied(call, "an absurd descriptor");
    const uint64_t bit = 1UL << descriptor % 64;
    if (descriptor <= STDERR_FILENO ||
        (__atomic_fetch_or(held_word(descriptor), bit, __ATOMIC_ACQ_REL) & bit))
        nsgx_host_lied(call, "a descriptor that is already in use");
}

long nsgx_host_close(int descriptor) {
    /* First, since another thread may be given the number as soon as it is closed. */
    if (descriptor > STDERR_FILENO)
        __atomic_fetch_and(held_word(descriptor), ~(1UL << descriptor % 64), __ATOMIC_ACQ_REL);
    return HOST(CLOSE, descriptor);
}

void nsgx_check_time(enum nsgx_host_call call, long seconds, long fraction, long fractions_in_second) {
    if (seconds < 0 || fraction < 0 || fraction >= fractions_in_second)
        nsgx_host_lied(call, "an impossible time");
}

void nsgx_check_status(enum nsgx_host_call call, const struct stat *status) {
    if (status->st_size < 0 || status->st_blocks < 0 || status->st_blksize <= 0 ||
        status->st_blksize > LARGEST_BLOCK)
        nsgx_host_lied(call, "an impossible size");
    /* A file may date from before 1970. */
    nsgx_check_time(call, 0, status->st_atim.tv_nsec, SECOND);
    nsgx_check_time(call, 0, status->st_mtim.tv_nsec, SECOND);
    nsgx_check_time(call, 0, status->st_ctim.tv_nsec, SECOND);
}

void nsgx_check_entries(const char *entries, size_t size) {
    const size_t head = offsetof(struct dirent, d_name);
    while (size > 0) {
        uint16_t length = 0;
        if (size > head)
            memcpy(&length, entries + offsetof(struct dirent, d_reclen), sizeof length);
        if (length <= head || length > size || length > sizeof(struct dirent) || length % 8 != 0)
            nsgx_host_lied(NSGX_HOST_LIST, "an entry of impossible length");
        const size_t name_length = strnlen(entries + head, length - head);
        if (name_length == 0 || name_length == length - head || name_length > NAME_MAX ||
            memchr(entries + head, '/', name_length))
            nsgx_host_lied(NSGX_HOST_LIST, "an impossible name");
        entries += length;
        size -= length;
    }
}
