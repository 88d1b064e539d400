/* A program's policy in its compiled form: the descriptor of an ELF note in a loaded segment, and so part of
 * MRENCLAVE. It is a header and then the rules, sorted, so that equal policies measure alike.
 * Signed enclaves hold it: it may grow, but not change. */
#ifndef NSGX_ABI_POSIX_POLICY_H
#define NSGX_ABI_POSIX_POLICY_H

#include "abi/sgx.h"

#define NSGX_NOTE_POLICY 0x100 /* the owner is NSGX_NOTE_OWNER */
#define NSGX_POLICY_VERSION 1
#define NSGX_POLICY_SYMBOL "nsgx_policy" /* labels the header */

enum nsgx_policy_setting {
    NSGX_POLICY_EXECUTABLE_MEMORY = 1,
    NSGX_POLICY_SOCKET_BATCHING = 2
};

typedef struct nsgx_policy_header {
    uint32_t version;
    uint32_t settings;
    uint32_t rule_count;
} nsgx_policy_header;

enum nsgx_rule_kind {
    NSGX_RULE_READ = 1,
    NSGX_RULE_WRITE,
    NSGX_RULE_PINNED,
    NSGX_RULE_ENCRYPTED,
    NSGX_RULE_LISTEN,
    NSGX_RULE_CONNECT,
    NSGX_RULE_ENVIRONMENT
};

enum nsgx_rule_flag {
    NSGX_RULE_ENCLAVE_KEY = 1, /* an encrypted folder's key is bound to MRENCLAVE, not MRSIGNER */
    NSGX_RULE_UNIX = 2,        /* the text is a socket's path, or @ and its abstract name */
    NSGX_RULE_ANY_HOST = 4     /* of either family */
};

/* IPv4 addresses are in their IPv4-mapped form, and match only rules that lie within ::ffff:0:0/96. */
typedef struct nsgx_address_range {
    uint8_t address[16];
    uint16_t prefix_bits;
    uint16_t first_port;
    uint16_t last_port;
} nsgx_address_range;

/* Its text follows it, terminated and padded to `size`. A path has no empty or `.` component, and `..` only
 * at the front of a relative one; the start directory itself is ".". A variable is NAME, PREFIX* or
 * NAME=VALUE. */
typedef struct nsgx_rule {
    uint32_t size; /* a multiple of 4 */
    uint16_t kind;
    uint16_t flags;
    union {
        uint8_t sha256[32];
        nsgx_address_range range;
    };
} nsgx_rule;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_rule) == 40);

static inline const char *nsgx_rule_text(const nsgx_rule *rule) {
    return (const char *)(rule + 1);
}

#endif
