/* What runs, on the host, when the kernel executes a program: it hands over to the launcher (abi/program.h).
 * Nothing is relocated and there is no C library, so this file uses no pointer in data and calls no other. */
#include "abi/program.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#define NOT_FOUND_STATUS 127

static long call_kernel(long number, long first, long second, long third, long fourth) {
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

static bool read_at(long file, void *buffer, size_t size, size_t offset) {
    return call_kernel(SYS_pread64, file, (long)buffer, (long)size, (long)offset) == (long)size;
}

/* What follows the prefix, or NULL. */
static const char *after(const char *text, const char *prefix) {
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

static const char *variable(char **variables, const char *name_and_equals) {
    const char *value = NULL;
    while (*variables && !value)
        value = after(*variables++, name_and_equals);
    return value ? value : "";
}

static unsigned long auxiliary_value(char **variables, unsigned long type) {
    while (*variables++)
        continue;
    const Elf64_auxv_t *entry = (const Elf64_auxv_t *)variables;
    while (entry->a_type != AT_NULL && entry->a_type != type)
        entry++;
    return entry->a_type == type ? entry->a_un.a_val : 0;
}

static bool read_launcher_path(long file, char path[PATH_MAX]) {
    Elf64_Ehdr header = {0};
    Elf64_Shdr names = {0}, section = {0};
    if (!read_at(file, &header, sizeof header, 0) ||
        !read_at(file, &names, sizeof names, header.e_shoff + header.e_shstrndx * sizeof names))
        return false;
    for (size_t index = header.e_shnum; index-- > 0;) {
        char name[sizeof NSGX_LAUNCHER_SECTION] = {0};
        if (read_at(file, &section, sizeof section, header.e_shoff + index * sizeof section) &&
            read_at(file, name, sizeof name - 1, names.sh_offset + section.sh_name) &&
            after(name, NSGX_LAUNCHER_SECTION))
            return section.sh_size <= PATH_MAX && read_at(file, path, section.sh_size, section.sh_offset);
    }
    return false;
}

/* Tries `rest` under each absolute folder of a list like PATH. */
static void try_folders(const char *folders, const char *rest, char **arguments, char **variables) {
    char *path = arguments[0];
    while (*folders) {
        size_t length = 0;
        for (; *folders && *folders != ':'; folders++)
            if (length < PATH_MAX / 2)
                path[length++] = *folders;
        folders += *folders == ':';
        for (const char *letter = rest; (path[length++] = *letter++) != '\0';)
            continue;
        if (path[0] == '/')
            call_kernel(SYS_execve, (long)path, (long)arguments, (long)variables, 0);
    }
}

/* `stack` is argc, argv, the environment and the auxiliary vector, with two free words below. */
__attribute__((used, noreturn)) static void hand_over(long *stack) {
    static char launcher[PATH_MAX], program[PATH_MAX];
    char **variables = (char **)stack + stack[0] + 2, **arguments = (char **)stack - 1;
    const bool has_proc =
        call_kernel(SYS_readlink, (long)"/proc/self/exe", (long)program, PATH_MAX - 1, 0) > 0;
    arguments[0] = launcher;
    arguments[1] = has_proc ? program : (char *)auxiliary_value(variables, AT_EXECFN); /* NOLINT */

    const long file = call_kernel(SYS_open, (long)arguments[1], O_RDONLY | O_CLOEXEC, 0, 0);
    if (read_launcher_path(file, launcher))
        call_kernel(SYS_execve, (long)launcher, (long)arguments, (long)variables, 0);
    /* The caller of a set-user-ID program must not choose what it executes. */
    if (!auxiliary_value(variables, AT_SECURE)) {
        try_folders(variable(variables, "SGX_SDK="), "/" NSGX_LAUNCHER, arguments, variables);
        try_folders(variable(variables, "PATH="), "/../" NSGX_LAUNCHER, arguments, variables);
    }

    static const char complaint[] =
        "This program runs in an enclave, and cannot find NestedSGX. Source the SDK's "
        "`environment` file, or start it with `nsgx run`.\n";
    call_kernel(SYS_write, 2, (long)complaint, sizeof complaint - 1, 0);
    call_kernel(SYS_exit_group, NOT_FOUND_STATUS, 0, 0, 0);
    __builtin_unreachable();
}

/* In: the kernel's initial stack at RSP. */
__asm__(".pushsection .text.nsgx_direct_start, \"ax\"\n"
        ".globl nsgx_direct_start\n"
        ".hidden nsgx_direct_start\n"
        "nsgx_direct_start:\n"
        "    mov %rsp, %rdi\n"
        "    sub $16, %rsp\n"
        "    call hand_over\n"
        ".popsection");
