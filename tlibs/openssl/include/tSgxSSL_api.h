/* Settings of OpenSSL in an enclave (libsgx_tsgxssl). Make them before other threads use OpenSSL. */
#ifndef __TSGXSSL_API__
#define __TSGXSSL_API__

#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sends what OpenSSL would print to a function like vprintf. Without one, nothing is printed. */
typedef enum {
    STREAM_STDOUT = 1,
    STREAM_STDERR = 2
} Stream_t;
typedef int (*PRINT_TO_STDOUT_STDERR_CB)(Stream_t stream, const char *format, va_list arguments);
void SGXSSLSetPrintToStdoutStderrCB(PRINT_TO_STDOUT_STDERR_CB callback);

/* What happens when OpenSSL is asked to make a connection or resolve a name: by default the enclave ends;
 * otherwise the call fails with EPERM. */
typedef enum {
    UNREACH_CODE_ABORT_ENCLAVE = 0,
    UNREACH_CODE_REPORT_ERR_AND_CONTNUE = 1
} UnreachableCodePolicy_t;
void SGXSSLSetUnreachableCodePolicy(UnreachableCodePolicy_t policy);

/* The versions of the SDK and of its OpenSSL, as text. */
const char *SGXSSLGetSgxSSLVersion(void);

#ifdef __cplusplus
}
#endif

#endif
