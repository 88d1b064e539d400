#include "file_speed_t.h"

#include <sgx_tprotected_fs.h>

typedef SGX_FILE sgx_FILE;
#define STREAM(name) sgx_##name
#include "move_blocks.h"

int run_pass(const char *path, const char *mode, file_pass pass) {
    static const sgx_key_128bit_t key = {1};
    return move_blocks(sgx_fopen(path, mode, &key), pass);
}
