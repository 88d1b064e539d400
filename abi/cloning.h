/* How an enclave is copied. Signed enclaves depend on the note, the entries and the leaves: they may grow,
 * but not change.
 *
 *   0. As the original starts, its cell gets an empty layer from the monitor and maps the heap from it.
 *   1. The app enters the original with NSGX_ENTRY_FREEZE. Its runtime has the cell keep all other threads
 *      out, sees that no call is open, and asks for a snapshot.
 *   2. The cell writes what the layer lacks, has the monitor seal it, and tells the app that its entry has
 *      succeeded. Before any enclave code runs again, it maps the layer privately in place of its pages.
 *   3. Meanwhile the monitor starts an empty cell with the original's identity. Once inside its sandbox, that
 *      cell asks for the snapshot, gets it on the app's NSGX_MONITOR_CLONE, and maps it.
 *   4. The copy takes no entry but NSGX_ENTRY_RENEW until that has replaced what no two enclaves may share.
 *
 * The monitor never reads a snapshot. An enclave that has taken over its cell by then can put anything in
 * one, and go on changing it. So it gains more cells of its own identity, under the same sandbox and limits.
 */
#ifndef NSGX_ABI_CLONING_H
#define NSGX_ABI_CLONING_H

#include "abi/entry.h"

/* The enclave's consent: a measured note of NSGX_NOTE_OWNER, with no content. */
#define NSGX_NOTE_CLONEABLE 0x200

enum nsgx_cloning_entry {
    NSGX_ENTRY_FREEZE = -96,
    NSGX_ENTRY_RENEW = -97
};

enum nsgx_cloning_leaf {
    /* Keeps every other thread out until this one exits. */
    NSGX_LEAF_HOLD = 0x60,
    /* Only while holding. Address and size of pages that were never touched, and so need no reading. If it
     * succeeds, the app has had its answer, and is not told of this thread's next exit. */
    NSGX_LEAF_SNAPSHOT = 0x61,
    /* Address and size of pages that are still zero. Optional, once, and before any snapshot. */
    NSGX_LEAF_HOUSE_HEAP = 0x62
};

enum nsgx_cloning_leaf_status {
    NSGX_LEAF_BUSY = 0x1060,         /* another thread is inside */
    NSGX_LEAF_TOO_SCATTERED = 0x1062 /* the snapshot would take too many mappings */
};

/* A snapshot is one or two layers: its own, and a base from an earlier one. A layer has each page at its
 * offset in the image, and after the image this much room for the cell's table of what comes from where. */
#define NSGX_LAYER_TABLE_SIZE (1UL << 20)

#endif
