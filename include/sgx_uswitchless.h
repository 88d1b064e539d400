/* Intel's configuration of switchless calls, for sgx_create_enclave_ex.
 *
 * Here such calls are HotCalls, which need no configuration and no worker: the thread that makes an ECALL
 * also serves its hot OCALLs. So the counts and retries below tune nothing. */
#ifndef _SGX_USWITCHLESS_H_
#define _SGX_USWITCHLESS_H_

#include <stdint.h>

#include "sgx_defs.h"
#include "sgx_eid.h"
#include "sgx_error.h"

typedef enum {
    SGX_USWITCHLESS_WORKER_TYPE_UNTRUSTED, /* for OCALLs */
    SGX_USWITCHLESS_WORKER_TYPE_TRUSTED    /* for ECALLs */
} sgx_uswitchless_worker_type_t;

typedef enum {
    SGX_USWITCHLESS_WORKER_EVENT_START, /* at creation, once for each worker configured */
    SGX_USWITCHLESS_WORKER_EVENT_IDLE,  /* never raised */
    SGX_USWITCHLESS_WORKER_EVENT_MISS,  /* a switchless call fell back */
    SGX_USWITCHLESS_WORKER_EVENT_EXIT,  /* at destruction, once for each worker configured */
    _SGX_USWITCHLESS_WORKER_EVENT_NUM
} sgx_uswitchless_worker_event_t;

/* Switchless calls so far that went as HotCalls, and that fell back to ordinary ones. */
typedef struct {
    uint64_t processed;
    uint64_t missed;
} sgx_uswitchless_worker_stats_t;

typedef void (*sgx_uswitchless_worker_callback_t)(sgx_uswitchless_worker_type_t,
                                                  sgx_uswitchless_worker_event_t,
                                                  const sgx_uswitchless_worker_stats_t *);

#define SL_DEFAULT_FALLBACK_RETRIES 20000
#define SL_DEFAULT_SLEEP_RETRIES 20000
#define SL_DEFUALT_MAX_TASKS_QWORDS 1 /* Intel's spelling */
#define SL_MAX_TASKS_MAX_QWORDS 8

typedef struct {
    uint64_t switchless_calls_pool_size_qwords;
    uint64_t num_uworkers;
    uint64_t num_tworkers;
    uint64_t retries_before_fallback;
    uint64_t retries_before_sleep;
    sgx_uswitchless_worker_callback_t callback_func[_SGX_USWITCHLESS_WORKER_EVENT_NUM]; /* each may be NULL */
} sgx_uswitchless_config_t;

/* clang-format off */
#define SGX_USWITCHLESS_CONFIG_INITIALIZER {0, 1, 1, 0, 0, {0}}
/* clang-format on */

#endif
