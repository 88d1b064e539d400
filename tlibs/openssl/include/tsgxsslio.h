/* Gives FILE a meaning in an enclave, for sources that mention it beside OpenSSL's headers. */
#ifndef _TSGXSSL_IO_H_
#define _TSGXSSL_IO_H_

typedef unsigned long FILE;

#endif
