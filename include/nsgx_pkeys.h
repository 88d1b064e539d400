/* Protection keys for an enclave's own pages, with Linux's names. Link libnsgx_tpkeys.a, and sign with
 * <PKRU>.
 *
 * They guard against mistakes, not against hostile code, which can set its own rights.
 * Each function returns -1 and sets errno if it fails. */
#ifndef NSGX_PKEYS_H
#define NSGX_PKEYS_H

#include <stddef.h>

#include "sgx_defs.h"

/* Rights. */
#ifndef PKEY_DISABLE_ACCESS
#define PKEY_DISABLE_ACCESS 1
#define PKEY_DISABLE_WRITE 2
#endif

/* Protections, spelled as <sys/mman.h> does, which only the POSIX headers have. */
#ifndef PROT_NONE
#define PROT_NONE 0
#define PROT_READ 1
#define PROT_WRITE 2
#define PROT_EXEC 4
#endif

NSGX_BEGIN_C

/* Makes 15 keys available. ENOTSUP if the processor, the signature or the mode gives none. */
int nsgx_pkeys_enable(void);

/* Takes the key off every page, and frees all keys. */
int nsgx_pkeys_disable(void);

/* Returns a key, to which this thread has those rights. `flags` is 0. ENOSPC if none is available. */
int pkey_alloc(unsigned int flags, unsigned int rights);

/* Pages keep the key, as on Linux. */
int pkey_free(int key);

/* This thread's rights to an allocated key. They stay with the TCS from one ECALL to the next. */
int pkey_set(int key, unsigned int rights);
int pkey_get(int key);

/* Gives whole pages of the enclave a protection, and an allocated key or 0. With -1 they keep their keys. */
int pkey_mprotect(void *address, size_t size, int protection, int key);

NSGX_END_C

#endif
