/* Peer regions: memory that two enclaves of one app share. Signed enclaves depend on this file: it may grow,
 * but not change.
 *
 * The first to open one makes an offer, and has the memory at once. The second joins if the monitor finds
 * that each is what the other named, at the same level. The monitor sends the file to those two cells and to
 * nobody else, and each maps it over pages of its own enclave. So the app can neither name it in an ECALL nor
 * lend anything in its place. */
#ifndef NSGX_ABI_REGIONS_H
#define NSGX_ABI_REGIONS_H

#include "abi/sgx.h"

#include <nsgx_peer_region.h>

/* A measured note of NSGX_NOTE_OWNER, with no content. Without it the cell takes no file. */
#define NSGX_NOTE_PEER_REGIONS 0x201

enum nsgx_region_leaf {
    NSGX_LEAF_OPEN_REGION = 0x64,  /* an nsgx_region_terms */
    NSGX_LEAF_CLOSE_REGION = 0x65, /* its address, once NSGX_LEAF_DISCARD has unmapped it */
    NSGX_LEAF_WAIT_SHARED = 0x66,  /* as NSGX_LEAF_WAIT and _WAKE, for a word in a region */
    NSGX_LEAF_WAKE_SHARED = 0x67
};

/* Opening gives this to side 1, and NSGX_LEAF_OK to side 0. */
#define NSGX_LEAF_JOINED 0x1064

typedef struct nsgx_region_terms {
    uint64_t address; /* of writable pages, whose content is lost */
    uint64_t size;    /* with the head */
    char name[NSGX_PEER_REGION_NAME_LIMIT + 1];
    nsgx_peer_t peer;
} nsgx_region_terms;
NSGX_ASSERT_LAYOUT(sizeof(nsgx_region_terms) == 120);

/* The first page. Each side sleeps on its own word, in which the peer can forge anything about itself. */
typedef struct nsgx_region_head {
    struct {
        uint32_t word;
        uint8_t padding[124];
    } sides[2];
} nsgx_region_head;

#define NSGX_REGION_NOTIFIED 0x1U /* the peer sets it, and the owner clears it */
#define NSGX_REGION_ASLEEP 0x2U   /* the other way round */
#define NSGX_REGION_JOINED 0x4U   /* these two are the monitor's */
#define NSGX_REGION_LEFT 0x8U

#endif
