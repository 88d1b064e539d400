#pragma once

#include "expect.h"
#include "house_t.h"

#include <nsgx_compartments.h>
#include <stdbool.h>

extern const void *app_memory;

/* Whether a call with that status stopped the compartment with those words. Restarts it. */
bool was_stopped(const char *name, sgx_status_t status, const char *words);

/* In the intruder, and in the vault. */
uint64_t place_of(enum place place);
uint64_t place_of_secret(void);

/* Of a deed that must not stop the intruder. */
int outcome_of(enum deed deed, uint64_t operand);

/* house_guards.c */
void foreign_memory_is_out_of_reach(void);
void an_ungranted_gate_stops_the_caller(void);
void arguments_must_be_the_callers_own(void);
void no_leaf_or_system_call_makes_code(void);
void registers_do_not_cross(void);
void no_byte_of_the_gate_gives_rights(void);
void no_instruction_of_the_runtime_gives_rights(void);
