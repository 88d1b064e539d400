#define WIDTH 32UL
#define KERNEL(name) nsgx_##name##_avx2
#define MASK_OF __builtin_ia32_pmovmskb256
#include "tlibs/libc/string/kernels.h"
