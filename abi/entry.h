/* What urts and trts say to each other in RDI and RSI. It is the protocol of Intel's SDK, with some
 * numbers and notes of our own. */
#ifndef NSGX_ABI_ENTRY_H
#define NSGX_ABI_ENTRY_H

#include "abi/sgx.h"

/* RDI on entry, as a 32-bit number. From 0 up it is an ECALL, with `ms` in RSI. */
enum nsgx_entry {
    NSGX_ENTRY_PARK = -80,        /* ours, and only through a channel */
    NSGX_ENTRY_PEAKS = -81,       /* ours; RSI: an nsgx_peaks to fill in, which the enclave does only once */
    NSGX_ENTRY_INITIALISE = -1,   /* RSI: nsgx_system_features */
    NSGX_ENTRY_OCALL_RETURN = -2, /* RSI: the OCALL's status */
    NSGX_ENTRY_EXCEPTION = -3,
    NSGX_ENTRY_MAKE_TCS = -4, /* RSI: points to the address of the new TCS */
    NSGX_ENTRY_UNINITIALISE = -5,
    NSGX_ENTRY_THREAD = -6 /* RSI: points to where the enclave may name a TCS to wake afterwards */
};

/* RDI on exit. From 0 up it is an OCALL, with `ms` in RSI. */
enum nsgx_exit {
    NSGX_EXIT_OPEN_CHANNEL = -80, /* these three are ours: see abi/channel.h */
    NSGX_EXIT_PARKED = -81,
    NSGX_EXIT_REWIND = -82,
    NSGX_EXIT_RETURN = -1,       /* RSI: the status */
    NSGX_EXIT_PAGES_ALLOC = -6,  /* RSI: nsgx_pages_ocall */
    NSGX_EXIT_PAGES_MODIFY = -7, /* RSI: nsgx_pages_ocall */
    NSGX_EXIT_SPAWN = -64        /* ours: start a thread that enters with NSGX_ENTRY_THREAD */
};

typedef struct nsgx_pages_ocall {
    int32_t result;
    uint64_t address;
    uint64_t size;
    uint32_t from; /* SECINFO flags */
    uint32_t to;
} nsgx_pages_ocall;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_pages_ocall) == 32);

/* In bytes, rounded up to pages, which is what an operating system sees of an enclave on SGX too. */
typedef struct nsgx_peaks {
    uint64_t heap;
    uint64_t stack; /* of the deepest thread */
} nsgx_peaks;

#define NSGX_FEATURE_EDMM (1ULL << 0)
#define NSGX_FEATURE_AEX_NOTIFY (1ULL << 1)
#define NSGX_FEATURE_HAS_SIZE (1ULL << 62) /* the fields from `size` on exist */
#define NSGX_FEATURE_LAST_WORD (1ULL << 63)

typedef struct __attribute__((packed)) nsgx_system_features {
    uint64_t old_cpu_features;
    uint32_t sdk_version; /* nsgx_sdk_version */
    uint64_t features;
    uint32_t cpuid[8][4]; /* by leaf */
    uint64_t sealed_key;
    uint64_t size;
    uint64_t cpu_features;
    uint32_t core_count;
} nsgx_system_features;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_system_features) == 176);

/* Our trts leaves a measured ELF note with the version of abi/leaves.h that it needs, as 32 bits. */
#define NSGX_NOTE_OWNER "NestedSGX"
#define NSGX_NOTE_ABI 1
#define NSGX_ABI_VERSION 1

#endif
