/* One pass over a file, for either kind of stream: STREAM(name) names its type and its functions. */
#pragma once

#include "pass.h"

#include <errno.h>

enum {
    WORDS_IN_PAGE = 512
};

/* Each 4 KiB begins with its own offset, so a read of any size can tell what it must find. */
static int move_block(STREAM(FILE) * file, file_pass pass, uint64_t offset) {
    static uint64_t block[16 * WORDS_IN_PAGE];
    if (pass.block_size > sizeof block ||
        (!pass.writes && STREAM(fread)(block, pass.block_size, 1, file) != 1))
        return 0;
    for (size_t word = 0; word * 8 < pass.block_size; word += WORDS_IN_PAGE) {
        if (!pass.writes && block[word] != offset + word * 8)
            return 0;
        block[word] = pass.writes ? offset + word * 8 : UINT64_MAX;
    }
    return !pass.writes || (STREAM(fwrite)(block, pass.block_size, 1, file) == 1 &&
                            (!pass.flushes_each || STREAM(fflush)(file) == 0));
}

static int move_blocks(STREAM(FILE) * file, file_pass pass) {
    if (!file)
        return errno;
    size_t done = 0;
    for (uint64_t random = 1; done < pass.block_count; done++) {
        uint64_t offset = done * pass.block_size;
        if (pass.scatter_within) {
            random = random * 6364136223846793005U + 1;
            offset = (random >> 33) % (pass.scatter_within / pass.block_size) * pass.block_size;
            STREAM(fseek)(file, (int64_t)offset, SEEK_SET);
        }
        if (!move_block(file, pass, offset))
            break;
    }
    int error = STREAM(ferror)(file);
    if (STREAM(fclose)(file) != 0 && !error)
        error = errno;
    return error || done == pass.block_count ? error : EIO;
}
