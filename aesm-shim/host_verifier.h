/* What libsgx_utls takes from libsgx_dcap_quoteverify, so that both use one policy and one cache. */
#ifndef NSGX_HOST_VERIFIER_H
#define NSGX_HOST_VERIFIER_H

#include <sgx_utls.h>

NSGX_BEGIN_C

quote3_error_t nsgx_qv_verify_certificate(const uint8_t *certificate, size_t size, time_t time,
                                          sgx_ql_qv_result_t *result, uint8_t **supplemental,
                                          uint32_t *supplemental_size);

NSGX_END_C

#endif
