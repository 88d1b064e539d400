/* All that libsgx_uae_service offers, under the name that older programs include. */
#ifndef _SGX_UAE_SERVICE_H_
#define _SGX_UAE_SERVICE_H_

#include "sgx_uae_epid.h"
#include "sgx_uae_launch.h"
#include "sgx_uae_platform.h"
#include "sgx_uae_quote_ex.h"

#endif
