/* Tells OpenSSL what the processor can do; without this it is five to eight times slower. OpenSSL's own
 * version runs from .init, which an enclave does not, and reads the environment. OPENSSL_ia32cap(3) has the
 * layout. */
#include "trts/runtime.h"

extern uint32_t OPENSSL_ia32cap_P[4];

/* Bits of leaf 1's EDX and ECX to which OpenSSL gives a meaning of its own. */
#define EDX_INITIALISED (1U << 10)
#define EDX_NETBURST (1U << 20)
#define EDX_INTEL (1U << 30)
#define ECX_XOP (1U << 11)

#define ECX_OSXSAVE (1U << 27)
#define ECX_NEEDING_AVX_STATE (1U << 12 | 1U << 28) /* FMA, AVX */
#define EBX_AVX2 (1U << 5)
#define EBX_AVX512 (1U << 16 | 1U << 17 | 1U << 21 | 1U << 30 | 1U << 31) /* F, DQ, IFMA, BW, VL */
#define AVX_STATE 0x06
#define AVX512_STATE 0xe6

static uint32_t enabled_state(uint32_t features) {
    uint32_t low = 0;
    if (features & ECX_OSXSAVE)
        __asm__("xgetbv" : "=a"(low) : "c"(0) : "edx");
    return low;
}

/* Before the enclave's own constructors, which may use cryptography. OpenSSL calls it again, harmlessly. */
__attribute__((constructor(101))) void OPENSSL_cpuid_setup(void) {
    enum {
        EAX,
        EBX,
        ECX,
        EDX
    };
    uint32_t vendor[4];
    uint32_t basic[4];
    uint32_t extended[4] = {0};
    nsgx_cpuid(0, 0, vendor);
    nsgx_cpuid(1, 0, basic);
    if (vendor[EAX] >= 7)
        nsgx_cpuid(7, 0, extended);

    const uint32_t state = enabled_state(basic[ECX]);
    if ((state & AVX512_STATE) != AVX512_STATE)
        extended[EBX] &= ~EBX_AVX512;
    if ((state & AVX_STATE) != AVX_STATE) {
        basic[ECX] &= ~ECX_NEEDING_AVX_STATE;
        extended[EBX] &= ~EBX_AVX2;
    }
    const bool intel = vendor[ECX] == 0x6c65746e; /* "ntel" */
    OPENSSL_ia32cap_P[0] =
        (basic[EDX] & ~(EDX_NETBURST | EDX_INTEL)) | EDX_INITIALISED | (intel ? EDX_INTEL : 0);
    OPENSSL_ia32cap_P[1] = basic[ECX] & ~ECX_XOP;
    OPENSSL_ia32cap_P[2] = extended[EBX];
    OPENSSL_ia32cap_P[3] = extended[ECX];
}
