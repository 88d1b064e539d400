/* Reserved memory: whole pages outside the heap, which may be made executable. <ReservedMemMaxSize> sizes it.
 */
#ifndef _SGX_RSRV_MEM_MNGR_H_
#define _SGX_RSRV_MEM_MNGR_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_error.h"

#define SGX_PROT_NONE 0x0
#define SGX_PROT_READ 0x1
#define SGX_PROT_WRITE 0x2
#define SGX_PROT_EXEC 0x4

NSGX_BEGIN_C

/* Where it starts and how large it can get. One of the two may be NULL. */
sgx_status_t sgx_get_rsrv_mem_info(void **start, size_t *max_size);

/* Readable, writable zero pages, exactly at `address` unless that is NULL. With <ReservedMemExecutable> and
 * no dynamic memory they are also executable. On failure NULL, with errno EINVAL or ENOMEM. */
void *sgx_alloc_rsrv_mem_ex(void *address, size_t size);
void *sgx_alloc_rsrv_mem(size_t size);

/* Returns 0, or -1 with errno EINVAL. */
int sgx_free_rsrv_mem(void *address, size_t size);

/* SGX_PROT_EXEC needs dynamic memory or <ReservedMemExecutable>. */
sgx_status_t sgx_tprotect_rsrv_mem(void *address, size_t size, int permissions);

NSGX_END_C

#endif
