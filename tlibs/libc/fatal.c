/* The ways in which a program ends itself. A plain enclave has no process to end, so each is a crash. */
#include "tlibs/libc/fatal.h"

#include "tlibs/libc/musl_private.h"
#include "trts/runtime.h"

#include <assert.h>
#include <mbusafecrt.h>
#include <stdlib.h>

#pragma weak nsgx_program_finish
#pragma weak nsgx_program_exit
#pragma weak nsgx_program_abort

void nsgx_abort_with(const char *piece, ...) {
    char cause[512];
    size_t length = 0;
    va_list pieces;
    va_start(pieces, piece);
    for (; piece; piece = va_arg(pieces, const char *))
        while (*piece && length < sizeof cause - 1)
            cause[length++] = *piece++;
    va_end(pieces);
    cause[length] = '\0';
    if (nsgx_program_abort)
        nsgx_program_abort(cause);
    nsgx_abort(cause);
}

void __assert_fail(const char *condition, const char *file, int line, const char *function) {
    char digits[12];
    _itoa_s(line, digits, sizeof digits, 10);
    nsgx_abort_with("assertion failed: ", condition, " (", file, ":", digits, ", in ", function, ")", NULL);
}

/* What objects compiled with Intel's <assert.h> call. */
void __assert(const char *file, int line, const char *function, const char *condition) {
    __assert_fail(condition, file, line, function);
}

void _Exit(int status) {
    if (nsgx_program_exit)
        nsgx_program_exit(status);
    char digits[12];
    _itoa_s(status, digits, sizeof digits, 10);
    nsgx_abort_with("exit(", digits, ") was called", NULL);
}

void exit(int status) {
    if (nsgx_program_finish)
        nsgx_program_finish();
    _Exit(status);
}
