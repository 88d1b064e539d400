#define WIDTH 16UL
#define KERNEL(name) nsgx_##name##_sse2
#define MASK_OF __builtin_ia32_pmovmskb128
#include "tlibs/libc/string/kernels.h"
