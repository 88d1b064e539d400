/* The policy that was linked into this enclave. It is measured, so it needs no checking. */
#pragma once

#include "abi/posix_policy.h"

#include <stdbool.h>

/* Absent if no policy was given. */
extern const nsgx_policy_header nsgx_policy __attribute__((weak, visibility("default")));

static inline uint32_t policy_rule_count(void) {
    return &nsgx_policy ? nsgx_policy.rule_count : 0;
}

static inline bool policy_has(enum nsgx_policy_setting setting) {
    return &nsgx_policy && (nsgx_policy.settings & setting);
}

/* The first, given null. Call it policy_rule_count() times. */
static inline const nsgx_rule *policy_rule_after(const nsgx_rule *rule) {
    uintptr_t address = rule ? (uintptr_t)rule + rule->size : (uintptr_t)&nsgx_policy + sizeof nsgx_policy;
    /* The compiler must not take the header for the whole object. */
    __asm__("" : "+r"(address));
    return (const nsgx_rule *)address;
}
