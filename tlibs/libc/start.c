/* The start and end of the library and of its threads, in place of musl's, which need a kernel. */
#include "tlibs/libc/string/vector.h"
#include "tlibs/libc/system_calls.h"
#include "tlibs/libc/thread_block.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#define CPU_FEATURE_AVX2 0x800000

/* Weak, so that they bring no code into an enclave that does not use them. */
extern struct musl_stream *const __stdin_used __attribute__((weak));
extern struct musl_stream *const __stdout_used __attribute__((weak));
extern struct musl_stream *const __stderr_used __attribute__((weak));
void __funcs_on_exit(void);

/* The start files that define this are not linked. C++ passes its address to __cxa_atexit. */
void *__dso_handle;

static void enable_locking(struct musl_stream *const *stream) {
    if (stream && *stream)
        (*stream)->lock = 0;
}

/* The unwinder finds its tables through the program headers. */
static const size_t *make_auxiliary_vector(void) {
    const Elf64_Ehdr *header = get_enclave_base();
    static size_t vector[] = {AT_PHDR,   0,        AT_PHNUM, 0, AT_PHENT, sizeof(Elf64_Phdr),
                              AT_PAGESZ, PAGESIZE, 0,        0};
    vector[1] = (size_t)header + header->e_phoff;
    vector[3] = header->e_phnum;
    return vector;
}

void nsgx_libc_start(void) {
    nsgx_strings_use_avx2 = (g_cpu_feature_indicator & CPU_FEATURE_AVX2) != 0;

    __libc.threaded = 1;
    __libc.need_locks = 1;
    __libc.page_size = PAGESIZE;
    __libc.auxiliary_vector = make_auxiliary_vector();
    enable_locking(&__stdin_used);
    enable_locking(&__stdout_used);
    enable_locking(&__stderr_used);

    static char *no_variables[1];
    static char name[] = "enclave";
    environ = no_variables;
    program_invocation_name = name;
    program_invocation_short_name = name;
}

void nsgx_libc_thread_start(void *thread_pointer, bool first_use) {
    struct thread_block *block = thread_pointer;
    if (first_use) {
        block->musl.previous = &block->musl;
        block->musl.next = &block->musl;
        block->musl.system_call = nsgx_system_call_entry;
        block->musl.id = (int)nsgx_thread_index() + 1;
    }
    block->musl.error_number = 0;
    block->musl.locale = &__libc.locale;
    block->created_thread = NULL;
    block->cleanup_handlers = NULL;
}

void nsgx_libc_thread_end(void) {
    const struct thread_block *block = this_thread();
    /* A destructor of one kind may make work for the other. */
    for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; round++) {
        if (!block->destroy_thread_locals && !block->destroy_key_values)
            return;
        if (block->destroy_thread_locals)
            block->destroy_thread_locals();
        if (block->destroy_key_values)
            block->destroy_key_values();
    }
}

void nsgx_libc_thread_main(void *argument) {
    struct thread_start *start = argument;
    start->run(start);
}

void nsgx_libc_finish(void) {
    __funcs_on_exit();
}
