/* Files pinned by hash. Each open reads the whole file into the enclave and checks it there, and the program
 * reads only that copy, so the host has no moment at which to change it. */
#include "tlibs/posix/host.h"
#include "tlibs/posix/log.h"
#include "tlibs/posix/places.h"

#include <fcntl.h>
#include <sgx_tcrypto.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct pinned_file {
    struct nsgx_file file;
    struct stat status;
    uint8_t content[];
};

static long read_copy(struct nsgx_file *file, void *buffer, size_t size, int64_t offset) {
    const struct pinned_file *pinned = (const struct pinned_file *)file;
    if (offset >= pinned->status.st_size)
        return 0;
    const size_t left = pinned->status.st_size - offset;
    size = size < left ? size : left;
    memcpy(buffer, pinned->content + offset, size);
    return (long)size;
}

static long status_of_copy(struct nsgx_file *file, struct stat *status) {
    *status = ((const struct pinned_file *)file)->status;
    return 0;
}

static const struct nsgx_file_operations operations = {.read = read_copy, .status = status_of_copy};

static long verify(const struct nsgx_place *place, const struct pinned_file *pinned) {
    sgx_sha256_hash_t hash;
    if (sgx_sha256_msg(pinned->content, (uint32_t)pinned->status.st_size, &hash) != SGX_SUCCESS)
        return -EIO;
    if (memcmp(hash, place->rule->sha256, sizeof hash) == 0)
        return 0;
    char reason[160];
    char *end = stpcpy(reason, "it is not the file that the policy pins; its SHA-256 is ");
    for (size_t index = 0; index < sizeof hash; index++)
        end += sprintf(end, "%02x", hash[index]);
    return nsgx_refuse_because("read", place->path, reason);
}

static long load(const struct nsgx_place *place, struct nsgx_file *source, int flags,
                 struct nsgx_file **file) {
    struct stat status;
    long result = nsgx_host_file_status(source, &status);
    if (result < 0 || status.st_size > UINT32_MAX)
        return result ?: -EFBIG;
    struct pinned_file *pinned = nsgx_file_create(sizeof *pinned + status.st_size, &operations, flags);
    if (!pinned)
        return -ENOMEM;
    result = source->operations->read(source, pinned->content, status.st_size, 0);
    if (result >= 0) {
        pinned->status = status;
        pinned->status.st_size = result;
        pinned->status.st_mode = S_IFREG | (status.st_mode & 0555);
        result = verify(place, pinned);
    }
    if (result < 0)
        nsgx_file_release(&pinned->file);
    else
        *file = &pinned->file;
    return result;
}

static long open_pinned(const struct nsgx_place *place, int flags, mode_t mode, struct nsgx_file **file) {
    (void)mode;
    struct nsgx_file *source = NULL;
    long result = flags & O_DIRECTORY ? -ENOTDIR : nsgx_host_file_system.open(place, O_RDONLY, 0, &source);
    if (result == 0) {
        result = load(place, source, flags, file);
        nsgx_file_release(source);
    }
    return result;
}

/* From a checked copy: a program that reads only as much as stat says could be given the start of the file.
 */
static long status_of_pinned(const struct nsgx_place *place, struct stat *status) {
    struct nsgx_file *copy = NULL;
    const long result = open_pinned(place, O_RDONLY, 0, &copy);
    if (!copy)
        return result;
    status_of_copy(copy, status);
    return nsgx_file_release(copy);
}

const struct nsgx_file_system nsgx_pinned_file_system = {.open = open_pinned, .status = status_of_pinned};
