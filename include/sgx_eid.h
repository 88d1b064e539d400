#ifndef _SGX_EID_H_
#define _SGX_EID_H_

#include <stdint.h>

/* Names an enclave within the process that created it. Never reused. */
typedef uint64_t sgx_enclave_id_t;

#endif
