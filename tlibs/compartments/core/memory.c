/* Where compartments and regions lie, and who may touch them. Their files and plans are measured, and the
 * signer has checked the files. */
#include "tlibs/compartments/core/internal.h"
#include "tlibs/compartments/core/keys.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

#define PERMITS_KEY 1
#define DENY_ACCESS 1U
#define DENY_WRITING 2U

compartment compartments[NSGX_MAX_AREAS];

static uint64_t page_below(uint64_t address) {
    return address & ~(NSGX_PAGE_SIZE - 1);
}

static uint64_t page_above(uint64_t address) {
    return page_below(address + NSGX_PAGE_SIZE - 1);
}

static void require(bool is_done) {
    if (!is_done)
        nsgx_abort("the pages of a compartment cannot be set up");
}

static void protect(uint64_t start, uint64_t end, int permissions) {
    require(start == end || nsgx_protect_pages((void *)start, end - start, permissions));
}

/* The files need not be aligned. */
static bool read_segment(const char *file, size_t index, Elf64_Phdr *segment) {
    Elf64_Ehdr header;
    memcpy(&header, file, sizeof header);
    if (index < header.e_phnum)
        memcpy(segment, file + header.e_phoff + index * sizeof *segment, sizeof *segment);
    return index < header.e_phnum;
}

static uint32_t rights_of(const nsgx_area_plan_t *plan) {
    uint32_t rights = ~(DENY_ACCESS << 2 * PERMITS_KEY);
    for (unsigned area = 0; area < NSGX_MAX_AREAS; area++) {
        const uint32_t lifted =
            (plan->readable >> area & 1 ? DENY_ACCESS : 0) | (plan->writable >> area & 1 ? DENY_WRITING : 0);
        rights &= ~(lifted << 2 * (NSGX_FIRST_AREA_KEY + area));
    }
    return rights;
}

/* With addresses that count from the area's start. */
static compartment measure(const nsgx_area_plan_t *plan) {
    compartment self = {.plan = plan};
    if (plan->file) {
        self.data = UINT64_MAX;
        Elf64_Phdr segment;
        for (size_t index = 0; read_segment(plan->file, index, &segment); index++) {
            const uint64_t end = segment.p_vaddr + segment.p_memsz;
            if (segment.p_type == PT_TLS)
                self.tls_size = segment.p_memsz + (segment.p_align ? -end & (segment.p_align - 1) : 0);
            if (segment.p_type == PT_LOAD && page_above(end) > self.stacks)
                self.stacks = page_above(end);
            if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) && segment.p_vaddr < self.data)
                self.data = page_below(segment.p_vaddr);
        }
        require(self.data < self.stacks);
        memcpy(&self.entry, plan->file + offsetof(Elf64_Ehdr, e_entry), sizeof self.entry);
        /* Arguments get as much again as the stack, so that a caller cannot choose how much of that is left.
         */
        self.thread_size =
            COMPARTMENTS_GUARD_SIZE + page_above(2 * plan->stack_size + self.tls_size) + NSGX_PAGE_SIZE;
        self.heap = self.stacks + nsgx_thread_limit() * self.thread_size;
        self.rights = rights_of(plan);
    }
    self.end = self.heap + page_above(plan->size);
    return self;
}

static void *allocate(size_t alignment, size_t size) {
    void *memory = memalign(alignment, size);
    if (!memory) {
        char cause[128];
        snprintf(cause, sizeof cause,
                 "the compartments need %zu KiB of the enclave's heap; raise <HeapMaxSize>", size >> 10);
        nsgx_abort(cause);
    }
    return memory;
}

static compartment_visit *make_visits(const compartment *self) {
    compartment_visit *visits = allocate(_Alignof(compartment_visit), nsgx_thread_limit() * sizeof *visits);
    for (uint64_t thread = 0; thread < nsgx_thread_limit(); thread++) {
        const uint64_t thread_pointer = self->stacks + (thread + 1) * self->thread_size - NSGX_PAGE_SIZE;
        const uint64_t top = thread_pointer - self->tls_size;
        visits[thread] = (compartment_visit){.thread_pointer = thread_pointer,
                                             .outermost = {top - self->plan->stack_size, top}};
    }
    return visits;
}

void compartments_lay_out(void) {
    require(compartments_give_key((uint64_t)nsgx_gate_permits,
                                  (uint64_t)(nsgx_gate_permits + COMPARTMENTS_MAX_THREADS), PERMITS_KEY));
    const size_t count = nsgx_compartment_layout.area_count;
    uint64_t total = 0;
    for (size_t area = 0; area < count; area++) {
        compartments[area] = measure(&nsgx_compartment_layout.areas[area]);
        total += compartments[area].end;
    }

    uint64_t base = (uint64_t)allocate(NSGX_PAGE_SIZE, total);
    for (compartment *self = compartments; self < compartments + count; self++) {
        self->base = base;
        self->data += base;
        self->stacks += base;
        self->heap += base;
        self->entry += base;
        self->end += base;
        base = self->end;
        if (self->plan->file)
            self->visits = make_visits(self);
    }
}

/* Code is never writable and executable at once, and takes its key last: another compartment may be running.
 */
void compartments_load(const compartment *self) {
    protect(self->base, self->end, TRTS_READ_WRITE);
    require(nsgx_discard_pages((void *)self->base, self->end - self->base));

    const char *file = self->plan->file;
    Elf64_Phdr segment;
    for (size_t index = 0; file && read_segment(file, index, &segment); index++)
        if (segment.p_type == PT_LOAD)
            memcpy((void *)(self->base + segment.p_vaddr), file + segment.p_offset, segment.p_filesz);
    protect(self->base, self->data, NSGX_SECINFO_R);
    for (size_t index = 0; file && read_segment(file, index, &segment); index++) {
        const uint64_t start = self->base + segment.p_vaddr, end = page_above(start + segment.p_memsz);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && segment.p_memsz != 0) {
            require(end <= self->data);
            protect(page_below(start), end, NSGX_SECINFO_R | NSGX_SECINFO_X);
        }
    }
    for (uint64_t guard = self->stacks; guard < self->heap; guard += self->thread_size)
        protect(guard, guard + COMPARTMENTS_GUARD_SIZE, 0);
    require(compartments_give_key(self->base, self->end, NSGX_FIRST_AREA_KEY + (self - compartments)));
}

const compartment *compartments_owner(uint64_t address) {
    for (size_t area = 0; area < nsgx_compartment_layout.area_count; area++)
        if (address >= compartments[area].base && address < compartments[area].end)
            return &compartments[area];
    return NULL;
}

/* The core would fault on a guard or on writing code, and that would end the whole enclave. */
bool compartments_can_access(const compartment *self, uint64_t address, uint64_t size, bool writes) {
    if (size == 0)
        return true;
    const compartment *owner = compartments_owner(address);
    if (!owner || !((writes ? self->plan->writable : self->plan->readable) >> (owner - compartments) & 1))
        return false;
    if (address >= owner->heap)
        return size <= owner->end - address;
    if (address < owner->stacks)
        return size <= owner->stacks - address && (!writes || address >= owner->data);
    const uint64_t offset = (address - owner->stacks) % owner->thread_size;
    return offset >= COMPARTMENTS_GUARD_SIZE && size <= owner->thread_size - offset;
}

void *nsgx_area_address(unsigned area) {
    return (void *)compartments[area].base;
}
