/* From 3.2 on, distributions build OpenSSL with zlib and zstd, to compress certificates. These take the place
 * of the two files that call them, and answer as a build without them does, so TLS offers no compression. */
#include <openssl/opensslv.h>
#include <stddef.h>

#if OPENSSL_VERSION_PREREQ(3, 2)

#define WITHOUT(algorithm)                                                                                   \
    const void *COMP_##algorithm(void) {                                                                     \
        return NULL;                                                                                         \
    }                                                                                                        \
    const void *COMP_##algorithm##_oneshot(void) {                                                           \
        return NULL;                                                                                         \
    }                                                                                                        \
    const void *BIO_f_##algorithm(void) {                                                                    \
        return NULL;                                                                                         \
    }                                                                                                        \
    void ossl_comp_##algorithm##_cleanup(void) {}

WITHOUT(zlib)
WITHOUT(zstd)

#endif
