/* Making an attested certificate: the part that needs OpenSSL, and so lives beside its private copy. */
#ifndef NSGX_TLIBS_CERTIFICATE_H
#define NSGX_TLIBS_CERTIFICATE_H

#include <nsgx_verify.h>
#include <sgx_ql_lib_common.h>
#include <sgx_report.h>

/* On success `*quote` is from malloc. */
typedef quote3_error_t nsgx_quote_source(const sgx_report_data_t *data, uint8_t **quote, uint32_t *size);

/* The keys are PEM. On success `*certificate` is DER, from malloc. */
quote3_error_t nsgx_make_tls_certificate(const char *subject, nsgx_bytes_t private_key,
                                         nsgx_bytes_t public_key, nsgx_quote_source *get_quote,
                                         uint8_t **certificate, size_t *size);

#endif
