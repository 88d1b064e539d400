/* What OpenSSL writes to a stream goes to the callback of SGXSSLSetPrintToStdoutStderrCB, if there is one. */
#include "system.h"

#include <limits.h>
#include <stddef.h>

/* Streams are only told apart, never opened. */
static char error_stream;
void *const OPENSSL_CALLS(stderr) = &error_stream;
void *const OPENSSL_CALLS(stdin) = NULL;

int OPENSSL_CALLS(vfprintf)(void *stream, const char *format, va_list arguments) {
    if (nsgx_sgxssl_print == NULL)
        return 0;
    return nsgx_sgxssl_print(stream == &error_stream ? STREAM_STDERR : STREAM_STDOUT, format, arguments);
}

int OPENSSL_CALLS(__vfprintf_chk)(void *stream, int flag, const char *format, va_list arguments) {
    return OPENSSL_CALLS(vfprintf)(stream, format, arguments);
}

int OPENSSL_CALLS(__fprintf_chk)(void *stream, int flag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int result = OPENSSL_CALLS(vfprintf)(stream, format, arguments);
    va_end(arguments);
    return result;
}

size_t OPENSSL_CALLS(fwrite)(const void *data, size_t size, size_t count, void *stream) {
    if (size == 0 || count > INT_MAX / size)
        return 0;
    OPENSSL_CALLS(__fprintf_chk)(stream, 0, "%.*s", (int)(size * count), data);
    return count;
}

int OPENSSL_CALLS(fputs)(const char *text, void *stream) {
    return OPENSSL_CALLS(__fprintf_chk)(stream, 0, "%s", text);
}

int OPENSSL_CALLS(fputc)(int character, void *stream) {
    OPENSSL_CALLS(__fprintf_chk)(stream, 0, "%c", character);
    return character;
}
