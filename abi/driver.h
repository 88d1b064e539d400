/* The contract of the published NestedSGX driver, which passes requests on to its monitor at VMPL0. It is
 * known from the driver's source and from its users; that monitor is published only as a binary.
 *
 * The enclave's pages stay in the app's own mappings. No request but ECREATE names an enclave, and none
 * reports what the monitor made of it. */
#ifndef NSGX_ABI_DRIVER_H
#define NSGX_ABI_DRIVER_H

#include <linux/ioctl.h>
#include <stdint.h>

#define NSGX_DRIVER_PATH "/dev/vmpl_sgx_driver"

/* What each call takes in `rcx`. */
enum nsgx_driver_call {
    NSGX_DRIVER_ECREATE = 1,  /* the address of a SECS */
    NSGX_DRIVER_EADD = 2,     /* the address of a page's content */
    NSGX_DRIVER_EINIT = 3,    /* the address of an nsgx_driver_init */
    NSGX_DRIVER_EENTER = 4,   /* the address of an nsgx_driver_registers; the TCS, FS and GS follow */
    NSGX_DRIVER_EEXTEND = 5,  /* nothing */
    NSGX_DRIVER_EREMOVE = 6,  /* the address of the SECS; once for the whole enclave */
    NSGX_DRIVER_SET_UP = 0x11 /* the caller's FS. It maps the monitor's trampolines into the process */
};

/* The driver writes to it, too. */
typedef struct nsgx_driver_request {
    uint64_t rax; /* NSGX_DRIVER_FUNCTION */
    uint64_t rcx, rdx, r8, r9;
} nsgx_driver_request;

#define NSGX_DRIVER_FUNCTION(call) (UINT64_C(4) << 32 | (call))
#define NSGX_DRIVER_COMMAND(call) _IOWR(0xa4, call, nsgx_driver_request)

typedef struct nsgx_driver_init {
    uint64_t secs;
    uint64_t sigstruct;
} nsgx_driver_init;

/* All that crosses between the two VMPLs, besides FS and GS. Every other register is lost, vectors included.
 *
 * EENTER does not return. The enclave leaves by `syscall`, which goes to that monitor and not to Linux, with
 * 2 in RDI, the address of one of these in RSI, and the FS and GS to go on with in RDX and RBX. The driver
 * then loads it, but for RCX, which it needs for SYSRET. */
typedef struct nsgx_driver_registers {
    uint64_t rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, rip;
} nsgx_driver_registers;

#endif
