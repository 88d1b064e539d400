/* What u_sgxssl_ftime fills: glibc's struct timeb, which an app's own version of the OCALL passes to ftime.
 */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t seconds;
    uint16_t milliseconds;
    int16_t zone;
    int16_t daylight_saving;
} nsgx_timeb;
