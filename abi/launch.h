/* What a cell is made from. The monitor writes it; the app only proposes the addresses.
 *
 * Beside the enclave's own range, app and cell reserve one more area at the same address:
 *
 *   | cell code | plan | spare homes | control slot | slot 0 | slot 1 | ... | shared heap |
 *                                    '------------ the marshalling buffer ------------'
 *
 * A slot serves one TCS: a guard page, then the untrusted stack, which grows down from the mailbox at its
 * top.
 *
 * An app that holds an older libsgx_urts.a computes all of this itself, and gets today's monitor. So no size
 * or place here may change. */
#ifndef NSGX_ABI_LAUNCH_H
#define NSGX_ABI_LAUNCH_H

#include "abi/mailbox.h"

#define NSGX_CELL_CODE_SIZE 0x8000UL
#define NSGX_CONTROL_SLOT_SIZE 0x10000UL
#define NSGX_USER_SPACE_END 0x7ffffffff000UL

/* A home holds one cell thread's stack and state. Intel's layout leaves a gap after each thread's SSA
 * frames, and homes go there, inside the enclave's range, where no ECALL argument may point:
 *
 *   | SSA | guard page | this thread's home | the control thread's, in the first gap only | guard page |
 *
 * An enclave without such gaps gets spare homes outside its range, and the level `none`. */
#define NSGX_GAP_SIZE 0x10000UL
#define NSGX_HOME_SIZE 0x7000UL

typedef struct nsgx_area {
    uint64_t base; /* a multiple of NSGX_CELL_CODE_SIZE */
    uint64_t slot_count;
    uint64_t slot_size;
    uint64_t shared_heap_size;
} nsgx_area;

/* Home 0 is the control thread's. Each has a guard page below it. */
static inline uint64_t nsgx_spare_home(const nsgx_area *area, uint64_t index) {
    return area->base + NSGX_CELL_CODE_SIZE + 2 * NSGX_PAGE_SIZE + index * (NSGX_HOME_SIZE + NSGX_PAGE_SIZE);
}

static inline uint64_t nsgx_buffer_base(const nsgx_area *area) {
    return nsgx_spare_home(area, area->slot_count + 1);
}

/* Also the top of the control slot, for index 0. */
static inline uint64_t nsgx_slot_base(const nsgx_area *area, uint64_t index) {
    return nsgx_buffer_base(area) + NSGX_CONTROL_SLOT_SIZE + index * area->slot_size;
}

static inline nsgx_mailbox *nsgx_control_mailbox(const nsgx_area *area) {
    return (nsgx_mailbox *)(nsgx_slot_base(area, 0) - NSGX_MAILBOX_SIZE);
}

static inline nsgx_mailbox *nsgx_slot_mailbox(const nsgx_area *area, uint64_t index) {
    return (nsgx_mailbox *)(nsgx_slot_base(area, index + 1) - NSGX_MAILBOX_SIZE);
}

static inline uint64_t nsgx_shared_heap_base(const nsgx_area *area) {
    return nsgx_slot_base(area, area->slot_count);
}

static inline uint64_t nsgx_area_end(const nsgx_area *area) {
    return nsgx_shared_heap_base(area) + area->shared_heap_size;
}

/* The descriptors that a cell starts with. It moves each to NSGX_CELL_FD(its index). */
enum nsgx_cell_file {
    NSGX_FILE_MONITOR,  /* a socket: see abi/monitor.h */
    NSGX_FILE_LIFELINE, /* a pipe; the kernel kills the cell when the monitor's end closes */
    NSGX_FILE_EPCM,     /* two bytes for each page of the image, then room to stage any page */
    NSGX_FILE_WINDOW,   /* app pages on loan */
    NSGX_FILE_KEPT_COUNT,
    NSGX_FILE_PAGES = NSGX_FILE_KEPT_COUNT, /* the plan, its regions, and their content */
    NSGX_FILE_BUFFER,
    NSGX_FILE_COUNT
};
/* In `device` mode, which lends nothing, the app puts the driver in the window's place. */
#define NSGX_FILE_DRIVER NSGX_FILE_WINDOW
#define NSGX_CELL_FD(file) (3 + (file))
/* The kernel's map of a cloneable cell's pages, if it could open that. */
#define NSGX_PAGE_MAP_FD NSGX_CELL_FD(NSGX_FILE_COUNT)

#define NSGX_WINDOW_SIZE (68UL << 20)

/* A page's byte in the EPCM file: SECINFO's low six bits, and a type. */
#define NSGX_EPCM_TYPE 0xc0U
#define NSGX_EPCM_ABSENT 0x00U
#define NSGX_EPCM_TCS 0x40U
#define NSGX_EPCM_REG 0x80U
#define NSGX_EPCM_TRIM 0xc0U
#define NSGX_EPCM_GAP 0x01U /* absent to the enclave, but in use by the cell */

/* Pages to map privately at the start. */
typedef struct nsgx_region {
    uint64_t address;
    uint64_t size;
    uint64_t file_offset; /* in the pages file; 0 for zero pages */
    uint64_t protection;
} nsgx_region;

#define NSGX_PLAN_DEBUG 0x01U
#define NSGX_PLAN_SHARED 0x02U  /* the cell shares the app's memory */
#define NSGX_PLAN_LENDING 0x04U /* it may ask for app pages */
#define NSGX_PLAN_RAW 0x08U     /* the loader brought its own pages and speaks its own protocol */
#define NSGX_PLAN_SPARE_HOMES 0x10U
#define NSGX_PLAN_AEX_NOTIFY 0x20U
#define NSGX_PLAN_EXINFO 0x40U
#define NSGX_PLAN_DEVICE 0x80U   /* with _SHARED: it enters through the driver (abi/driver.h) */
#define NSGX_PLAN_NO_PKRU 0x100U /* only in a request: leave protection keys out of XFRM */
#define NSGX_PLAN_KEYS 0x10000U  /* the cell takes every protection key, for the enclave to use */
/* 0x20000 is in abi/compartments.h, which assembly reads. */

/* The monitor's, from the enclave's notes. See abi/cloning.h and abi/regions.h. */
#define NSGX_PLAN_CLONEABLE 0x1000U
#define NSGX_PLAN_COPY 0x2000U
#define NSGX_PLAN_PEER_REGIONS 0x4000U
/* The cells that the monitor sends files to while they run. */
#define NSGX_PLAN_TAKES_FILES (NSGX_PLAN_CLONEABLE | NSGX_PLAN_PEER_REGIONS)

/* The first page of the pages file. The cell keeps it mapped, read-only, after its code. */
typedef struct nsgx_plan {
    uint64_t control_home;
    nsgx_range range; /* ELRANGE */
    nsgx_range image; /* the part of it that can hold pages */
    nsgx_area area;
    uint64_t xfrm;
    uint32_t xsave_size;
    uint32_t ssa_frame_size;
    uint32_t flags;
    uint32_t region_count;
    uint64_t regions_offset; /* in the pages file */
} nsgx_plan;

/* After the pages' states. Only a cloneable enclave uses this table: see cell/cloning/sources.c. */
static inline uint64_t nsgx_epcm_sources_offset(const nsgx_plan *plan) {
    return (plan->image.size / NSGX_PAGE_SIZE + NSGX_PAGE_SIZE - 1) & ~(NSGX_PAGE_SIZE - 1);
}

static inline uint64_t nsgx_epcm_staging_offset(const nsgx_plan *plan) {
    return 2 * nsgx_epcm_sources_offset(plan);
}

/* Executable pages are also readable, since the cell must read an instruction that trapped. */
static inline uint64_t nsgx_protection(uint64_t permissions) {
    permissions &= NSGX_SECINFO_PERMISSIONS;
    return permissions ? permissions | NSGX_SECINFO_R : 0;
}

#endif
