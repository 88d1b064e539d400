/* What the gates that sgx_edger8r writes ask of the runtime. Applications have no need of this file. */
#ifndef NSGX_EDGE_GATES_H
#define NSGX_EDGE_GATES_H

#include "nsgx_edge.h"

NSGX_BEGIN_C

/* A compartment or a region. Sets of areas have a bit for each, by its place in the layout. */
typedef struct nsgx_area_plan {
    const char *name;
    const char *file; /* a compartment's ELF file; NULL for a region */
    size_t size;      /* of the heap, or of the region */
    size_t stack_size;
    uint32_t readable;
    uint32_t writable;
    int has_keys;
} nsgx_area_plan_t;

struct nsgx_area_state;

#define NSGX_CORE (-1)

typedef void nsgx_bridge_t(void *ms);

typedef struct nsgx_gate_plan {
    const char *name;
    int owner;        /* an area, or NSGX_CORE */
    uint32_t callers; /* besides the core */
    size_t ms_size;
    size_t result_size; /* the result leads `ms` */
    /* Copies a caller's `ms`, which has been found to be its own, and goes on to nsgx_cross. */
    sgx_status_t (*relay)(const struct nsgx_area_state *caller, void *ms);
    nsgx_bridge_t *bridge; /* if the owner is the core */
} nsgx_gate_plan_t;

typedef struct nsgx_compartment_layout {
    const nsgx_area_plan_t *areas;
    size_t area_count;
    const nsgx_gate_plan_t *gates;
    size_t gate_count;
} nsgx_compartment_layout_t;

/* In the core, which is the caller if that is NULL. `ms` is the core's copy, and holds the buffers' slots. */
extern const nsgx_compartment_layout_t nsgx_compartment_layout;
sgx_status_t nsgx_cross(const struct nsgx_area_state *caller, unsigned gate, void *ms, nsgx_buffer_t *buffers,
                        size_t count);

/* In a compartment. The table has an entry for each gate of the enclave. */
extern nsgx_bridge_t *const nsgx_bridges[];
sgx_status_t nsgx_request_gate(unsigned gate, void *ms);

/* In both. */
void *nsgx_area_address(unsigned area);

NSGX_END_C

#endif
