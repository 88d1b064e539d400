/* The SDK's gate, with a write that changes nothing for each WRPKRU. WRGSBASE too lets no later instruction
 * overtake it, and on AMD's processors takes about as long. R9 is free at both places. */
.macro wrpkru
    mov %gs:0, %r9
    wrgsbase %r9
.endm

#include "tlibs/compartments/core/gate.S"
