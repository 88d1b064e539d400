/* Ways for the POSIX layer and Occlum's profile to do without an OCALL. Each may decline, and the caller then
 * makes the call that it would have made. None is any more trustworthy than that call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>
#include <time.h>

/* ---- clock.c ---- */

/* The real-time or monotonic clock, from the TSC and a reading of the app's that is at most 10 ms old. The
 * monotonic one never goes back. */
bool nsgx_quick_clock(clockid_t clock, struct timespec *now);

/* In nanoseconds, the most that its monotonic clock has shown. The app can stop that one at any time. */
uint64_t nsgx_quick_clock_peak(void);

/* ---- pool.c: memory that the app shares, whose books are private ---- */

/* Aligned to its size rounded up to a power of two, or to a page if that is less. NULL to decline. */
void *nsgx_pool_allocate(size_t size);
/* False if the pool does not hold that address. */
bool nsgx_pool_free(void *memory);

/* Zeroed, shared and never freed. NULL if the app gives none. */
void *nsgx_reserve_shared(size_t size);

/* ---- sockets.c: batching for TCP. Descriptors are the app's ----
 *
 * A send that surely fits in the kernel's buffer is posted. So its failure shows in a later send, and if the
 * app is killed, a send that has returned may not have happened.
 *
 * After a wait has found sockets readable, the first receive peeks at them all. The kernel keeps each byte
 * until the enclave has taken it, so readiness means what it always did.
 *
 * Nothing else may read or write such a socket: no other process, and no second descriptor. */

#define NSGX_BATCH_DECLINED (-1L)

/* For calls with no address and no control data. Both return a size, or NSGX_BATCH_DECLINED. */
long nsgx_batch_send(int descriptor, const struct iovec *pieces, size_t count, int flags);
long nsgx_batch_receive(int descriptor, const struct iovec *pieces, size_t count, int flags);

/* Around every real call that reads, writes or shuts down a socket. `may_send` is false only for a read. */
void nsgx_batch_begin_direct(int descriptor, bool may_send);
void nsgx_batch_end_direct(int descriptor);

/* After a real receive has found the end of the stream: the errno that it would have given, had a posted
 * send or a peek not met that first; else 0. */
int nsgx_batch_hidden_error(int descriptor);

/* Before a socket's option is set. */
void nsgx_batch_note_option(int descriptor, int level, int name);

/* Before the app is ended: waits for what every thread has posted. */
void nsgx_batch_settle_all(void);

/* Before a descriptor is closed or replaced. */
void nsgx_batch_forget(int descriptor);

/* After a wait: start a round, then note each readable descriptor, in the order that the program gets them.
 */
void nsgx_batch_start_round(void);
void nsgx_batch_note_readable(int descriptor);
