/* The loops behind the string functions. kernels.h is compiled once for each vector width. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A flag and not a table of pointers, because memcpy must work before relocation. */
extern bool nsgx_strings_use_avx2 __attribute__((visibility("hidden")));

#define DECLARE_KERNEL(result, name, ...)                                                                    \
    __attribute__((visibility("hidden"))) result nsgx_##name##_sse2(__VA_ARGS__);                            \
    __attribute__((visibility("hidden"))) result nsgx_##name##_avx2(__VA_ARGS__)

DECLARE_KERNEL(void *, memmove, void *destination, const void *source, size_t size);
DECLARE_KERNEL(void *, memset, void *destination, int value, size_t size);
DECLARE_KERNEL(int, memcmp, const void *left, const void *right, size_t size);
DECLARE_KERNEL(void *, memchr, const void *memory, int value, size_t size);
DECLARE_KERNEL(void *, memrchr, const void *memory, int value, size_t size);
DECLARE_KERNEL(size_t, strlen, const char *text);
DECLARE_KERNEL(char *, strchrnul, const char *text, int value);
DECLARE_KERNEL(char *, strrchr, const char *text, int value);
DECLARE_KERNEL(int, strcmp, const char *left, const char *right);
DECLARE_KERNEL(int, strncmp, const char *left, const char *right, size_t limit);

/* The first place where these two characters, neither of them zero, follow each other. */
DECLARE_KERNEL(char *, find_pair, const char *text, char first, char second);

/* The length of the prefix that consists of the set's members, or of other characters. */
DECLARE_KERNEL(size_t, span, const char *text, const char *set, bool of_members);

#define CALL_KERNEL(name, ...)                                                                               \
    (__builtin_expect(nsgx_strings_use_avx2, 1) ? nsgx_##name##_avx2(__VA_ARGS__)                            \
                                                : nsgx_##name##_sse2(__VA_ARGS__))
