/* Bounds-checked string functions, as Microsoft's C library defines them.
 *
 * `size` is the room in the destination, in its elements. Functions that return errno_t give 0, EINVAL for
 * a null or empty argument, or ERANGE when the result does not fit; they set errno too. After a failure a
 * usable destination holds the empty string. */
#ifndef MBUSAFECRT_H
#define MBUSAFECRT_H

#include <stdarg.h>
#include <string.h>
#include <wchar.h>

typedef wchar_t WCHAR;

#ifdef __cplusplus
extern "C" {
#endif

/* On failure memcpy_s zeroes the destination and memmove_s leaves it alone. */
errno_t memcpy_s(void *destination, size_t size, const void *source, size_t count);
errno_t memmove_s(void *destination, size_t size, const void *source, size_t count);
errno_t memcpy_verw_s(void *destination, size_t size, const void *source, size_t count);
errno_t memmove_verw_s(void *destination, size_t size, const void *source, size_t count);

errno_t strcpy_s(char *destination, size_t size, const char *source);
errno_t strcat_s(char *destination, size_t size, const char *source);
errno_t wcscpy_s(WCHAR *destination, size_t size, const WCHAR *source);
errno_t wcscat_s(WCHAR *destination, size_t size, const WCHAR *source);

/* These take at most `count` characters. A count of (size_t)-1 takes what fits, and returns 80
 * (STRUNCATE) if that was not all. */
errno_t strncpy_s(char *destination, size_t size, const char *source, size_t count);
errno_t strncat_s(char *destination, size_t size, const char *source, size_t count);
errno_t wcsncpy_s(WCHAR *destination, size_t size, const WCHAR *source, size_t count);
errno_t wcsncat_s(WCHAR *destination, size_t size, const WCHAR *source, size_t count);

/* strtok_r, but a missing argument gives NULL and EINVAL. */
char *strtok_s(char *text, const char *separators, char **context);
WCHAR *wcstok_s(WCHAR *text, const WCHAR *separators, WCHAR **context);

/* The digits of `value` in a radix from 2 to 36. Only radix 10 shows a sign. */
errno_t _itoa_s(int value, char *destination, size_t size, int radix);
errno_t _ltoa_s(long value, char *destination, size_t size, int radix);
errno_t _ultoa_s(unsigned long value, char *destination, size_t size, int radix);
errno_t _i64toa_s(long long value, char *destination, size_t size, int radix);
errno_t _ui64toa_s(unsigned long long value, char *destination, size_t size, int radix);
errno_t _itow_s(int value, WCHAR *destination, size_t size, int radix);
errno_t _ltow_s(long value, WCHAR *destination, size_t size, int radix);
errno_t _ultow_s(unsigned long value, WCHAR *destination, size_t size, int radix);
errno_t _i64tow_s(long long value, WCHAR *destination, size_t size, int radix);
errno_t _ui64tow_s(unsigned long long value, WCHAR *destination, size_t size, int radix);

/* The length of the text, or -1 if it does not fit. */
int sprintf_s(char *destination, size_t size, const char *format, ...);
int swprintf_s(WCHAR *destination, size_t size, const WCHAR *format, ...);
int _vsprintf_s(char *destination, size_t size, const char *format, va_list arguments);
int _vswprintf_s(WCHAR *destination, size_t size, const WCHAR *format, va_list arguments);

/* Likewise, but text beyond `count` characters, or beyond the room if `count` is (size_t)-1, is cut off:
 * the rest stays, and the result is -1. */
int _snprintf_s(char *destination, size_t size, size_t count, const char *format, ...);
int _snwprintf_s(WCHAR *destination, size_t size, size_t count, const WCHAR *format, ...);
int _vsnprintf_s(char *destination, size_t size, size_t count, const char *format, va_list arguments);
int _vsnwprintf_s(WCHAR *destination, size_t size, size_t count, const WCHAR *format, va_list arguments);

#ifdef __cplusplus
}
#endif

#endif
