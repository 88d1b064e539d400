/* The isolation levels, and their names in messages and policies. */
#ifndef NSGX_ABI_LEVEL_H
#define NSGX_ABI_LEVEL_H

#include <nsgx_level.h>

static inline const char *nsgx_level_name(enum nsgx_level level) {
    static const char *const names[NSGX_LEVEL_COUNT] = {"none", "process", "service", "vmpl"};
    return (unsigned)level < NSGX_LEVEL_COUNT ? names[level] : "unknown";
}

#endif
