/* Runs programs as Occlum does: from reserved memory, with their own FS and stack, with the task's address
 * over the canary at GS, and with handlers that never return. */
#include "library_os_t.h"

#include <sgx_interrupt.h>
#include <sgx_rsrv_mem_mngr.h>
#include <sgx_utils.h>

#include <setjmp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_SIZE = 4096,
    SYSCALL_SIZE = 2
};

struct task {
    jmp_buf kernel;
    uint64_t kernel_fs, program_fs;
    enum interrupts interrupts;
    sgx_cpu_context_t context;
    bool has_ended;
    struct run run;
};

extern const char programs_start[], programs_end[];
__attribute__((noreturn)) void enter_program(const sgx_cpu_context_t *context, uint64_t fs);

static char *code;
static __thread volatile uint64_t own_variable;

static struct task *current_task(void) {
    struct task *task;
    __asm__ volatile("mov %%gs:0x28, %0" : "=r"(task));
    return task;
}

static struct task *check_arrival(void) {
    struct task *task = current_task();
    uint64_t fs, vector;
    uint16_t x87_control;
    __asm__ volatile("rdfsbase %0; movq %%xmm0, %1; fnstcw %2" : "=r"(fs), "=r"(vector), "=m"(x87_control));
    task->run.spoiled_count +=
        fs != task->program_fs || vector != VECTOR_PATTERN || x87_control != X87_CONTROL;
    return task;
}

__attribute__((noreturn)) static void leave_for_kernel(struct task *task) {
    __asm__ volatile("wrfsbase %0" : : "r"(task->kernel_fs) : "memory");
    longjmp(task->kernel, 1);
}

static int handle_fault(sgx_exception_info_t *info) {
    struct task *task = check_arrival();
    task->context = info->cpu_context;
    if (info->exception_vector != SGX_EXCEPTION_VECTOR_UD || *(const uint16_t *)task->context.rip != 0x050f) {
        task->run.fault_vector = info->exception_vector;
        task->run.fault_address = info->exinfo.faulting_address;
        task->run.fault_rip = task->context.rip;
        task->has_ended = true;
    }
    leave_for_kernel(task);
}

static void handle_interrupt(sgx_interrupt_info_t *info) {
    struct task *task = check_arrival();
    task->run.interrupt_count++;
    task->run.fault_rip = info->cpu_context.rip;
    if (task->interrupts == ARE_COUNTED)
        return;
    task->has_ended = true;
    leave_for_kernel(task);
}

static void require(bool holds) {
    if (!holds)
        abort();
}

static void serve_call(struct task *task) {
    task->context.rip += SYSCALL_SIZE;
    task->has_ended = task->context.rax == CALL_EXIT;
    if (task->has_ended)
        task->run.exit_status = task->context.rdi;
    else
        require(task->context.rax == CALL_DOUBLE &&
                host_double(&task->context.rax, task->context.rdi) == SGX_SUCCESS);
}

static void run_task(struct task *task) {
    if (setjmp(task->kernel) != 0 && !task->has_ended)
        serve_call(task);
    if (!task->has_ended)
        enter_program(&task->context, task->program_fs);
}

void boot(void) {
    code = sgx_alloc_rsrv_mem(2 * PAGE_SIZE);
    require(code != NULL);
    memcpy(code, programs_start, programs_end - programs_start);
    require(sgx_tprotect_rsrv_mem(code, PAGE_SIZE, SGX_PROT_READ | SGX_PROT_EXEC) == SGX_SUCCESS);
    require(sgx_register_exception_handler(1, handle_fault) != NULL);
    require(sgx_interrupt_init(handle_interrupt) == SGX_SUCCESS);
}

struct run run_program(int program, uint64_t argument, int has_fs, enum interrupts interrupts) {
    char *data = code + PAGE_SIZE;
    struct task task = {
        .program_fs = has_fs ? (uint64_t)data : 0,
        .interrupts = interrupts,
        .context = {.rip = (uint64_t)code, .rsp = PROGRAM_RSP, .rdi = program, .rsi = argument},
        .run.code = (uint64_t)code,
    };
    if (interrupts != NOT_ENABLED)
        require(sgx_interrupt_enable((size_t)(interrupts == ENABLED_ELSEWHERE ? data : code), PAGE_SIZE) ==
                SGX_SUCCESS);
    if (interrupts == WITHDRAWN)
        require(sgx_interrupt_disable() == SGX_SUCCESS);

    own_variable = argument;
    uint64_t canary = (uint64_t)&task;
    __asm__ volatile("rdfsbase %0; xchg %1, %%gs:0x28" : "=&r"(task.kernel_fs), "+r"(canary) : : "memory");
    run_task(&task);
    task.run.kept_own_state = current_task() == &task && own_variable == argument;
    __asm__ volatile("mov %0, %%gs:0x28" : : "r"(canary) : "memory");
    sgx_interrupt_disable();
    return task.run;
}

void misuse_interrupts(sgx_status_t statuses[7]) {
    *statuses++ = sgx_interrupt_enable((size_t)sgx_alloc_rsrv_mem(PAGE_SIZE), PAGE_SIZE);
    boot();
    *statuses++ = sgx_interrupt_init(handle_interrupt);
    *statuses++ = sgx_interrupt_disable();
    *statuses++ = sgx_interrupt_enable((size_t)boot, 16);
    *statuses++ = sgx_interrupt_enable((size_t)code, SIZE_MAX);
    *statuses++ = sgx_interrupt_enable((size_t)code, PAGE_SIZE);
    *statuses = sgx_interrupt_enable((size_t)code, PAGE_SIZE);
}

static long arch_prctl(long request, uint64_t argument) {
    long result = 158;
    __asm__ volatile("syscall" : "+a"(result) : "D"(request), "S"(argument) : "rcx", "r11", "memory");
    return result;
}

int switches_fs_by_system_call(void) {
    enum {
        SET_FS = 0x1002,
        GET_FS = 0x1003
    };
    uint64_t own = 0, other = 0;
    own_variable = 7;
    long failed = arch_prctl(GET_FS, (uint64_t)&own);
    failed |= arch_prctl(SET_FS, PAGE_SIZE);
    __asm__ volatile("rdfsbase %0" : "=r"(other));
    failed |= arch_prctl(SET_FS, own);
    return !failed && other == PAGE_SIZE && own_variable == 7;
}

uint64_t reported_xfrm(void) {
    return sgx_self_report()->body.attributes.xfrm;
}
