/* A base key, expanded so that a cell can take the second step of a derivation (monitor/keys.cpp) with the
 * processor's AES instructions alone. The monitor writes it. */
#ifndef NSGX_ABI_KEY_SCHEDULE_H
#define NSGX_ABI_KEY_SCHEDULE_H

#include <stdint.h>

typedef struct nsgx_key_schedule {
    uint8_t round_keys[15][16];  /* AES-256's, as AESENC takes them */
    uint8_t last_block_mask[16]; /* CMAC's subkey K1 */
} nsgx_key_schedule;

#endif
