/* Handlers for faults in enclave code. Page faults and general protection faults reach them only if the
 * enclave is signed with bit 0 of MiscSelect. A `syscall` instruction is #UD. */
#ifndef _SGX_TRTS_EXCEPTION_H_
#define _SGX_TRTS_EXCEPTION_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_defs.h"

/* What a handler returns. */
#define EXCEPTION_CONTINUE_SEARCH 0
#define EXCEPTION_CONTINUE_EXECUTION (-1)

typedef enum _sgx_exception_vector_t {
    SGX_EXCEPTION_VECTOR_DE = 0,
    SGX_EXCEPTION_VECTOR_DB = 1,
    SGX_EXCEPTION_VECTOR_BP = 3,
    SGX_EXCEPTION_VECTOR_BR = 5,
    SGX_EXCEPTION_VECTOR_UD = 6,
    SGX_EXCEPTION_VECTOR_GP = 13,
    SGX_EXCEPTION_VECTOR_PF = 14,
    SGX_EXCEPTION_VECTOR_MF = 16,
    SGX_EXCEPTION_VECTOR_AC = 17,
    SGX_EXCEPTION_VECTOR_XM = 19
} sgx_exception_vector_t;

typedef enum _sgx_exception_type_t {
    SGX_EXCEPTION_HARDWARE = 3,
    SGX_EXCEPTION_SOFTWARE = 6
} sgx_exception_type_t;

typedef struct _cpu_context_t {
    uint64_t rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi;
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15;
    uint64_t rflags, rip;
} sgx_cpu_context_t;

typedef struct _exinfo_t {
    uint64_t faulting_address;
    uint32_t error_code;
    uint32_t reserved;
} sgx_misc_exinfo_t;

/* Execution continues from `cpu_context` and `xsave_area`, with any changes that a handler made. */
typedef struct _exception_info_t {
    sgx_cpu_context_t cpu_context;
    sgx_exception_vector_t exception_vector;
    sgx_exception_type_t exception_type;
    sgx_misc_exinfo_t exinfo;
    uint32_t exception_valid; /* 0 for an interrupt, which only AEX-Notify handlers see */
    uint32_t do_aex_mitigation;
    uint64_t xsave_size;
    uint64_t reserved[1];
    __extension__ uint8_t xsave_area[0];
} sgx_exception_info_t;

/* Runs on the faulting thread's stack. It may fault, make OCALLs, or never return. */
typedef int (*sgx_exception_handler_t)(sgx_exception_info_t *info);

NSGX_BEGIN_C

/* Adds a handler for all threads, ahead of the others if `first`. Returns a handle, or NULL. */
void *SGXAPI sgx_register_exception_handler(int first, sgx_exception_handler_t handler);

/* Returns 1, or 0 if the handle is not a registered one. */
int SGXAPI sgx_unregister_exception_handler(void *handle);

NSGX_END_C

#endif
