/* Each TCS's thread data, at GS, and its thread-local storage, at FS. */
#include "trts/internal.h"

#include <string.h>

#define THREAD_BLOCK_ALIGNMENT 64UL

static uint32_t threads_seen;
extern uint64_t __stack_chk_guard;

/* The TLS segment, as it lies below the thread pointer. */
static struct {
    const void *image;
    uint64_t image_size;
    uint64_t size;
    uint64_t alignment;
} tls;

static uint64_t round_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

static void measure_tls(void) {
    const Elf64_Phdr *segment = trts_find_segment(PT_TLS);
    const uint64_t alignment = segment && segment->p_align ? segment->p_align : 1;
    if (segment) {
        tls.image = (const void *)(trts_base() + segment->p_vaddr);
        tls.image_size = segment->p_filesz;
        /* The linker's offsets assume that the image keeps its alignment. */
        tls.size = segment->p_memsz + (-(segment->p_vaddr + segment->p_memsz) & (alignment - 1));
    }
    __atomic_store_n(&tls.alignment, alignment < THREAD_BLOCK_ALIGNMENT ? THREAD_BLOCK_ALIGNMENT : alignment,
                     __ATOMIC_RELEASE);
}

static uint64_t tls_room(void) {
    return round_up(tls.size, tls.alignment) + round_up(NSGX_LIBC_THREAD_SIZE, tls.alignment);
}

/* Intel's layout has whole pages for TLS below the thread data, but none for a C library's thread block.
 * Where the two do not fit there together, both come from the heap. */
static bool fits_below_thread_data(void) {
    return tls.alignment <= NSGX_PAGE_SIZE && tls_room() <= trts_layout_size(NSGX_LAYOUT_TD) - NSGX_PAGE_SIZE;
}

uint64_t trts_heap_share(void) {
    return fits_below_thread_data()
               ? 0
               : round_up(nsgx_thread_limit() * tls_room() + tls.alignment, NSGX_PAGE_SIZE);
}

void trts_use_own_stack(trts_thread *self) {
    const nsgx_thread_data *template = &trts_global_data.thread_template;
    const uint64_t tcs = (uint64_t)self - template->self;
    self->data.stack_base = self->data.last_sp = tcs + template->stack_base - TRTS_EXCEPTION_STACK_SIZE;
    self->data.stack_limit = self->data.stack_commit_address = tcs + template->stack_limit;
}

/* Runs before relocation, and on any TCS that the app cares to enter first. */
trts_thread *trts_adopt_thread(uint64_t tcs) {
    const nsgx_thread_data *template = &trts_global_data.thread_template;
    trts_thread *self = (trts_thread *)(tcs + template->self);
    nsgx_thread_data *data = &self->data;
    trts_use_own_stack(self);
    data->first_ssa_gpr = tcs + template->first_ssa_gpr;
    data->first_ssa_xsave = tcs + template->first_ssa_xsave;
    data->xsave_size = template->xsave_size;
    data->self = (uint64_t)self;
    __asm__ volatile("" : : : "memory");

    const nsgx_offer *offer = nsgx_offer_in(trts_ssa(self));
    if (offer->gate && sgx_is_outside_enclave((const void *)offer->gate, 1)) {
        self->gate = (nsgx_gate)offer->gate;
        self->gate_argument = offer->thread;
        self->untrusted_stack_limit = offer->stack_limit;
    }

    self->index = __atomic_fetch_add(&threads_seen, 1, __ATOMIC_RELAXED);
    trts_list_thread(self);
    if (!__atomic_load_n(&tls.alignment, __ATOMIC_ACQUIRE))
        measure_tls();
    const uint64_t heap = round_up(trts_base() + trts_global_data.heap_offset, tls.alignment);
    const uint64_t start =
        fits_below_thread_data() ? (uint64_t)self - tls_room() : heap + self->index * tls_room();
    self->thread_pointer = (void *)(start + round_up(tls.size, tls.alignment));
    return self;
}

void trts_set_canary(trts_thread *thread) {
    uint64_t *block = thread->thread_pointer;
    block[0x28 / sizeof *block] = thread->data.stack_guard = __stack_chk_guard;
}

void trts_start_tls(trts_thread *self) {
    uint64_t *block = self->thread_pointer;
    if (tls.size != 0) {
        char *start = (char *)block - tls.size;
        memcpy(start, tls.image, tls.image_size);
        memset(start + tls.image_size, 0, tls.size - tls.image_size);
    }
    const bool first_use = !self->libc_knows_it;
    if (first_use) {
        if (self->index >= nsgx_thread_limit())
            nsgx_abort("more threads entered the enclave than <TCSMaxNum> allows");
        block[0] = (uint64_t)block;
        trts_set_canary(self);
        self->data.tls_address = (uint64_t)block - tls.size;
        self->libc_knows_it = true;
    }
    self->tls_is_live = true;
    if (__atomic_load_n(&trts_state, __ATOMIC_RELAXED) == TRTS_INITIALISING)
        nsgx_libc_start();
    nsgx_libc_thread_start(block, first_use);
}

void trts_end_tls(trts_thread *self) {
    if (!self->tls_is_live)
        return;
    nsgx_libc_thread_end();
    self->tls_is_live = false;
    self->aex_handlers = NULL;
    trts_ssa(self)->aex_notify = 0;
}

void *get_thread_data(void) {
    return trts_self();
}

uint32_t nsgx_thread_index(void) {
    return trts_self()->index;
}

uint32_t nsgx_thread_limit(void) {
    const uint64_t most = trts_global_data.tcs_max_count, at_load = trts_global_data.tcs_count;
    /* With dynamic threads there is one more, which only makes the others. */
    return (uint32_t)(most > at_load ? most : at_load) + 1;
}

/* There is one module, so only the offset counts. */
void *__tls_get_addr(const uint64_t module_and_offset[2]) {
    return (char *)trts_self()->thread_pointer - tls.size + module_and_offset[1];
}
