/* An enclave with no runtime, which asks for every leaf with a real ENCLU and takes its `ms` straight
 * from app memory, as one that Intel's SDK built does. Its one command runs what the test describes. */
#pragma once

#include <stdint.h>

enum bare_ecall {
    BARE_EMPTY,
    BARE_COMMAND
};

enum bare_action {
    BARE_SCRATCH, /* result: two pages of the enclave's */
    BARE_ENCLU,   /* leaf, RBX, RCX, RDX */
    BARE_COPY,    /* destination, source, size */
    BARE_CALL,    /* address */
    BARE_OCALL    /* number, ms; the ECALL returns its status */
};

typedef struct bare_command {
    uint64_t action;
    uint64_t arguments[4];
    uint64_t notify; /* with AEX-Notify on; the handler then uses EDECCSSA */

    uint64_t result;
    uint64_t zero_flag;
    uint32_t exit_info; /* of a fault, which ends the action */
    uint32_t error_code;
    uint64_t fault_address;
    uint64_t notices;
} bare_command;
