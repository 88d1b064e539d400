/* SGX's architectural structures (Intel SDM, volume 3D), for 64-bit enclaves. The ones that programs
 * name themselves (REPORT, KEYREQUEST, ATTRIBUTES) are in include/. */
#ifndef NSGX_ABI_SGX_H
#define NSGX_ABI_SGX_H

#include <sgx_attributes.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define NSGX_ASSERT_LAYOUT(condition) static_assert(condition, #condition)
#else
#define NSGX_ASSERT_LAYOUT(condition) _Static_assert(condition, #condition)
#endif

#define NSGX_PAGE_SIZE 4096UL

/* SECINFO.FLAGS: a page's permissions, state and type. The permissions equal mmap's PROT_ bits. */
#define NSGX_SECINFO_R 0x001UL
#define NSGX_SECINFO_W 0x002UL
#define NSGX_SECINFO_X 0x004UL
#define NSGX_SECINFO_PERMISSIONS 0x007UL
#define NSGX_SECINFO_PENDING 0x008UL
#define NSGX_SECINFO_MODIFIED 0x010UL
#define NSGX_SECINFO_PR 0x020UL /* permissions were restricted */
#define NSGX_SECINFO_TYPE 0xff00UL
#define NSGX_SECINFO_TCS 0x100UL
#define NSGX_SECINFO_REG 0x200UL
#define NSGX_SECINFO_TRIM 0x400UL

/* Instructions want it aligned to 64 bytes. */
typedef struct nsgx_secinfo {
    uint64_t flags;
    uint64_t reserved[7];
} nsgx_secinfo;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_secinfo) == 64);

/* SECS, as a loader passes it to ECREATE. */
typedef struct nsgx_secs {
    uint64_t size;
    uint64_t base;
    uint32_t ssa_frame_pages;
    uint32_t misc_select;
    uint8_t reserved1[24];
    sgx_attributes_t attributes;
    uint8_t mr_enclave[32];
    uint8_t reserved2[32];
    uint8_t mr_signer[32];
    uint8_t reserved3[32];
    uint8_t config_id[64];
    uint16_t isv_prod_id;
    uint16_t isv_svn;
    uint16_t config_svn;
    uint8_t reserved4[3834];
} nsgx_secs;
NSGX_ASSERT_LAYOUT(offsetof(nsgx_secs, attributes) == 48);
NSGX_ASSERT_LAYOUT(offsetof(nsgx_secs, config_id) == 192);
NSGX_ASSERT_LAYOUT(sizeof(nsgx_secs) == NSGX_PAGE_SIZE);

#define NSGX_TCS_DBGOPTIN 0x1UL
#define NSGX_TCS_AEXNOTIFY 0x2UL

/* The start of a TCS page; the rest of the page is zero. Offsets count from SECS.BASEADDR. */
typedef struct nsgx_tcs {
    uint64_t state;
    uint64_t flags;
    uint64_t ossa; /* the first SSA frame */
    uint32_t cssa; /* frames in use */
    uint32_t nssa; /* frames in all */
    uint64_t oentry;
    uint64_t aep;
    uint64_t ofs_base;
    uint64_t ogs_base;
    uint32_t fs_limit;
    uint32_t gs_limit;
} nsgx_tcs;
NSGX_ASSERT_LAYOUT(offsetof(nsgx_tcs, oentry) == 32);
NSGX_ASSERT_LAYOUT(sizeof(nsgx_tcs) == 72);

/* EXITINFO: the vector in bits 0-7, then how the exception arose. */
#define NSGX_EXITINFO_VECTOR 0xffU
#define NSGX_EXITINFO_TYPE 0x700U
#define NSGX_EXITINFO_TYPE_SHIFT 8
#define NSGX_EXITINFO_HARDWARE 0x300U
#define NSGX_EXITINFO_SOFTWARE 0x600U
#define NSGX_EXITINFO_VALID 0x80000000U

/* The exceptions that EXITINFO reports; #GP and #PF only under NSGX_MISC_EXINFO. */
#define NSGX_VECTOR_DE 0
#define NSGX_VECTOR_DB 1
#define NSGX_VECTOR_BP 3
#define NSGX_VECTOR_BR 5
#define NSGX_VECTOR_UD 6
#define NSGX_VECTOR_GP 13
#define NSGX_VECTOR_PF 14
#define NSGX_VECTOR_MF 16
#define NSGX_VECTOR_AC 17
#define NSGX_VECTOR_XM 19

/* Bits of a #PF's error code. */
#define NSGX_FAULT_PRESENT 0x1U
#define NSGX_FAULT_WRITE 0x2U
#define NSGX_FAULT_FETCH 0x10U
#define NSGX_FAULT_SGX 0x8000U

/* An SSA frame starts with the XSAVE area and ends with this. */
typedef struct nsgx_ssa_gpr {
    uint64_t rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi;
    uint64_t r8, r9, r10, r11, r12, r13, r14, r15;
    uint64_t rflags;
    uint64_t rip;
    uint64_t ursp; /* the caller's RSP and RBP, saved by EENTER */
    uint64_t urbp;
    uint32_t exit_info;
    uint8_t reserved[3];
    uint8_t aex_notify; /* bit 0: ERESUME acts as EENTER */
    uint64_t fs_base;
    uint64_t gs_base;
} nsgx_ssa_gpr;
NSGX_ASSERT_LAYOUT(offsetof(nsgx_ssa_gpr, rip) == 136);
NSGX_ASSERT_LAYOUT(offsetof(nsgx_ssa_gpr, aex_notify) == 167);
NSGX_ASSERT_LAYOUT(sizeof(nsgx_ssa_gpr) == 184);

#define NSGX_MISC_EXINFO 0x1U

/* Lies just below nsgx_ssa_gpr when MISCSELECT has NSGX_MISC_EXINFO. */
typedef struct nsgx_ssa_exinfo {
    uint64_t address;
    uint32_t error_code;
    uint32_t reserved;
} nsgx_ssa_exinfo;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_ssa_exinfo) == 16);

#define NSGX_RSA_SIZE 384
#define NSGX_RSA_EXPONENT 3
#define NSGX_VENDOR_INTEL 0x8086

/* SIGSTRUCT. The signature covers the fields before `modulus`, then those from `misc_select` to
 * `isv_svn`. The big numbers are little-endian. */
typedef struct nsgx_sigstruct {
    uint8_t header[12];
    uint32_t type; /* bit 31: Intel's mark for a debug build */
    uint32_t vendor;
    uint32_t date; /* 0xYYYYMMDD */
    uint8_t header2[16];
    uint32_t software_defined;
    uint8_t reserved1[84];

    uint8_t modulus[NSGX_RSA_SIZE];
    uint32_t exponent;
    uint8_t signature[NSGX_RSA_SIZE];

    uint32_t misc_select;
    uint32_t misc_mask;
    uint8_t reserved2[4];
    uint8_t isv_family_id[16];
    sgx_attributes_t attributes;
    sgx_attributes_t attribute_mask;
    uint8_t enclave_hash[32];
    uint8_t reserved3[16];
    uint8_t isv_ext_prod_id[16];
    uint16_t isv_prod_id;
    uint16_t isv_svn;

    uint8_t reserved4[12];
    uint8_t q1[NSGX_RSA_SIZE];
    uint8_t q2[NSGX_RSA_SIZE];
} nsgx_sigstruct;
NSGX_ASSERT_LAYOUT(offsetof(nsgx_sigstruct, modulus) == 128);
NSGX_ASSERT_LAYOUT(offsetof(nsgx_sigstruct, misc_select) == 900);
NSGX_ASSERT_LAYOUT(offsetof(nsgx_sigstruct, enclave_hash) == 960);
NSGX_ASSERT_LAYOUT(offsetof(nsgx_sigstruct, reserved4) == 1028);
NSGX_ASSERT_LAYOUT(sizeof(nsgx_sigstruct) == 1808);

#endif
