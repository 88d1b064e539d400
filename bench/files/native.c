#include <stdio.h>

#define STREAM(name) name
#include "move_blocks.h"

int run_pass_natively(const char *path, const char *mode, file_pass pass) {
    return move_blocks(fopen(path, mode), pass);
}
