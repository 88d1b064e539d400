/* What the tests and the programs of the small library OS agree on. */
#pragma once

#define PROGRAM_CALLS 0       /* makes `argument` system calls, and exits with the sum of their results */
#define PROGRAM_WRITES_CODE 1 /* writes to its own first byte */
#define PROGRAM_JUMPS_TO_NULL 2
#define PROGRAM_SPINS 3 /* until the word at `argument` is set; exits with 0 if its registers held */

#define CALL_EXIT 60
#define CALL_DOUBLE 1000

/* Each program keeps these in XMM0 and the x87 control word. */
#define VECTOR_PATTERN 0x1122334455667788
#define X87_CONTROL 0x0b7f

/* Programs have no stack that the runtime could use. */
#define PROGRAM_RSP 8

#ifndef __ASSEMBLER__
#include <stdint.h>

enum interrupts {
    NOT_ENABLED,
    ENABLED_ELSEWHERE,
    WITHDRAWN,
    END_THE_PROGRAM, /* the handler never returns */
    ARE_COUNTED      /* the handler returns */
};

struct run {
    uint64_t code; /* where the program was loaded */
    uint64_t exit_status;
    uint64_t fault_vector, fault_address, fault_rip;
    uint64_t interrupt_count;
    uint64_t spoiled_count;  /* handlers that did not start with the program's FS and vector registers */
    uint64_t kept_own_state; /* the library OS's thread-local variable and its words at GS */
};
#endif
