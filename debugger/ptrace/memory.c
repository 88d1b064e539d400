/* gdb reads and writes a process through /proc/PID/task/TID/mem. */
#undef _FORTIFY_SOURCE /* which would define pread64 */
#include "debugger/ptrace/shim.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* libthread_db, through which gdb lists threads and finds their variables, knows only glibc's thread blocks.
 * So each cell thread gets an imaginary one, where no process can have memory. */
#define BLOCKS (0xceULL << 48)
#define BLOCK_SIZE 0x10000ULL
#define BLOCKS_SIZE (BLOCK_SIZE << 32)

uint64_t shim_thread_pointer(pid_t id) {
    return BLOCKS + id * BLOCK_SIZE;
}

static uint64_t thread_local_size(const shim_cell *cell, uint64_t thread_pointer) {
    for (size_t area = 0; area < NSGX_MAX_AREAS; area++) {
        const nsgx_debugged_compartment *each = &cell->compartments.areas[area];
        if (thread_pointer - each->memory.address < each->memory.size)
            return each->thread_local_size;
    }
    return cell->thread_local_size;
}

/* All zero but for its vector of modules' variables. gdb looks for those of an added file in module 1. */
static ssize_t read_thread_block(uint8_t *buffer, size_t size, uint64_t address) {
    const pid_t id = (pid_t)((address - BLOCKS) / BLOCK_SIZE);
    uint64_t variables = 0;
    SHIM_PTRACE(PTRACE_PEEKUSER, id, offsetof(struct user_regs_struct, fs_base), &variables);
    const shim_cell *cell = shim_cell_of(shim_thread_of(id)->process);
    if (cell)
        variables -= thread_local_size(cell, variables);

    const uint64_t self = shim_thread_pointer(id), vector = self + 32, newest_generation = INT64_MAX;
    const uint64_t block[] = {self, vector, self, 0, newest_generation, 0, variables};
    const uint64_t offset = address - self;
    memset(buffer, 0, size);
    if (offset < sizeof block)
        memcpy(buffer, (const uint8_t *)block + offset,
               size < sizeof block - offset ? size : sizeof block - offset);
    return (ssize_t)size;
}

/* Not that of a forked child, from which gdb removes the breakpoints that it takes to be there. */
static bool is_memory_of(int file, pid_t app) {
    char link[64], path[128] = "", folder[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    const int folder_size = snprintf(folder, sizeof folder, "/proc/%d/", app);
    return readlink(link, path, sizeof path - 1) > 0 && strncmp(path, folder, folder_size) == 0 &&
           strcmp(strrchr(path, '/'), "/mem") == 0;
}

static bool copy_code(const shim_cell *from, const shim_cell *to) {
    uint8_t wanted[NSGX_PAGE_SIZE], found[NSGX_PAGE_SIZE];
    for (uint64_t done = 0; done < to->code.size; done += sizeof wanted) {
        const uint64_t address = to->code.address + done;
        const long size = (long)(to->code.size - done < sizeof wanted ? to->code.size - done : sizeof wanted);
        if (syscall(__NR_pread64, from->memory, wanted, size, address) != size)
            return false;
        if (syscall(__NR_pread64, to->memory, found, size, address) == size &&
            memcmp(wanted, found, size) != 0)
            syscall(__NR_pwrite64, to->memory, wanted, size, address);
    }
    return true;
}

void shim_inherit_breakpoints(const shim_cell *cell) {
    for (const shim_cell *other = shim_cells; other; other = other->next)
        if (shim_are_relatives(cell, other) && copy_code(other, cell))
            return;
}

static void write_to_relatives(const shim_cell *cell, uintptr_t buffer, size_t size, uint64_t address) {
    for (const shim_cell *other = shim_cells; other; other = other->next)
        if (shim_are_relatives(cell, other))
            syscall(__NR_pwrite64, other->memory, buffer, size, address);
}

static ssize_t transfer(long call, int file, uintptr_t buffer, size_t size, uint64_t address) {
    for (const shim_cell *cell = gettid() == getpid() ? shim_cells : NULL; cell; cell = cell->next) {
        for (int index = 0; index < 2 && cell->memory >= 0; index++) {
            const uint64_t offset = address - cell->ranges[index].address, end = cell->ranges[index].size;
            if (offset >= end || !is_memory_of(file, cell->app))
                continue;
            const ssize_t count =
                syscall(call, cell->memory, buffer, size < end - offset ? size : end - offset, address);
            if (call == __NR_pwrite64 && count > 0 && address - cell->code.address < cell->code.size)
                write_to_relatives(cell, buffer, count, address);
            /* Once the cell has ended, the app's empty reservation takes what gdb does with its breakpoints.
             */
            if (count != 0)
                return count;
        }
    }
    return syscall(call, file, buffer, size, address);
}

SHIM_EXPORT ssize_t pread64(int file, void *buffer, size_t size, off64_t offset) {
    if ((uint64_t)offset - BLOCKS < BLOCKS_SIZE)
        return read_thread_block(buffer, size, offset);
    return transfer(__NR_pread64, file, (uintptr_t)buffer, size, offset);
}

SHIM_EXPORT ssize_t pwrite64(int file, const void *buffer, size_t size, off64_t offset) {
    return transfer(__NR_pwrite64, file, (uintptr_t)buffer, size, offset);
}
