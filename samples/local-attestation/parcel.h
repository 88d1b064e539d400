/* A secret on its way between the enclaves, under AES-GCM. Each session key protects one parcel, so the IV is
 * zero. */
#pragma once

#include <sgx_dh.h>

typedef struct {
    uint8_t encrypted[32];
    sgx_aes_gcm_128bit_tag_t tag;
} parcel_t;
