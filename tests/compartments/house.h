#pragma once

#define SECRET 0x5ec2e75ec2e7UL
#define THREAD_COUNT 3 /* as in house.xml */

enum place {
    DATA,
    HEAP,
    STACK,
    THREAD_LOCAL,
    CODE
};

enum deed {
    CALL_VAULT,
    CALL_CORE,
    PASS_INPUT_AT,
    PASS_OUTPUT_AT,
    PASS_ENDLESS_INPUT,
    FORGE_GATE,
    FORGE_ARGUMENTS_AT,
    FORGE_LEAF,
    FORGE_WAIT_AT,
    ASK_FOR_KEY,
    ASK_FOR_REPORT,
    SYSTEM_CALL,
    OWN_LEAF_BY_SYSTEM_CALL,
    ENCLU,
    RUN_HEAP,
    OVERFLOW_STACK,
    UNPROBED_FRAME,
    DOUBLE_FREE,
    FILL_HEAP,
    SPOIL_REGISTERS,
    ZERO_GS,
    READ_NOTICE,
    WRITE_NOTICE,
    MEET,
    SLEEP
};

/* The words of the loot region. */
enum loot {
    WANTED, /* an address, which the intruder reads as soon as a jump comes back to it */
    STOLEN,
    SLEEPING
};
