#include "tlibs/files/host.h"

#include "sgx_tprotected_fs_t.h"
#include "tlibs/files/format.h"

#include <errno.h>

enum {
    LAST_ERRNO = 133
};

/* The outcome of an OCALL whose reply should be 0 or an errno value. */
static int outcome(sgx_status_t status, int32_t reply) {
    if (status != SGX_SUCCESS)
        return status;
    return reply >= 0 && reply <= LAST_ERRNO ? reply : EIO;
}

/* The outcome of an OCALL that gives no reason. */
static int outcome_or(sgx_status_t status, bool worked, sgx_status_t failure) {
    if (status != SGX_SUCCESS)
        return status;
    return worked ? SGX_SUCCESS : failure;
}

int nsgx_pfs_host_exists(const char *path, bool *exists) {
    uint8_t reply = 0;
    sgx_status_t status = u_sgxprotectedfs_check_if_file_exists(&reply, path);
    *exists = reply != 0;
    return status;
}

int nsgx_pfs_host_remove(const char *path) {
    int32_t reply = -1;
    sgx_status_t status = u_sgxprotectedfs_remove(&reply, path);
    return outcome(status, reply);
}

int nsgx_pfs_host_open(const char *path, bool read_only, struct host_file **file, uint64_t *size) {
    void *handle = NULL;
    int64_t claimed_size = 0;
    int32_t reply = 0;
    sgx_status_t status =
        u_sgxprotectedfs_exclusive_file_open(&handle, path, read_only, &claimed_size, &reply);
    if (status != SGX_SUCCESS || !handle)
        return outcome(status, reply ? reply : EIO);
    *file = handle;
    if (claimed_size < 0) {
        nsgx_pfs_host_close(file);
        return EIO;
    }
    *size = (uint64_t)claimed_size;
    return 0;
}

int nsgx_pfs_host_close(struct host_file **file) {
    if (!*file)
        return 0;
    int32_t reply = -1;
    sgx_status_t status = u_sgxprotectedfs_fclose(&reply, *file);
    *file = NULL;
    return outcome(status, reply);
}

/* The OCALLs address a file in units of the size that they move. So several nodes can go as one large
 * "node", with no new OCALL, wherever their count divides their position. */
static int transfer(sgx_status_t (*ocall)(int32_t *, void *, uint64_t, uint8_t *, uint32_t),
                    struct host_file *file, uint64_t first, size_t count, uint8_t *nodes) {
    while (count > 0) {
        size_t unit = count;
        while (first % unit != 0)
            unit--;
        int32_t reply = -1;
        sgx_status_t status = ocall(&reply, file, first / unit, nodes, (uint32_t)(unit * NODE_SIZE));
        if (status != SGX_SUCCESS || reply != 0)
            return outcome(status, reply);
        first += unit;
        count -= unit;
        nodes += unit * NODE_SIZE;
    }
    return 0;
}

static int read_nodes(struct host_file *file, uint64_t first, size_t count, void *nodes) {
    return transfer(u_sgxprotectedfs_fread_node, file, first, count, nodes);
}

static int write_nodes(struct host_file *file, uint64_t first, size_t count, const void *nodes) {
    return transfer(u_sgxprotectedfs_fwrite_node, file, first, count, (uint8_t *)nodes);
}

static int flush(struct host_file *file) {
    uint8_t reply = 1;
    sgx_status_t status = u_sgxprotectedfs_fflush(&reply, file);
    return outcome_or(status, reply == 0, SGX_ERROR_FILE_FLUSH_FAILED);
}

static int start_journal(struct host_file *file, const char *path, struct host_file **journal) {
    (void)file;
    void *handle = NULL;
    sgx_status_t status = u_sgxprotectedfs_recovery_file_open(&handle, path);
    *journal = status == SGX_SUCCESS ? handle : NULL;
    return outcome_or(status, handle != NULL, SGX_ERROR_FILE_CANT_OPEN_RECOVERY_FILE);
}

static int append_journal(struct host_file *journal, const void *records, size_t size) {
    uint8_t reply = 1;
    sgx_status_t status =
        u_sgxprotectedfs_fwrite_recovery_node(&reply, journal, (uint8_t *)records, (uint32_t)size);
    return outcome_or(status, reply == 0, SGX_ERROR_FILE_CANT_WRITE_RECOVERY_FILE);
}

const struct storage nsgx_pfs_host_storage = {
    .read = read_nodes,
    .write = write_nodes,
    .flush = flush,
    .start_journal = start_journal,
    .append_journal = append_journal,
    .close_journal = nsgx_pfs_host_close,
};

void nsgx_pfs_host_recover(const char *path, const char *journal_path) {
    int32_t reply;
    u_sgxprotectedfs_do_file_recovery(&reply, path, journal_path, NODE_SIZE);
}
