/* Stands in for a processor without AES, carry-less multiplication, SHA, AVX or ADX instructions. The
 * enclave is linked with --wrap=nsgx_cpuid. */
#include <stdint.h>

void __real_nsgx_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4]);

void __wrap_nsgx_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4]) {
    __real_nsgx_cpuid(leaf, subleaf, registers);
    if (leaf == 1)
        registers[2] = 0;
    if (leaf == 7)
        registers[1] = registers[2] = 0;
}
