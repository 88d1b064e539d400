/* Messages to and from the monitor. Every socket is a Unix SOCK_SEQPACKET one, and every message one
 * structure. The monitor trusts no sender.
 *
 * An app holds one session. Over it, it sends nsgx_hello with one end of a new socket: a channel. A
 * channel carries one nsgx_monitor_request, or two for a clone. If that made an enclave, it lives until the
 * channel or the session ends.
 *
 * An app that holds an older libsgx_urts.a gets today's monitor, so the app's messages may be added to, but
 * not changed.
 *
 * A session with the service is a connection to its socket. The service speaks first, with one
 * nsgx_monitor_reply that admits or refuses the app. */
#ifndef NSGX_ABI_MONITOR_H
#define NSGX_ABI_MONITOR_H

#include "abi/key_schedule.h"
#include "abi/launch.h"
#include "abi/regions.h"

#include <nsgx_quote.h>
#include <sgx_report.h>

/* Where an on-demand monitor finds its session. */
#define NSGX_SESSION_FD 3
#define NSGX_MONITOR_PROTOCOL 1

#define NSGX_SERVICE_FOLDER "/run/nestedsgx"
#define NSGX_SERVICE_STATE_FOLDER "/var/lib/nestedsgx"
#define NSGX_SERVICE_SOCKET NSGX_SERVICE_FOLDER "/monitor.socket"
/* The errno that a cell gets for a new thread when its user has all that the service allows. */
#define NSGX_THREAD_LIMIT_ERROR EDQUOT

typedef struct nsgx_hello {
    uint32_t protocol;
} nsgx_hello;

enum nsgx_monitor_request_kind {
    NSGX_MONITOR_LOAD_IMAGE = 1, /* with a file that holds a signed image */
    NSGX_MONITOR_LOAD_PAGES,     /* with a file that holds an nsgx_page_list */
    NSGX_MONITOR_DESCRIBE,       /* the reply's text says where the root key is, or why there is none */
    NSGX_MONITOR_DESCRIBE_ROOT,  /* the reply's text says what vouches for quotes */
    NSGX_MONITOR_QUOTE,          /* an nsgx_quote_reply follows a reply of success */
    NSGX_MONITOR_NAME_QUOTE_KEY, /* the same, with only the key's hash */
    /* Copies the enclave whose area starts at `image_address`. Of `area` only the base counts. */
    NSGX_MONITOR_CLONE = 0x20,
    /* The same, but the copy's cell starts while the original takes its snapshot. It gets that, and the app
     * its first reply, only when NSGX_MONITOR_CLONE follows on this channel. */
    NSGX_MONITOR_PREPARE_CLONE
};

/* A receipt is the monitor's report, for an enclave, over SHA-256 of a nonce and the quote. */
typedef struct nsgx_quote_request {
    sgx_report_t report;
    uint8_t platform_nonce[NSGX_QUOTE_NONCE_SIZE];
    uint64_t wants_receipt;
    sgx_quote_nonce_t receipt_nonce;
    sgx_target_info_t receipt_target;
} nsgx_quote_request;

typedef struct nsgx_quote_reply {
    uint8_t quote[NSGX_QUOTE_SIZE];
    sgx_report_t receipt;
    uint8_t key_hash[NSGX_QUOTE_KEY_HASH_SIZE];
} nsgx_quote_reply;

typedef struct nsgx_monitor_request {
    uint32_t kind;
    uint32_t flags; /* NSGX_PLAN_DEBUG, _SHARED and _LENDING */
    uint64_t image_address;
    nsgx_area area;
    sgx_config_id_t config_id;
    sgx_config_svn_t config_svn;
    nsgx_quote_request quote;
} nsgx_monitor_request;

/* An enclave's channel gets three of these, unless one reports a failure:
 *   1. it is measured; with the buffer and the window. In shared mode the descriptors are instead those
 *      of nsgx_cell_file, and the app starts the cell while the monitor is still measuring.
 *   2. the cell is running, inside its sandbox.
 *   3. the cell has ended, and why. */
typedef struct nsgx_monitor_reply {
    uint32_t status; /* sgx_status_t */
    uint32_t level;  /* nsgx_level */
    sgx_target_info_t target;
    char text[NSGX_NOTICE_SIZE];
} nsgx_monitor_reply;

/* What a loader with its own pages would have passed to ECREATE, EADD, EEXTEND and EINIT. */
typedef struct nsgx_page_list {
    nsgx_secs secs; /* with the range's base and size */
    nsgx_sigstruct sigstruct;
    uint64_t image_size;
    uint64_t run_count;
    uint64_t runs_offset; /* in the file, of that many nsgx_listed_run */
} nsgx_page_list;

typedef struct nsgx_listed_run {
    uint64_t offset; /* from the image's address */
    uint64_t size;
    uint64_t secinfo_flags;
    uint64_t extended;
    uint64_t file_offset; /* of the content; 0 for zero pages */
} nsgx_listed_run;

/* ---- Between a cell and the monitor. The socket is the cell's identity. ---- */

enum nsgx_cell_request_kind {
    NSGX_CELL_STARTED = 1, /* has no reply */
    NSGX_CELL_FAILED,      /* has no reply */
    NSGX_CELL_EREPORT,
    NSGX_CELL_EGETKEY,

    /* See abi/cloning.h. */
    NSGX_CELL_BEGIN_SNAPSHOT = 0x20, /* gets the open layer, any base, and in `number` how much it may add */
    NSGX_CELL_SEAL_SNAPSHOT,         /* `number`: whether it needs the base */
    NSGX_CELL_DROP_SNAPSHOT,
    NSGX_CELL_FETCH_SNAPSHOT, /* a copy's, once: gets its own layer and any base */

    NSGX_CELL_OPEN_REGION = 0x28, /* gets the file, and the leaf's status */
    NSGX_CELL_CLOSE_REGION        /* `number`: its address */
};

typedef struct nsgx_cell_request {
    uint32_t kind;
    uint32_t error; /* the errno of a failure */
    union {
        char action[64]; /* what failed */
        struct {
            sgx_target_info_t target;
            sgx_report_data_t data;
        } report;
        sgx_key_request_t key;
        nsgx_region_terms region;
        uint64_t number;
    };
} nsgx_cell_request;

typedef struct nsgx_granted_key {
    sgx_key_128bit_t key;
    uint32_t has_schedule; /* which then gives the key for any other KEYID */
    nsgx_key_schedule schedule;
} nsgx_granted_key;

typedef struct nsgx_cell_reply {
    uint32_t status; /* nsgx_leaf_status */
    union {
        sgx_report_t report;
        nsgx_granted_key granted;
        uint64_t number;
        char text[NSGX_NOTICE_SIZE]; /* why it was refused, if the app may know */
    };
} nsgx_cell_reply;

#endif
