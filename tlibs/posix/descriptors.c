#include "tlibs/posix/descriptors.h"

#include "tlibs/libc/sync/lock.h"
#include "tlibs/posix/calls.h"
#include "tlibs/posix/heap.h"
#include "tlibs/posix/host.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define OPENING_FLAGS (O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC)

struct slot {
    struct nsgx_file *file;
    bool closes_on_exec;
};

volatile size_t nsgx_descriptor_limit = MOST_DESCRIPTORS;

static volatile uint32_t lock;
static struct slot *slots;
static size_t capacity;
static size_t first_free; /* none is free below it */

void *nsgx_file_create(size_t size, const struct nsgx_file_operations *operations, int flags) {
    struct nsgx_file *file = nsgx_posix_allocate(size);
    if (file)
        *file = (struct nsgx_file){.operations = operations,
                                   .flags = flags & ~OPENING_FLAGS,
                                   .host = -1,
                                   .references = 1,
                                   .holds = 1};
    return file;
}

void nsgx_file_let_go(struct nsgx_file *file) {
    if (file && __atomic_sub_fetch(&file->holds, 1, __ATOMIC_ACQ_REL) == 0)
        nsgx_posix_free(file);
}

long nsgx_file_release(struct nsgx_file *file) {
    if (__atomic_sub_fetch(&file->references, 1, __ATOMIC_ACQ_REL) != 0)
        return 0;
    const long result = file->operations->close ? file->operations->close(file) : 0;
    nsgx_posix_free(file->path);
    nsgx_file_let_go(file);
    return result;
}

static struct slot *slot_at(int descriptor) {
    return (size_t)descriptor < capacity && slots[descriptor].file ? &slots[descriptor] : NULL;
}

struct nsgx_file *nsgx_file_at(int descriptor) {
    lock_acquire(&lock);
    const struct slot *slot = slot_at(descriptor);
    struct nsgx_file *file = slot ? slot->file : NULL;
    if (file)
        __atomic_add_fetch(&file->references, 1, __ATOMIC_RELAXED);
    lock_release(&lock);
    return file;
}

/* At the first free descriptor from `lowest` on, or with `replaces` at exactly that one. */
static long install_from(struct nsgx_file *file, int flags, size_t lowest, bool replaces) {
    lock_acquire(&lock);
    size_t descriptor = replaces || lowest > first_free ? lowest : first_free;
    while (!replaces && slot_at((int)descriptor))
        descriptor++;
    struct slot *grown = descriptor < nsgx_descriptor_limit
                             ? nsgx_posix_grow(slots, &capacity, descriptor + 1, sizeof *slots)
                             : NULL;
    struct nsgx_file *dropped = file;
    if (grown) {
        slots = grown;
        dropped = slots[descriptor].file;
        slots[descriptor] = (struct slot){file, (flags & O_CLOEXEC) != 0};
        if (!replaces && lowest <= first_free)
            first_free = descriptor + 1;
    }
    lock_release(&lock);
    if (dropped)
        nsgx_file_release(dropped);
    return grown ? (long)descriptor : descriptor < nsgx_descriptor_limit ? -ENOMEM : -EMFILE;
}

long nsgx_install(struct nsgx_file *file, int flags) {
    return file ? install_from(file, flags, 0, false) : -ENOMEM;
}

static long close_descriptor(int descriptor) {
    lock_acquire(&lock);
    struct slot *slot = slot_at(descriptor);
    struct nsgx_file *file = slot ? slot->file : NULL;
    if (file) {
        slot->file = NULL;
        first_free = (size_t)descriptor < first_free ? (size_t)descriptor : first_free;
    }
    lock_release(&lock);
    return file ? nsgx_file_release(file) : -EBADF;
}

long nsgx_install_pair(struct nsgx_file *first, struct nsgx_file *second, int flags, int descriptors[2]) {
    const long one = nsgx_install(first, flags), other = nsgx_install(second, flags);
    if (one < 0 || other < 0) {
        close_descriptor((int)(one < 0 ? other : one));
        return one < 0 ? one : other;
    }
    descriptors[0] = (int)one;
    descriptors[1] = (int)other;
    return 0;
}

/* Their flags are the host's business, and are asked for when the program wants them. */
void nsgx_open_standard_streams(void) {
    for (int host = STDIN_FILENO; host <= STDERR_FILENO; host++) {
        struct nsgx_file *file = nsgx_file_create(sizeof *file, &nsgx_host_file_operations, O_RDWR);
        if (file)
            file->host = host;
        if (nsgx_install(file, 0) != host)
            nsgx_abort("the heap is too small for the POSIX layer");
    }
}

static long duplicate_from(int descriptor, int flags, size_t lowest, bool replaces) {
    struct nsgx_file *file = nsgx_file_at(descriptor);
    return file ? install_from(file, flags, lowest, replaces) : -EBADF;
}

static long duplicate(int descriptor) {
    return duplicate_from(descriptor, 0, 0, false);
}

static long duplicate_with_flags(int descriptor, int target, int flags) {
    if (descriptor == target || (flags & ~O_CLOEXEC))
        return -EINVAL;
    return (unsigned)target < nsgx_descriptor_limit ? duplicate_from(descriptor, flags, target, true)
                                                    : -EBADF;
}

static long close_on_exec(int descriptor, int command, long flags) {
    lock_acquire(&lock);
    struct slot *slot = slot_at(descriptor);
    const long result = !slot ? -EBADF : command == F_GETFD && slot->closes_on_exec ? FD_CLOEXEC : 0;
    if (slot && command == F_SETFD)
        slot->closes_on_exec = (flags & FD_CLOEXEC) != 0;
    lock_release(&lock);
    return result;
}

static long duplicate_to(int descriptor, int target) {
    if (descriptor != target)
        return duplicate_with_flags(descriptor, target, 0);
    return close_on_exec(descriptor, F_GETFD, 0) < 0 ? -EBADF : target;
}

static long control(int descriptor, int command, long argument) {
    if (command == F_GETFD || command == F_SETFD)
        return close_on_exec(descriptor, command, argument);
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        return (unsigned)argument >= nsgx_descriptor_limit
                   ? -EINVAL
                   : duplicate_from(descriptor, command == F_DUPFD ? 0 : O_CLOEXEC, (unsigned)argument,
                                    false);
    struct nsgx_file *file = nsgx_file_at(descriptor);
    if (!file)
        return -EBADF;
    const long result = nsgx_file_control(file, command, argument);
    nsgx_file_release(file);
    return result;
}

static long control_device(int descriptor, unsigned request, void *argument) {
    if (request == FIOCLEX || request == FIONCLEX)
        return close_on_exec(descriptor, F_SETFD, request == FIOCLEX ? FD_CLOEXEC : 0);
    struct nsgx_file *file = nsgx_file_at(descriptor);
    if (!file)
        return -EBADF;
    const long result = nsgx_device_control(file, request, argument);
    nsgx_file_release(file);
    return result;
}

const struct system_call nsgx_descriptor_calls[] = {
    CALL(close, close_descriptor, NOT_RESTARTED),
    CALL(dup, duplicate, 0),
    CALL(dup2, duplicate_to, 0),
    CALL(dup3, duplicate_with_flags, 0),
    CALL(fcntl, control, 0),
    CALL(ioctl, control_device, 0),
    END_OF_CALLS,
};
