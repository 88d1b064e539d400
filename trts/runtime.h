/* What the trusted runtime offers the libraries above it (tlibs/), and the hooks that it needs from the
 * C library. Nothing here is public. */
#pragma once

#include <sgx_error.h>
#include <sgx_key.h>
#include <sgx_report.h>
#include <sgx_trts_exception.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The enclave ---- */

/* These keep Intel's names because other SDKs link against them. The base is also the ELF header. */
void *get_enclave_base(void);
void *get_heap_base(void);
size_t get_heap_size(void);
extern uint64_t g_cpu_feature_indicator;
extern uint32_t g_cpu_core_num;

/* CPUID, which an enclave may not execute on SGX. The answer is as trustworthy as the kernel. */
void nsgx_cpuid(uint32_t leaf, uint32_t subleaf, uint32_t registers[4]);

/* Any leaf but EEXIT: see abi/leaves.h. */
uint64_t nsgx_leaf(uint64_t leaf, uint64_t first, uint64_t second, uint64_t third);

/* Ends the enclave. `cause` is shown, with the stack, for a debug enclave only. abort() calls this. */
__attribute__((noreturn)) void nsgx_abort(const char *cause);

/* Shows one line to the user of a debug enclave. Does nothing in a release enclave. */
void nsgx_debug_log(const char *message);

/* Runs the constructors, which get main's arguments as with glibc, or the destructors. trts does so at the
 * first ECALL and at destruction, unless the enclave defines nsgx_constructs_itself. */
void nsgx_run_constructors(int count, char **arguments, char **variables);
void nsgx_run_destructors(void);
extern const bool nsgx_constructs_itself;

/* 0 in an enclave that was created, and one more in each copy. A library that keeps random state notes this
 * with it, and draws afresh when it differs. */
extern uint32_t nsgx_clone_depth;

/* ---- The heap: [get_heap_base(), + get_heap_size()), page-aligned and zero at first ---- */

/* Makes the first `size` bytes of the heap usable; false if it cannot. Cheap when they already are.
 * Untouched pages cost no memory. The caller serialises calls. */
bool nsgx_heap_commit(size_t size);

/* Gives whole pages back to the system. They stay usable; if this returns true they read as zero. */
bool nsgx_discard_pages(void *address, size_t size);

/* Remembers that an allocation failed, so that the report of a later crash can name HeapMaxSize. */
void nsgx_note_heap_exhausted(size_t size);

/* ---- Threads ---- */

/* The address of this TCS's thread data, which is also sgx_thread_self(). */
void *get_thread_data(void);

/* A small number that is unique to this TCS, from 0, and the most that the enclave can have. */
uint32_t nsgx_thread_index(void);
uint32_t nsgx_thread_limit(void);

/* Sleeps while *word == expected, for at most `timeout_ns` unless that is 0. May wake for no reason.
 * Returns false on a time-out. The word is in enclave memory; no OCALL is made. */
bool nsgx_futex_wait(const volatile uint32_t *word, uint32_t expected, uint64_t timeout_ns);
void nsgx_futex_wake(const volatile uint32_t *word, uint32_t count);

/* Has the app start a thread that calls nsgx_libc_thread_main(argument) on a free TCS, with fresh TLS.
 * Fails with SGX_ERROR_OUT_OF_TCS if there is none. `argument` never leaves the enclave. */
sgx_status_t nsgx_thread_spawn(void *argument);

/* Abandons this thread's current root ECALL, which returns SGX_PTHREAD_EXIT to the app. */
__attribute__((noreturn)) void nsgx_thread_exit(void);

/* Calls function(argument) on the stack [start, start + size), which then counts as this thread's. */
void nsgx_run_on_stack(void *start, size_t size, void (*function)(void *), void *argument);

/* Makes whole heap pages inaccessible, or ordinary again. */
bool nsgx_set_guard(void *address, size_t size, bool is_guard);

/* Gives whole pages mmap's protection. None may be writable without being readable. */
bool nsgx_protect_pages(void *address, size_t size, int protection);

/* What runs, as an exception handler would, after an interrupt (abi/interrupts.h). Set it before allowing
 * any. */
extern void (*nsgx_interrupt_hook)(sgx_cpu_context_t *context);

/* Allows them in the enclave's own code, on this TCS, for good. False if they were allowed already, or cannot
 * be. The hook must itself pass over those that come in the middle of a proxy. */
bool nsgx_allow_interrupts(void);

/* ---- Keys and reports. Operands are in enclave memory, with any alignment ---- */

void nsgx_ereport(const sgx_target_info_t *target, const sgx_report_data_t *data, sgx_report_t *report);
sgx_status_t nsgx_egetkey(const sgx_key_request_t *request, sgx_key_128bit_t key);

/* ---- Hooks that libsgx_tstdc defines ----
 *
 * trts reserves NSGX_LIBC_THREAD_SIZE bytes at the thread pointer (FS), zero at first, with the TLS
 * image just below. It writes the self pointer at 0 and the canary at 0x28; the rest is the library's.
 * trts itself calls memcpy, memset, memcmp, malloc and free, and defines abort, __stack_chk_fail and
 * __tls_get_addr. memcpy and memset must work before nsgx_libc_start. */
#define NSGX_LIBC_THREAD_SIZE 512

/* Once, after relocation and before constructors, with FS set; then nsgx_libc_thread_start. */
void nsgx_libc_start(void);

/* When a TCS is first used, and again whenever its TLS has been reset: at each root ECALL under
 * TCSPolicy 1, so the repeat must take only a few cycles. The thread block is not cleared again. */
void nsgx_libc_thread_start(void *thread_pointer, bool first_use);

/* Before TLS is reset or abandoned: runs thread_local and key destructors. As cheap when there are none. */
void nsgx_libc_thread_end(void);

/* The body of a thread from nsgx_thread_spawn. */
void nsgx_libc_thread_main(void *argument);

/* When the enclave is destroyed, before .fini_array: runs atexit handlers and static destructors. */
void nsgx_libc_finish(void);

/* In an enclave that is about to be copied, and in the copy. No other thread is inside. They exist only if
 * the heap does. */
void nsgx_libc_before_clone(void);
void nsgx_libc_after_clone(void);

/* From now on the string functions leave all but the SSE part of the vector registers alone. */
void nsgx_libc_spare_wide_registers(void);

/* Offered each `syscall` instruction (which is #UD here) before any registered exception handler.
 * Returns true, with the result in *result, if the C library's own code at `address` asked for it. */
bool nsgx_libc_syscall(const void *address, long number, const long arguments[6], long *result);

#ifdef __cplusplus
}
#endif
