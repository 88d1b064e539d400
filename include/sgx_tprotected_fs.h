/* Protected files (libsgx_tprotected_fs): files that the app stores but can neither read nor alter
 * unnoticed. It can still delete one, or put back an older version.
 *
 * Import sgx_tprotected_fs.edl, and link libsgx_uprotected_fs into the app. An error code is an errno
 * value or an sgx_status_t. Threads may share a stream. */
#ifndef _SGX_TPROTECTED_FS_H_
#define _SGX_TPROTECTED_FS_H_

#include <stddef.h>
#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_key.h"
#include "sgx_tcrypto.h"

#define SGX_FILE void

#ifndef EOF
#define EOF (-1)
#endif
#ifndef SEEK_SET
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#endif
#ifndef FILENAME_MAX
#define FILENAME_MAX 260
#endif
#ifndef FOPEN_MAX
#define FOPEN_MAX 20
#endif

NSGX_BEGIN_C

/* Opens a file under `key`. `mode` is one of r, w and a, with + and b as for fopen. A file has one writer
 * or many readers, and must keep the last part of its name. On failure gives NULL and sets errno. */
SGX_FILE *SGXAPI sgx_fopen(const char *path, const char *mode, const sgx_key_128bit_t *key);

/* The same under a sealing key: for this signer and product, on this machine, at this SVN or later. */
SGX_FILE *SGXAPI sgx_fopen_auto_key(const char *path, const char *mode);

/* Either of those (a null key means the sealing key), with a cache of up to `cache_size` bytes:
 * a multiple of 4 KiB, and at least the usual 192 KiB. */
SGX_FILE *SGXAPI sgx_fopen_ex(const char *path, const char *mode, const sgx_key_128bit_t *key,
                              const uint64_t cache_size);

/* As fwrite and fread: they give the number of whole items. The buffer must be inside the enclave. */
size_t SGXAPI sgx_fwrite(const void *buffer, size_t size, size_t count, SGX_FILE *stream);
size_t SGXAPI sgx_fread(void *buffer, size_t size, size_t count, SGX_FILE *stream);

/* As ftell and fseek, with -1 on failure. A position past the end is refused. */
int64_t SGXAPI sgx_ftell(SGX_FILE *stream);
int32_t SGXAPI sgx_fseek(SGX_FILE *stream, int64_t offset, int origin);

/* Gives 0 once all that was written would survive the app's death, else EOF. */
int32_t SGXAPI sgx_fflush(SGX_FILE *stream);

/* The stream's latest error code, or 0. */
int32_t SGXAPI sgx_ferror(SGX_FILE *stream);

/* 1 if a read has asked for more than the file holds, else 0. */
int32_t SGXAPI sgx_feof(SGX_FILE *stream);

/* Clears the error and the end-of-file mark. If storing had failed, it first tries that again, and the
 * error stays unless it works. A stream that has met altered data stays failed. */
void SGXAPI sgx_clearerr(SGX_FILE *stream);

/* Flushes and frees the stream. Gives 0, or 1 with errno set; the stream is gone either way. */
int32_t SGXAPI sgx_fclose(SGX_FILE *stream);

/* Deletes a file. Gives 0, or 1 with errno set, as do the three functions below. */
int32_t SGXAPI sgx_remove(const char *path);

/* Gives the key that opens a file made by sgx_fopen_auto_key, as it is now, in any enclave. */
int32_t SGXAPI sgx_fexport_auto_key(const char *path, sgx_key_128bit_t *key);

/* Moves such a file from its exported key to this enclave's sealing key. */
int32_t SGXAPI sgx_fimport_auto_key(const char *path, const sgx_key_128bit_t *key);

/* Flushes, then wipes and frees the cache. The key and the file's first 3 KiB stay until it is closed. */
int32_t SGXAPI sgx_fclear_cache(SGX_FILE *stream);

/* These two come from Occlum's fork of the SDK. */

/* Opens a file that is hashed but has no key, so the app can read it and can write another. The content is
 * vouched for only once sgx_fget_mac has given the value that you expect. */
SGX_FILE *SGXAPI sgx_fopen_integrity_only(const char *path, const char *mode);

/* Flushes, and gives a value that stands for the file's name and all its content. Reads are checked against
 * it. Without a key it depends on nothing else. Gives 0, or 1 with errno set. */
int32_t SGXAPI sgx_fget_mac(SGX_FILE *stream, sgx_aes_gcm_128bit_tag_t *mac);

NSGX_END_C

#endif
