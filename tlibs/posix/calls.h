/* How each part of the layer says which system calls it answers. */
#pragma once

#include <errno.h>
#include <stdint.h>
#include <sys/syscall.h>

enum call_trait {
    ON_FILE = 1,       /* the first argument is a descriptor; the function gets its file, held for the call */
    IN_DIRECTORY = 2,  /* the function takes AT_FDCWD before the call's own arguments */
    NOT_RESTARTED = 4, /* a handler makes it fail with EINTR, even under SA_RESTART */
    ALSO_ON_PATH = 8   /* the file may have been opened with O_PATH */
};

/* The function has the kernel's signature, or the front of it, and the kernel's kind of result. */
struct system_call {
    uint16_t number;
    uint16_t traits;
    void (*function)(void);
};
#define CALL(name, function, traits)                                                                         \
    { SYS_##name, traits, (void (*)(void))(function) }
#define END_OF_CALLS                                                                                         \
    { 0, 0, 0 }

extern const struct system_call nsgx_descriptor_calls[], nsgx_transfer_calls[], nsgx_control_calls[],
    nsgx_path_calls[], nsgx_link_calls[], nsgx_socket_calls[], nsgx_message_calls[], nsgx_poll_calls[],
    nsgx_epoll_calls[], nsgx_event_calls[], nsgx_time_calls[], nsgx_memory_calls[], nsgx_signal_calls[],
    nsgx_process_calls[];

/* Logs that a form of a call is missing, and returns -error. */
long nsgx_unsupported(const char *what, long number, int error);
