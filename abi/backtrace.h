/* What urts gives nsgx-backtrace: the signed image as descriptor 3, and this as descriptor 4, followed by
 * the stack's bytes. It answers with one message of text on the socket at descriptor 5. */
#ifndef NSGX_ABI_BACKTRACE_H
#define NSGX_ABI_BACKTRACE_H

#include "abi/leaves.h"

#define NSGX_BACKTRACE_TEXT_SIZE 16384

typedef struct nsgx_stack_snapshot {
    uint64_t image_address;
    uint64_t stack_address; /* of the first byte that follows */
    nsgx_registers registers;
} nsgx_stack_snapshot;

#endif
