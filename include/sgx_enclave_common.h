/* For loaders that add an enclave's pages themselves, and enter it with their own ENCLU instruction.
 *
 * enclave_initialize installs a SIGILL handler, which serves EENTER and ERESUME and passes every other
 * signal on to the handler before it. A handler that is installed later must do the same. The kernel's
 * __vdso_sgx_enter_enclave cannot be served, because it hides the trap.
 *
 * Every `error` may be NULL. It receives an enclave_error_t. */
#ifndef _SGX_ENCLAVE_COMMON_H_
#define _SGX_ENCLAVE_COMMON_H_

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "sgx_defs.h"

#define ENCLAVE_TYPE_SGX 1
#define ENCLAVE_TYPE_SGX1 ENCLAVE_TYPE_SGX
#define ENCLAVE_TYPE_SGX2 2

#define ENCLAVE_CREATE_MAX_EX_FEATURES_COUNT 32
#define ENCLAVE_CREATE_EX_EL_RANGE_BIT_IDX 0
#define ENCLAVE_CREATE_EX_EL_RANGE (1 << ENCLAVE_CREATE_EX_EL_RANGE_BIT_IDX)

#define SECS_SIZE 4096
#define SIGSTRUCT_SIZE 1808

typedef enum {
    ENCLAVE_ERROR_SUCCESS = 0,
    ENCLAVE_NOT_SUPPORTED = 1,
    ENCLAVE_INVALID_SIG_STRUCT = 2,
    ENCLAVE_INVALID_SIGNATURE = 3,
    ENCLAVE_INVALID_ATTRIBUTE = 4,
    ENCLAVE_INVALID_MEASUREMENT = 5,
    ENCLAVE_NOT_AUTHORIZED = 6,
    ENCLAVE_INVALID_ENCLAVE = 7,
    ENCLAVE_LOST = 8,
    ENCLAVE_INVALID_PARAMETER = 9,
    ENCLAVE_OUT_OF_MEMORY = 10,
    ENCLAVE_DEVICE_NO_RESOURCES = 11,
    ENCLAVE_ALREADY_INITIALIZED = 12,
    ENCLAVE_INVALID_ADDRESS = 13,
    ENCLAVE_RETRY = 14,
    ENCLAVE_INVALID_SIZE = 15,
    ENCLAVE_NOT_INITIALIZED = 16,
    ENCLAVE_SERVICE_TIMEOUT = 17,
    ENCLAVE_SERVICE_NOT_AVAILABLE = 18,
    ENCLAVE_MEMORY_MAP_FAILURE = 19,
    ENCLAVE_UNEXPECTED = 0x1001
} enclave_error_t;

typedef enum {
    ENCLAVE_PAGE_READ = 0x1,
    ENCLAVE_PAGE_WRITE = 0x2,
    ENCLAVE_PAGE_EXECUTE = 0x4,
    ENCLAVE_PAGE_THREAD_CONTROL = 0x100,
    ENCLAVE_PAGE_REG = 0x200,
    ENCLAVE_PAGE_TRIM = 0x400,
    ENCLAVE_PAGE_SS_FIRST = 0x500,
    ENCLAVE_PAGE_SS_REST = 0x600,
    ENCLAVE_PAGE_UNVALIDATED = 0x1000 /* the content is not measured, and so the enclave gets zeros */
} enclave_page_properties_t;

typedef enum {
    ENCLAVE_EMA_NONE = 0,
    ENCLAVE_EMA_RESERVE = 0x1,
    ENCLAVE_EMA_COMMIT_NOW = 0x2,
    ENCLAVE_EMA_COMMIT_ON_DEMAND = 0x4,
    ENCLAVE_EMA_GROWSDOWN = 0x10,
    ENCLAVE_EMA_GROWSUP = 0x20
} enclave_alloc_flags_t;

typedef enum {
    ENCLAVE_LAUNCH_TOKEN = 1
} enclave_info_type_t;

typedef enum {
    ENCLAVE_FEATURE_NONE = 0,
    ENCLAVE_FEATURE_SGX1 = 1,
    ENCLAVE_FEATURE_SGX2 = 2
} enclave_features_t;

typedef struct enclave_elrange {
    uint64_t enclave_image_address;
    uint64_t elrange_start_address;
    uint64_t elrange_size;
} enclave_elrange_t;

typedef struct enclave_create_sgx_t {
    uint8_t secs[SECS_SIZE];
} enclave_create_sgx_t;

typedef struct enclave_init_sgx_t {
    uint8_t sigstruct[SIGSTRUCT_SIZE];
} enclave_init_sgx_t;

NSGX_BEGIN_C

/* A mask of enclave_features_t. */
uint32_t enclave_get_features(void);

/* ECREATE, with an enclave_create_sgx_t as `info`. `address` is a hint. Returns the enclave's, or NULL. */
void *enclave_create(void *address, size_t size, size_t initial_commit, uint32_t type, const void *info,
                     size_t info_size, uint32_t *error);
void *enclave_create_ex(void *address, size_t size, size_t initial_commit, uint32_t type, const void *info,
                        size_t info_size, const uint32_t features, const void *feature_data[32],
                        uint32_t *error);

/* EADD and EEXTEND of whole pages; zeros if `content` is NULL. Returns `size`, or 0. */
size_t enclave_load_data(void *address, size_t size, const void *content, uint32_t properties,
                         uint32_t *error);

/* EINIT, with an enclave_init_sgx_t as `info`. */
bool enclave_initialize(void *enclave, const void *info, size_t info_size, uint32_t *error);

bool enclave_delete(void *enclave, uint32_t *error);

/* The system's part in adding pages to a running enclave, and in changing their type or permissions.
 * The enclave must accept either. They return an enclave_error_t. */
uint32_t enclave_alloc(void *address, size_t size, uint32_t properties, uint32_t flags, uint32_t *error);
uint32_t enclave_modify(void *address, size_t size, uint32_t from_properties, uint32_t to_properties,
                        uint32_t *error);

/* These concern launch tokens, of which there are none: ENCLAVE_NOT_SUPPORTED. */
bool enclave_get_information(void *enclave, uint32_t type, void *info, size_t *info_size, uint32_t *error);
bool enclave_set_information(void *enclave, uint32_t type, void *info, size_t info_size, uint32_t *error);

NSGX_END_C

#endif
