#include "file_speed_t.h"

#include <sgx_tprotected_fs.h>

#include <errno.h>

static const sgx_key_128bit_t key = {1};
static uint8_t block[1 << 16];

int run_pass(const char *path, const char *mode, struct pass pass) {
    if (pass.block_size == 0 || pass.block_size > sizeof block)
        return EINVAL;
    SGX_FILE *file = sgx_fopen(path, mode, &key);
    if (!file)
        return errno;

    size_t done = 0;
    for (uint64_t random = 1; done < pass.block_count; done++) {
        if (pass.scatter_within) {
            random = random * 6364136223846793005U + 1;
            uint64_t index = (random >> 33) % (pass.scatter_within / pass.block_size);
            sgx_fseek(file, (int64_t)(index * pass.block_size), SEEK_SET);
        }
        size_t moved = pass.writes ? sgx_fwrite(block, pass.block_size, 1, file)
                                   : sgx_fread(block, pass.block_size, 1, file);
        if (moved != 1 || (pass.flushes_each && sgx_fflush(file) != 0))
            break;
    }
    int error = sgx_ferror(file);
    if (sgx_fclose(file) != 0 && !error)
        error = errno;
    return error || done == pass.block_count ? error : EIO;
}
