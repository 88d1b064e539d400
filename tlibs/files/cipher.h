/* All the cryptography of a protected file: nodes and the header, to and from their stored form.
 * Functions give 0, an errno value or an sgx_status_t. */
#pragma once

#include "tlibs/files/format.h"

#include <stdbool.h>

enum key_kind {
    KEY_SEALING,  /* from EGETKEY */
    KEY_USER,     /* derived from the user's key */
    KEY_IMPORTED, /* the user's key itself to open the header, and from EGETKEY to seal it */
    KEY_NONE,     /* the file is only hashed */
};

/* Where the header's key comes from. */
struct key_source {
    enum key_kind kind;
    sgx_key_128bit_t key;
    bool binds_enclave; /* A sealing key is for this MRENCLAVE, not this MRSIGNER. */
};

/* Encrypts a node under a new key, which it leaves in `key` with the tag. */
int nsgx_pfs_seal_node(const struct key_source *source, const uint8_t *plain, uint8_t *stored,
                       struct node_key *key);
int nsgx_pfs_open_node(const struct key_source *source, const uint8_t *stored, uint8_t *plain,
                       const struct node_key *key);

/* Fills the whole of `header`, under a new key. */
int nsgx_pfs_seal_header(const struct key_source *source, const struct summary *summary,
                         struct header *header);

/* Refuses what is not a header of our version. Needs no key, and vouches for nothing. */
int nsgx_pfs_recognise_header(const struct header *header);

/* Decrypts a recognised header, and fails if any byte of it was changed. */
int nsgx_pfs_open_header(const struct key_source *source, const struct header *header,
                         struct summary *summary);

/* The key that `header` is encrypted under. */
int nsgx_pfs_header_key(const struct key_source *source, const struct header *header, sgx_key_128bit_t *key);

bool nsgx_pfs_is_zero(const void *bytes, size_t size);
