/* Calling-convention macros that sources written for Intel's SDK use. On x86-64 Linux they are empty. */
#ifndef _SGX_DEFS_H_
#define _SGX_DEFS_H_

#define SGX_CDECL
#define SGX_STDCALL
#define SGX_FASTCALL
#define SGX_NOCONVENTION
#define SGX_DLLIMPORT
#define SGXAPI SGX_CDECL
#define SGX_UBRIDGE(convention, name, parameters...) convention name parameters
#define SGX_DEPRECATED __attribute__((deprecated))

#ifdef __cplusplus
#define NSGX_BEGIN_C extern "C" {
#define NSGX_END_C }
#else
#define NSGX_BEGIN_C
#define NSGX_END_C
#endif

#endif
