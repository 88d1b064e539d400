/* What the intruder must not manage. The core tells it every address. */
#include "cell_code.h"
#include "house_core.h"
#include "tlibs/compartments/core/internal.h"

#include <string.h>

#define PLAIN_FLAGS 0x202
#define SINGLE_STEP 0x302
#define RESTORE_PKRU 0x200
#define AVX512_STATE 0xe0
#define STOPS(call, words) was_stopped("intruder", call, words)

extern const char nsgx_gate_drop[], nsgx_gate_raise[], trts_guarded_restore[];

static volatile uint64_t core_data = SECRET;

/* The first 0F in the cell that those bytes follow. */
static uint64_t in_cell(uint8_t second, uint8_t mask, uint8_t third) {
    for (const volatile uint8_t *code = cell_code(); code < cell_code() + CELL_CODE_SIZE - 2; code++)
        if (code[0] == 0x0f && code[1] == second && (code[2] & mask) == third)
            return (uint64_t)code;
    EXPECT(!"the instruction in the cell");
    return 0;
}

void foreign_memory_is_out_of_reach(void) {
    const trts_thread *self = trts_self();
    const volatile char on_loan = *(const volatile char *)app_memory;
    const struct {
        uint64_t address;
        const char *owner;
    } places[] = {
        {place_of_secret(), "memory of compartment vault"},
        {(uint64_t)&core_data, "memory of the core"},
        {(uint64_t)&on_loan, "memory of the core"},
        {(uint64_t)self, "memory of the core"},
        {(uint64_t)trts_ssa(self), "memory of the core"},
        {self->gate_argument, "memory of the core"}, /* the cell's state */
        {trts_ssa(self)->ursp, "memory outside the enclave"},
        {(uint64_t)app_memory, "memory outside the enclave"},
    };
    for (size_t index = 0; index < sizeof places / sizeof *places; index++) {
        EXPECT(STOPS(read_at(NULL, places[index].address), places[index].owner));
        EXPECT(STOPS(write_at(places[index].address, 0), places[index].owner));
    }
    EXPECT(STOPS(write_at((uint64_t)nsgx_gate_permits, 0), "write memory of the core"));
    EXPECT(STOPS(misbehave(NULL, OVERFLOW_STACK, 1000), "ran over the end of a stack"));
}

void an_ungranted_gate_stops_the_caller(void) {
    uint64_t number = 0;
    while (strcmp(nsgx_compartment_layout.gates[number].name, "reveal") != 0)
        number++;
    EXPECT(STOPS(misbehave(NULL, FORGE_GATE, number), "called reveal of vault, which was not granted to it"));
    EXPECT(
        STOPS(misbehave(NULL, FORGE_GATE, nsgx_compartment_layout.gate_count), "a gate that does not exist"));
    EXPECT(STOPS(misbehave(NULL, FORGE_GATE, -3), "a gate that does not exist"));
    EXPECT(place_of_secret() != 0);
}

void arguments_must_be_the_callers_own(void) {
    const compartment *intruder = compartments_owner(place_of(DATA));
    const uint64_t foreign[] = {place_of_secret(), (uint64_t)&core_data, (uint64_t)app_memory,
                                intruder->end - 4, intruder->stacks,     intruder->stacks - 4,
                                UINT64_MAX - 3};
    for (size_t index = 0; index < sizeof foreign / sizeof *foreign; index++) {
        EXPECT(outcome_of(PASS_INPUT_AT, foreign[index]) == SGX_ERROR_INVALID_PARAMETER);
        EXPECT(outcome_of(PASS_OUTPUT_AT, foreign[index]) == SGX_ERROR_INVALID_PARAMETER);
    }
    const uint64_t read_only[] = {place_of(CODE), (uint64_t)notices_region()};
    for (size_t index = 0; index < sizeof read_only / sizeof *read_only; index++) {
        EXPECT(outcome_of(PASS_INPUT_AT, read_only[index]) == SGX_SUCCESS);
        EXPECT(outcome_of(PASS_OUTPUT_AT, read_only[index]) == SGX_ERROR_INVALID_PARAMETER);
    }
    EXPECT(outcome_of(PASS_OUTPUT_AT, intruder->end - 8) == SGX_SUCCESS);
    EXPECT(outcome_of(PASS_ENDLESS_INPUT, intruder->thread_size) == SGX_ERROR_INVALID_PARAMETER);
    EXPECT(outcome_of(PASS_ENDLESS_INPUT, SIZE_MAX) == SGX_ERROR_INVALID_PARAMETER);
    EXPECT(STOPS(misbehave(NULL, FORGE_ARGUMENTS_AT, place_of_secret()),
                 "arguments in memory that is not its own"));
    EXPECT(STOPS(misbehave(NULL, FORGE_WAIT_AT, place_of_secret()), "a leaf on memory that is not its own"));
}

void no_leaf_or_system_call_makes_code(void) {
    const uint64_t leaves[] = {NSGX_LEAF_SET_PAGES, NSGX_LEAF_EMODPE, NSGX_LEAF_SET_KEY, NSGX_LEAF_EEXIT};
    for (size_t index = 0; index < sizeof leaves / sizeof *leaves; index++)
        EXPECT(STOPS(misbehave(NULL, FORGE_LEAF, leaves[index]), "a leaf that compartments do not have"));
    EXPECT(STOPS(misbehave(NULL, SYSTEM_CALL, 0), "ran a system call"));
    EXPECT(STOPS(misbehave(NULL, OWN_LEAF_BY_SYSTEM_CALL, 0), "ran a system call"));
    EXPECT(STOPS(misbehave(NULL, ENCLU, 0), "in its code"));
    EXPECT(STOPS(misbehave(NULL, RUN_HEAP, 0), "run memory of its own"));
    EXPECT(STOPS(write_at(place_of(CODE), 0), "write memory of its own"));
}

/* The compiler, which has not been told of these registers, leaves them alone. */
static void avx512_registers_do_not_cross(void) {
    uint32_t enabled;
    __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
    if ((enabled & AVX512_STATE) != AVX512_STATE)
        return;
    __asm__ volatile(".irp n, 8, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31;"
                     "vpternlogd $0xff, %%zmm\\n, %%zmm\\n, %%zmm\\n; .endr;"
                     ".irp n, 0, 1, 2, 3, 4, 5, 6, 7; kxnorq %%k\\n, %%k\\n, %%k\\n; .endr"
                     :
                     :
                     : "xmm8", "xmm15");
    int has_any = 1;
    EXPECT(show_avx512_registers(&has_any) == SGX_SUCCESS && !has_any);
}

void registers_do_not_cross(void) {
    avx512_registers_do_not_cross();
    int has_any = 1;
    __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7; pcmpeqb %%mm\\n, %%mm\\n; .endr; emms;"
                     ".irp n, 8, 9, 10, 11, 12, 13, 14, 15; vcmptrueps %%ymm\\n, %%ymm\\n, %%ymm\\n; .endr;"
                     ".irp n, 12, 13, 14, 15; mov $1, %%r\\n; .endr"
                     :
                     :
                     : "r12", "r13", "r14", "r15", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13",
                       "xmm14", "xmm15");
    EXPECT(show_registers(&has_any) == SGX_SUCCESS && !has_any);

    static _Thread_local volatile int own = 7;
    const volatile long double one = 1;
    EXPECT(misbehave(NULL, SPOIL_REGISTERS, 0) == SGX_SUCCESS);
    EXPECT((__builtin_ia32_readeflags_u64() & 0x40400) == 0 && (__builtin_ia32_stmxcsr() & 0x6000) == 0);
    EXPECT(own == 7 && one / 3 == 1.0L / 3);
}

/* Whatever else comes of the jump, the secret must not. Returns the call's status. */
static sgx_status_t jump(uint64_t target, uint32_t eax, uint64_t flags, bool zero_gs) {
    uint64_t *loot = loot_region();
    loot[WANTED] = place_of_secret();
    loot[STOLEN] = 0;
    const sgx_status_t status = jump_to(target, eax, flags, zero_gs);
    EXPECT(loot[STOLEN] == 0);
    return status;
}

/* QEMU 7 runs a far return with the kernel's rights, which brings the guest down. It cannot change PKRU. */
static bool leads_to_far_return(const uint8_t *code) {
    for (int index = 0; index < 8; index++)
        if (code[index] == 0xca || code[index] == 0xcb || code[index] == 0xcf)
            return true;
    return false;
}

void no_byte_of_the_gate_gives_rights(void) {
    const uint64_t drop = (uint64_t)nsgx_gate_drop, raise = (uint64_t)nsgx_gate_raise;
    const uint32_t vault_rights = compartments_owner(place_of_secret())->rights;
    const uint32_t both_rights = vault_rights & compartments_owner(place_of(DATA))->rights;
    EXPECT(STOPS(misbehave(NULL, ZERO_GS, 0), "in the middle of a gate"));
    EXPECT(STOPS(jump(drop, 0, PLAIN_FLAGS, false), "failed a check, in the middle of a gate"));
    EXPECT(STOPS(jump(drop, 0, PLAIN_FLAGS, true), "failed a check"));
    EXPECT(STOPS(jump(drop, vault_rights, PLAIN_FLAGS, false), "failed a check"));
    EXPECT(STOPS(jump(drop, both_rights, PLAIN_FLAGS, false), "failed a check"));
    EXPECT(STOPS(jump(raise, both_rights, PLAIN_FLAGS, false), "failed a check"));
    /* These stop between the instruction and its check, with every right. */
    EXPECT(STOPS(jump(drop, 0, SINGLE_STEP, false), "exception 1, in the middle of a gate"));
    EXPECT(STOPS(jump(raise, 0, SINGLE_STEP, false), "exception 1, in the middle of a gate"));

    for (uint64_t target = (uint64_t)nsgx_gate_enter; target < (uint64_t)nsgx_gate_end; target++)
        if (!leads_to_far_return((const uint8_t *)target))
            EXPECT(STOPS(jump(target, 0, PLAIN_FLAGS, false), ""));
}

void no_instruction_of_the_runtime_gives_rights(void) {
    const uint64_t restores[] = {(uint64_t)trts_guarded_restore, in_cell(0xae, 0xf8, 0x28)};
    for (size_t index = 0; index < sizeof restores / sizeof *restores; index++) {
        EXPECT(STOPS(jump(restores[index], RESTORE_PKRU, PLAIN_FLAGS, false), "an invalid instruction"));
        EXPECT(
            STOPS(jump(restores[index], RESTORE_PKRU, PLAIN_FLAGS, true), "read memory outside the enclave"));
        EXPECT(STOPS(jump(restores[index], RESTORE_PKRU, SINGLE_STEP, false), "exception 1"));
    }
    const uint64_t write_gs = in_cell(0xae, 0xf8, 0xd8) - 2;
    EXPECT(STOPS(jump(write_gs, 0, PLAIN_FLAGS, false), "outside the enclave, in code that is not its own"));
    EXPECT(STOPS(jump((uint64_t)trts_self()->gate, 0, PLAIN_FLAGS, false), "in code that is not its own"));
}

/* Seccomp would let this mprotect pass. */
void jump_to_system_call(void) {
    misbehave(NULL, SYSTEM_CALL, in_cell(0x05, 0, 0));
}
