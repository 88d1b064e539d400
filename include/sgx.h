/* The types that both an enclave and its app use. */
#ifndef _SGX_H_
#define _SGX_H_

#include "sgx_attributes.h"
#include "sgx_error.h"
#include "sgx_key.h"
#include "sgx_report.h"

#endif
