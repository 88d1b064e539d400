/* Keeps notes, one to a line, in a file that only this product's enclaves can read. */
#include "notes_t.h"

#include <sgx_tprotected_fs.h>

#include <errno.h>
#include <string.h>

/* Closing flushes, so it can fail too. */
static int finish(SGX_FILE *file) {
    int error = sgx_ferror(file);
    if (sgx_fclose(file) != 0 && error == 0)
        error = errno;
    return error;
}

int add_note(const char *path, const char *note) {
    SGX_FILE *file = sgx_fopen_auto_key(path, "a");
    if (!file)
        return errno;
    sgx_fwrite(note, 1, strlen(note), file);
    sgx_fwrite("\n", 1, 1, file);
    return finish(file);
}

int count_notes(const char *path, size_t *count) {
    SGX_FILE *file = sgx_fopen_auto_key(path, "r");
    if (!file)
        return errno;
    *count = 0;
    for (char letter; sgx_fread(&letter, 1, 1, file) == 1;)
        *count += letter == '\n';
    return finish(file);
}
