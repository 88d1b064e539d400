/* The BSD spellings of the byte-order macros. */
#ifndef _SYS_ENDIAN_H_
#define _SYS_ENDIAN_H_

#include <endian.h>

#define _LITTLE_ENDIAN LITTLE_ENDIAN
#define _BIG_ENDIAN BIG_ENDIAN
#define _PDP_ENDIAN PDP_ENDIAN
#define _BYTE_ORDER BYTE_ORDER

#endif
