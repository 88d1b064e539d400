/* A program that is built twice: natively, and for an enclave. Each scenario prints what its calls returned,
 * and the two transcripts must be the same. */
#pragma once

#include <errno.h>
#include <stdio.h>

/* A value, or the error number: the two C libraries word their messages differently. */
static inline long show(const char *call, long result) {
    printf("%s: %s%ld\n", call, result == -1 ? "errno " : "", result == -1 ? errno : result);
    return result;
}
#define SHOW(call) show(#call, (long)(call))

void use_files(void);
void use_directories(void);
void use_sockets(void);
void use_readiness(void);
void use_memory(void);
void use_time(void);
void use_signals(void);

/* Prints "ready", and then waits in that way for a signal from outside. */
void await_signal(const char *way);
void end_badly(const char *way);
