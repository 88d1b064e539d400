/* The compiler's x86 intrinsics. Its own include folder must be on the
 * search path: -idirafter $(cc -print-file-name=include). */
#ifndef _SGX_INTRIN_H_
#define _SGX_INTRIN_H_

#include <x86intrin.h>

#endif
