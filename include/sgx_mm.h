/* Dynamic memory in the enclave's user region. It needs <UserRegionSize> and bit 0 of <MiscSelect>.
 * Addresses and sizes are whole pages. Each function returns 0 or an errno. */
#ifndef SGX_MM_H_
#define SGX_MM_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_defs.h"

/* The flags of sgx_mm_alloc: one of the first three, then any others. */
#define SGX_EMA_RESERVE 0x1 /* addresses only, for a later allocation with SGX_EMA_FIXED */
#define SGX_EMA_COMMIT_NOW 0x2
#define SGX_EMA_COMMIT_ON_DEMAND 0x4 /* each page on first touch */
#define SGX_EMA_GROWSDOWN 0x10       /* hints, without effect */
#define SGX_EMA_GROWSUP 0x20
#define SGX_EMA_FIXED 0x40
#define SGX_EMA_ALLOC_FLAGS_SHIFT 0
#define SGX_EMA_ALLOC_FLAGS_MASK 0xff
#define SGX_EMA_ALLOC_FLAGS(flags) (flags)

#define SGX_EMA_PAGE_TYPE_SHIFT 8
#define SGX_EMA_PAGE_TYPE(type) ((type) << SGX_EMA_PAGE_TYPE_SHIFT)
#define SGX_EMA_PAGE_TYPE_MASK 0xff00
#define SGX_EMA_PAGE_TYPE_TCS 0x100
#define SGX_EMA_PAGE_TYPE_REG 0x200
#define SGX_EMA_PAGE_TYPE_TRIM 0x400
#define SGX_EMA_PAGE_TYPE_SS_FIRST 0x500 /* shadow stacks are not supported */
#define SGX_EMA_PAGE_TYPE_SS_REST 0x600

#define SGX_EMA_ALIGNMENT_SHIFT 24
#define SGX_EMA_ALIGNED(log2) ((unsigned int)(log2) << SGX_EMA_ALIGNMENT_SHIFT)
#define SGX_EMA_ALIGNMENT_MASK SGX_EMA_ALIGNED(0xff)
#define SGX_EMA_ALIGNMENT_64KB SGX_EMA_ALIGNED(16)
#define SGX_EMA_ALIGNMENT_16MB SGX_EMA_ALIGNED(24)
#define SGX_EMA_ALIGNMENT_4GB SGX_EMA_ALIGNED(32)

#define SGX_EMA_PROT_NONE 0x0
#define SGX_EMA_PROT_READ 0x1
#define SGX_EMA_PROT_WRITE 0x2
#define SGX_EMA_PROT_EXEC 0x4
#define SGX_EMA_PROT_READ_WRITE 0x3
#define SGX_EMA_PROT_READ_EXEC 0x5
#define SGX_EMA_PROT_MASK 0x7

/* What a fault handler returns. */
#define SGX_MM_EXCEPTION_CONTINUE_SEARCH 0
#define SGX_MM_EXCEPTION_CONTINUE_EXECUTION (-1)

typedef struct _sgx_pfinfo {
    uint64_t maddr;
    union _pfec {
        uint32_t errcd;
        __extension__ struct {
            uint32_t p : 1;
            uint32_t rw : 1; /* 1 for a write */
            uint32_t : 13;
            uint32_t sgx : 1;
            uint32_t : 16;
        };
    } pfec;
    uint32_t reserved;
} sgx_pfinfo;

typedef int (*sgx_enclave_fault_handler_t)(const sgx_pfinfo *fault, void *private_data);

NSGX_BEGIN_C

/* Readable, writable zero pages, at `address` if that is free. `handler`, if any, gets their page faults.
 * EEXIST: the fixed address is in use. EACCES: it is outside the enclave. ENOMEM: there is no room. */
int sgx_mm_alloc(void *address, size_t size, int flags, sgx_enclave_fault_handler_t handler,
                 void *private_data, void **result);
int sgx_mm_dealloc(void *address, size_t size);

/* Adds allocated pages ahead of their first touch, or gives them back while keeping their addresses. */
int sgx_mm_commit(void *address, size_t size);
int sgx_mm_uncommit(void *address, size_t size);

/* Adds on-demand pages with that content and those permissions, each page in one step. */
int sgx_mm_commit_data(void *address, size_t size, uint8_t *data, int permissions);

/* For committed pages only. */
int sgx_mm_modify_permissions(void *address, size_t size, int permissions);

/* Turns one committed, writable page into a TCS. No other change is allowed. */
int sgx_mm_modify_type(void *address, size_t size, int type);

NSGX_END_C

#endif
