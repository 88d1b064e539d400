/* What sgx_sign writes for the loader (metadata) and for the enclave (g_global_data), in the format of
 * Intel's SDK 2.20. g_global_data is measured. Of the metadata only SIGSTRUCT is signed: the rest is
 * trusted just as far as it shapes the measurement. */
#ifndef NSGX_ABI_METADATA_H
#define NSGX_ABI_METADATA_H

#include "abi/sgx.h"

/* An enclave reserves room for its metadata as the only note of a section that is not loaded. */
#define NSGX_METADATA_SECTION ".note.sgxmeta"
#define NSGX_METADATA_NOTE_OWNER "sgx_metadata"
#define NSGX_METADATA_NOTE_TYPE 1
#define NSGX_METADATA_NOTE_SIZE 0x5000

#define NSGX_METADATA_MAGIC 0x86A80294635D0E4CULL

/* Major 1 needs no dynamic memory (EDMM); 2 and 3 are Intel's two generations of it. */
#define NSGX_METADATA_VERSION(major, minor) ((uint64_t)(major) << 32 | (minor))
#define NSGX_METADATA_STATIC NSGX_METADATA_VERSION(1, 4)
#define NSGX_METADATA_DYNAMIC NSGX_METADATA_VERSION(3, 0)
/* Added to the major version when the enclave has an ELRANGE. */
#define NSGX_METADATA_ELRANGE_STEP 10

#define NSGX_TCS_POLICY_BIND 0
#define NSGX_TCS_POLICY_UNBIND 1

/* Bytes of a metadata block, counted from its start. */
typedef struct nsgx_directory {
    uint32_t offset;
    uint32_t size;
} nsgx_directory;

/* The start of a block. Blocks follow each other in the note; a loader picks one by its version. */
typedef struct nsgx_metadata {
    uint64_t magic;
    uint64_t version;
    uint32_t size; /* of the block, with its tables */
    uint32_t tcs_policy;
    uint32_t ssa_frame_pages;
    uint32_t max_save_buffer_size;
    uint32_t desired_misc_select;
    uint32_t tcs_min_pool;
    uint64_t enclave_size;
    sgx_attributes_t attributes;
    nsgx_sigstruct sigstruct;
    nsgx_directory patches;
    nsgx_directory layout;
} nsgx_metadata;
NSGX_ASSERT_LAYOUT(offsetof(nsgx_metadata, sigstruct) == 64);
NSGX_ASSERT_LAYOUT(sizeof(nsgx_metadata) == 1888);

/* An address range larger than the image. A third nsgx_directory, after the two above, locates it. */
typedef struct nsgx_elrange {
    uint64_t image_address;
    uint64_t start;
    uint64_t size;
} nsgx_elrange;

/* Copies bytes of the block over bytes of the file before they are loaded. */
typedef struct nsgx_patch {
    uint64_t file_offset;
    uint32_t source;
    uint32_t size;
    uint32_t reserved[4];
} nsgx_patch;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_patch) == 32);

/* What a layout entry is for. MIN parts always exist, INIT parts exist unless dynamic memory can add
 * them later, and MAX and DYN parts need dynamic memory. */
#define NSGX_LAYOUT_GROUP 0x1000
enum nsgx_layout_id {
    NSGX_LAYOUT_SEGMENT = 0, /* not in any table: pages of the ELF file */
    NSGX_LAYOUT_HEAP_MIN = 1,
    NSGX_LAYOUT_HEAP_INIT = 2,
    NSGX_LAYOUT_HEAP_MAX = 3,
    NSGX_LAYOUT_TCS = 4,
    NSGX_LAYOUT_TD = 5,
    NSGX_LAYOUT_SSA = 6,
    NSGX_LAYOUT_STACK_MAX = 7,
    NSGX_LAYOUT_STACK_MIN = 8,
    NSGX_LAYOUT_THREAD_GROUP = NSGX_LAYOUT_GROUP | 9,
    NSGX_LAYOUT_GUARD = 10,
    NSGX_LAYOUT_TCS_DYN = 14,
    NSGX_LAYOUT_TD_DYN = 15,
    NSGX_LAYOUT_SSA_DYN = 16,
    NSGX_LAYOUT_STACK_DYN_MAX = 17,
    NSGX_LAYOUT_STACK_DYN_MIN = 18,
    NSGX_LAYOUT_THREAD_GROUP_DYN = NSGX_LAYOUT_GROUP | 19,
    NSGX_LAYOUT_RSRV_MIN = 20,
    NSGX_LAYOUT_RSRV_INIT = 21,
    NSGX_LAYOUT_RSRV_MAX = 22,
    NSGX_LAYOUT_USER_REGION = 23
};

/* What happens to a layout entry's pages. */
#define NSGX_PAGE_EADD 0x01        /* added at load, which measures their place and permissions */
#define NSGX_PAGE_EEXTEND 0x02     /* their content is measured too */
#define NSGX_PAGE_EREMOVE 0x04     /* added for the measurement's sake, then removed before EINIT */
#define NSGX_PAGE_POST_ADD 0x08    /* the enclave may add them while it runs */
#define NSGX_PAGE_POST_REMOVE 0x10 /* the enclave trims them as it initialises, given dynamic memory */
#define NSGX_PAGE_DYN_THREAD 0x20  /* part of a thread that is made on demand */
#define NSGX_PAGE_GROW_DOWN 0x40

typedef struct nsgx_layout_entry {
    uint16_t id;
    uint16_t attributes;
    uint32_t page_count;
    uint64_t offset;         /* from the image's base */
    uint32_t content_size;   /* or, with no content_offset, a word that fills the pages */
    uint32_t content_offset; /* from the start of the block */
    uint64_t secinfo_flags;
} nsgx_layout_entry;

/* Repeats the entries just before it, each time one step further on. */
typedef struct nsgx_layout_group {
    uint16_t id; /* has NSGX_LAYOUT_GROUP set */
    uint16_t entry_count;
    uint32_t repeat_count;
    uint64_t step;
    uint32_t reserved[4];
} nsgx_layout_group;

typedef union nsgx_layout {
    nsgx_layout_entry entry;
    nsgx_layout_group group;
} nsgx_layout;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_layout) == 32);

/* The interface version that a loader passes to an enclave as it initialises. */
enum nsgx_sdk_version {
    NSGX_SDK_VERSION_1_5,
    NSGX_SDK_VERSION_2_0,
    NSGX_SDK_VERSION_2_1,
    NSGX_SDK_VERSION_2_2,
    NSGX_SDK_VERSION_2_3,
    NSGX_SDK_VERSION_3_0
};

#define NSGX_THREAD_UTILITY 0x1

/* Each thread's block, at its TCS's OGSBASE. In the template, addresses count from the TCS. */
typedef struct nsgx_thread_data {
    uint64_t self;
    uint64_t last_sp;
    uint64_t stack_base; /* the high end */
    uint64_t stack_limit;
    uint64_t first_ssa_gpr;
    uint64_t stack_guard; /* where compilers look for the stack protector's word */
    uint64_t flags;
    uint64_t xsave_size;
    uint64_t last_error;
    uint64_t aex_mitigation_list;
    uint64_t aex_notify_flag;
    uint64_t first_ssa_xsave;
    uint64_t next;
    uint64_t tls_address;
    uint64_t tls_array;
    int64_t exception_flag;
    uint64_t cxx_thread_info[6];
    uint64_t stack_commit_address;
    uint32_t aex_notify_entropy_cache;
    int32_t aex_notify_entropy_remaining;
} nsgx_thread_data;
NSGX_ASSERT_LAYOUT(offsetof(nsgx_thread_data, stack_guard) == 0x28);
NSGX_ASSERT_LAYOUT(sizeof(nsgx_thread_data) == 192);

#define NSGX_LAYOUT_CAPACITY 43
#define NSGX_GLOBAL_DATA_VERSION 0x0000000200140064ULL /* 2.20.100 */

/* The dynamic symbol g_global_data. A runtime defines it in the file (not in .bss) with `sdk_version`
 * set to NSGX_GLOBAL_DATA_VERSION, which sgx_sign checks. Loading replaces all of it, that field with zero.
 */
typedef struct nsgx_global_data {
    uint64_t sdk_version;
    uint64_t enclave_size;
    uint64_t heap_offset;
    uint64_t heap_size; /* the MIN and INIT parts */
    uint64_t reserved_offset;
    uint64_t reserved_size;
    uint64_t reserved_executable;
    uint64_t tcs_policy;
    uint64_t tcs_max_count;
    uint64_t tcs_count;
    nsgx_thread_data thread_template;
    nsgx_tcs tcs_template; /* OSSA, OFSBASE and OGSBASE count from the TCS */
    uint32_t layout_count;
    uint32_t reserved;
    nsgx_layout layout[NSGX_LAYOUT_CAPACITY];
    nsgx_elrange elrange; /* without one: 0, 0 and enclave_size */
    uint64_t edmm_overhead;
} nsgx_global_data;
NSGX_ASSERT_LAYOUT(offsetof(nsgx_global_data, thread_template) == 80);
NSGX_ASSERT_LAYOUT(sizeof(nsgx_global_data) == 1760);

#endif
