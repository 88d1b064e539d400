/* Where the policy's rules for paths lie. */
#pragma once

#include "tlibs/posix/file.h"

struct root {
    const nsgx_rule *rule; /* null after the last */
    const char *path;      /* as in nsgx_place */
    size_t length;
    bool opens_tmp;
    int origin; /* how many directories above the start directory the rule begins, or -1 if it is absolute */
};

/* The first call places them, and ends the enclave if the start directory would weaken one. */
const struct root *nsgx_first_root(void);

static inline bool is_protected(const struct root *root) {
    return root->rule->kind == NSGX_RULE_PINNED || root->rule->kind == NSGX_RULE_ENCRYPTED;
}
