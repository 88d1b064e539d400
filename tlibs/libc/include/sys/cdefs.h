/* Declaration macros that code written for Intel's or a BSD C library expects. */
#ifndef _SYS_CDEFS_H_
#define _SYS_CDEFS_H_

#ifdef __cplusplus
#define __BEGIN_DECLS extern "C" {
#define __END_DECLS }
#else
#define __BEGIN_DECLS
#define __END_DECLS
#endif

#define __CONCAT(left, right) left##right
#define __STRING(text) #text
#define __GNUC_PREREQ__(major, minor) (__GNUC__ * 1000 + __GNUC_MINOR__ >= (major)*1000 + (minor))
#define __predict_true(condition) __builtin_expect(!!(condition), 1)
#define __predict_false(condition) __builtin_expect(!!(condition), 0)

#define _TLIBC_CDECL_
#define _TLIBC_THREAD_
#define _TLIBC_NORETURN_ __attribute__((__noreturn__))
#define _TLIBC_DEPRECATED_(name) __attribute__((__deprecated__))
#define _TLIBC_DEPRECATED_FUNCTION_(...)
#define _GCC_PRINTF_FORMAT_(format, first) __attribute__((__format__(__printf__, format, first)))

#endif
