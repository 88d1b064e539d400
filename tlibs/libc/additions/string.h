/* Intel's additions to <string.h>. */
#ifndef _ERRNO_T_DEFINED
#define _ERRNO_T_DEFINED
typedef int errno_t;
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A memset that is never optimised away. If count > size it fills `size` bytes and returns EOVERFLOW;
 * a null destination gives EINVAL. */
errno_t memset_s(void *destination, size_t size, int value, size_t count);

/* 1 if the bytes are equal and 0 if not, in a time that depends only on `count`. */
int consttime_memequal(const void *left, const void *right, size_t count);

/* On SGX these guard writes to app memory against stale-data leaks. Here they are the plain forms. */
void *memcpy_verw(void *destination, const void *source, size_t count);
void *memcpy_nochecks(void *destination, const void *source, size_t count);
void *memmove_verw(void *destination, const void *source, size_t count);
void *memset_verw(void *destination, int value, size_t count);
errno_t memset_verw_s(void *destination, size_t size, int value, size_t count);

#ifdef __cplusplus
}
#endif
