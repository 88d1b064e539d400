/* In place of the header by which OpenSSL 3.2 and later get struct timeval. The strict headers have no
 * <sys/time.h>, and OpenSSL's own need only the name. */
#pragma once

#if __has_include(<sys/time.h>)
#include <sys/time.h>
#else
struct timeval;
#endif
