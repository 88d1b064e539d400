/* The name under which the earliest programs look for sgx_status_t. */
#ifndef _SGX_STATUS_H_
#define _SGX_STATUS_H_

#include "sgx_error.h"

#endif
