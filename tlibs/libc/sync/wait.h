/* Sleeping on a word. The functions return 0 when woken (perhaps for no reason), ETIMEDOUT, or the errno
 * value for a bad time or a missing clock. */
#pragma once

#include <stdint.h>
#include <time.h>

struct deadline {
    clockid_t clock;
    const struct timespec *time; /* null for never */
};
#define NO_DEADLINE ((struct deadline){CLOCK_REALTIME, NULL})

/* Both sleep only while *word == expected. A null duration is for ever. */
int nsgx_wait_for(const volatile uint32_t *word, uint32_t expected, const struct timespec *duration);
int nsgx_wait_until(const volatile uint32_t *word, uint32_t expected, struct deadline deadline);

/* Spins, for less time than a sleep would cost, while *word has one of `bits`. Returns its last value. */
uint32_t nsgx_spin_while(const volatile uint32_t *word, uint32_t bits);

/* Lets other threads run. */
void nsgx_nap(void);
