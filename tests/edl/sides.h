/* callees.c and scenarios.c are compiled into both the enclave and the app, so that each attribute runs
 * the same way in both directions. */
#pragma once

#ifdef IN_ENCLAVE
#include "attributes_t.h"
#define CALLEE(name) enclave_##name
#define CALL(name, ...) app_##name(__VA_ARGS__)
#define CALL_BARE(name) app_##name()
#else
#include "attributes_u.h"
#define CALLEE(name) app_##name
#define CALL(name, ...) enclave_##name(enclave_id, __VA_ARGS__)
#define CALL_BARE(name) enclave_##name(enclave_id)
#endif

NSGX_BEGIN_C

extern sgx_enclave_id_t enclave_id;

/* How many calls have reached a callee on this side. */
extern int served;

/* What a callee returns for a null pointer. */
enum {
    GOT_NULL = -1
};

/* Calls the other side and returns 0, or the line of scenarios.c whose expectation failed. */
struct scenario {
    const char *name;
    int (*run)(void);
};

extern const struct scenario scenarios[];
extern const size_t scenario_count;

NSGX_END_C
