/* Dynamic memory: the state of each enclave page (SGX's EPCM), and the mappings that enforce it.
 *
 * As on SGX, the app can take access away but cannot give any: a page that it changed or removed stays
 * unusable until the enclave accepts it. A missing page is added when the enclave accepts it, as Linux
 * does on first touch, so there is no separate EAUG.
 *
 * The table is a file that is never mapped, because no gap in the enclave's range is large enough. */
#include "cell/cell.h"
#include "cell/cloning/cloning.h"

#define EPCM NSGX_CELL_FD(NSGX_FILE_EPCM)
#define PERMISSIONS NSGX_SECINFO_PERMISSIONS
#define READ_WRITE (NSGX_SECINFO_R | NSGX_SECINFO_W)
#define BATCH 1024
/* For cloning, which goes through the whole table. */
#define LONG_BATCH 4096

/* Maps a page's state and an argument to its next state, or to REFUSE. */
typedef int (*page_rule)(uint8_t state, uint64_t argument);
#define REFUSE (-1)

static uint8_t type_of(uint8_t state) {
    return state & NSGX_EPCM_TYPE;
}

static bool are_permissions(uint64_t flags) {
    return (flags & READ_WRITE) != NSGX_SECINFO_W;
}

static long access_table(long call, uint64_t address, uint8_t *states, uint64_t count) {
    const uint64_t index = (address - cell_plan.image.address) / NSGX_PAGE_SIZE;
    return NSGX_SYSTEM(call, EPCM, states, count, index) == (long)count ? 0 : -ENOMEM;
}

/* A new mapping forgets that the app's children must not inherit it. */
static long remap(uint64_t address, uint64_t size, uint64_t protection, long flags, long file,
                  uint64_t offset) {
    const long result = nsgx_map(address, size, protection, flags, file, offset);
    if (result < 0 || !cell_has(NSGX_PLAN_SHARED))
        return result;
    return NSGX_SYSTEM(__NR_madvise, address, size, MADV_DONTFORK);
}

static long make_zero(cell_process *process, nsgx_range pages, uint64_t protection) {
    const long result = remap(pages.address, pages.size, protection, NSGX_MAP_ZERO, -1, 0);
    if (result == 0 && cell_has(NSGX_PLAN_CLONEABLE))
        cell_note_zeroed(process, pages, protection);
    return result;
}

static void forget_tcs(const cell_process *process, nsgx_range pages) {
    for (cell_thread *thread = process->threads; thread; thread = thread->next)
        if (cell_within(pages, thread->tcs_address, 1))
            NSGX_WRITE_ONCE(thread->tcs_is_current, false);
}

/* Makes the mappings follow pages that all go from one state to another. Missing pages are always zero. */
static long enforce(cell_process *process, nsgx_range pages, uint8_t from, uint8_t to) {
    if (type_of(from) == NSGX_EPCM_TCS && type_of(to) != NSGX_EPCM_TCS)
        forget_tcs(process, pages);
    if (type_of(from) != NSGX_EPCM_ABSENT && to == NSGX_EPCM_ABSENT)
        return make_zero(process, pages, PROT_NONE);
    if (cell_protection_of(from) == cell_protection_of(to))
        return 0;
    return NSGX_SYSTEM(__NR_mprotect, pages.address, pages.size, cell_protection_of(to));
}

uint64_t cell_end_of_run(const uint8_t *entries, uint64_t first, uint64_t count) {
    const uint64_t eight_alike = entries[first] * 0x0101010101010101UL;
    uint64_t end = first + 1;
    for (uint64_t eight; end + 8 <= count; end += 8) {
        __builtin_memcpy(&eight, entries + end, sizeof eight);
        if (eight != eight_alike)
            break;
    }
    while (end < count && entries[end] == entries[first])
        end++;
    return end;
}

static long apply_to_batch(cell_process *process, uint64_t address, uint8_t *states, uint64_t count,
                           page_rule rule, uint64_t argument) {
    long result = 0;
    for (uint64_t first = 0, end; first < count && result == 0; first = end) {
        const uint8_t from = states[first], to = (uint8_t)rule(from, argument);
        end = cell_end_of_run(states, first, count);
        const nsgx_range pages = {address + first * NSGX_PAGE_SIZE, (end - first) * NSGX_PAGE_SIZE};
        result = enforce(process, pages, from, to);
        if (result == 0)
            memset(states + first, to, end - first);
    }
    /* A table that no longer matches the mappings could let the app replace a page unnoticed. */
    if (access_table(__NR_pwrite64, address, states, count) < 0)
        NSGX_SYSTEM(__NR_exit_group, 1);
    return result;
}

/* Applies the rule to every page, or returns -EPERM, with nothing changed, if it refuses any. */
static long apply_locked(cell_process *process, nsgx_range pages, page_rule rule, uint64_t argument) {
    const uint64_t total = pages.size / NSGX_PAGE_SIZE;
    uint8_t states[BATCH];
    for (int checked = 0; checked < 2; checked++) {
        for (uint64_t done = 0; done < total; done += BATCH) {
            const uint64_t address = pages.address + done * NSGX_PAGE_SIZE;
            const uint64_t count = total - done < BATCH ? total - done : BATCH;
            long result = checked && total <= BATCH ? 0 : access_table(__NR_pread64, address, states, count);
            if (result == 0 && checked)
                result = apply_to_batch(process, address, states, count, rule, argument);
            for (uint64_t index = 0; result == 0 && !checked && index < count; index++)
                result = rule(states[index], argument) == REFUSE ? -EPERM : 0;
            if (result < 0)
                return result;
        }
    }
    return 0;
}

static long apply(cell_thread *thread, nsgx_range pages, page_rule rule, uint64_t argument) {
    if (!cell_are_pages(pages))
        return -EINVAL;
    cell_lock(&thread->process->pages_lock);
    const long result = apply_locked(thread->process, pages, rule, argument);
    cell_unlock(&thread->process->pages_lock);
    return result;
}

static uint64_t leaf_status(long result) {
    switch (result) {
    case 0:
        return NSGX_LEAF_OK;
    case -EINVAL:
        return NSGX_LEAF_BAD_OPERAND;
    case -EPERM:
        return NSGX_LEAF_PAGE_MISMATCH;
    default:
        return NSGX_LEAF_NO_MEMORY;
    }
}

/* ---- The enclave's side ---- */

static int accept_rule(uint8_t state, uint64_t expected) {
    if (state == NSGX_EPCM_ABSENT)
        state = NSGX_EPCM_REG | READ_WRITE | NSGX_SECINFO_PENDING;
    /* SGX does not compare PR. */
    if ((state & ~NSGX_SECINFO_PR) != (expected & ~NSGX_SECINFO_PR))
        return REFUSE;
    return state & (NSGX_EPCM_TYPE | PERMISSIONS);
}

uint64_t cell_eaccept(cell_thread *thread, uint64_t flags, uint64_t page) {
    const uint64_t type = flags & NSGX_SECINFO_TYPE;
    const uint64_t change = flags & (NSGX_SECINFO_PENDING | NSGX_SECINFO_MODIFIED | NSGX_SECINFO_PR);
    uint8_t expected = flags & ~NSGX_SECINFO_TYPE;
    if (type == NSGX_SECINFO_REG && change != 0 && !(change & NSGX_SECINFO_MODIFIED))
        expected |= NSGX_EPCM_REG;
    else if ((type == NSGX_SECINFO_TCS || type == NSGX_SECINFO_TRIM) && change == NSGX_SECINFO_MODIFIED)
        expected |= type == NSGX_SECINFO_TCS ? NSGX_EPCM_TCS : NSGX_EPCM_TRIM;
    else
        return NSGX_LEAF_BAD_OPERAND;
    return leaf_status(apply(thread, (nsgx_range){page, NSGX_PAGE_SIZE}, accept_rule, expected));
}

static int extend_rule(uint8_t state, uint64_t permissions) {
    return type_of(state) == NSGX_EPCM_REG && are_permissions(state | permissions) ? state | (int)permissions
                                                                                   : REFUSE;
}

uint64_t cell_emodpe(cell_thread *thread, uint64_t flags, uint64_t page) {
    return leaf_status(apply(thread, (nsgx_range){page, NSGX_PAGE_SIZE}, extend_rule, flags & PERMISSIONS));
}

uint64_t cell_eacceptcopy(cell_thread *thread, uint64_t flags, uint64_t page, uint64_t source) {
    if (!cell_are_pages((nsgx_range){page, NSGX_PAGE_SIZE}) ||
        !cell_are_pages((nsgx_range){source, NSGX_PAGE_SIZE}) ||
        (flags & NSGX_SECINFO_TYPE) != NSGX_SECINFO_REG || !are_permissions(flags))
        return NSGX_LEAF_BAD_OPERAND;
    uint8_t state = 0;
    if (!cell_try_copy(&state, (const void *)source, 1))
        return NSGX_LEAF_INACCESSIBLE;

    /* The content goes through the file, so that no other thread sees the page half filled. */
    const uint64_t staging = nsgx_epcm_staging_offset(&cell_plan) + (page - cell_plan.image.address);
    cell_lock(&thread->process->pages_lock);
    long result = access_table(__NR_pread64, page, &state, 1);
    if (result == 0 && state != NSGX_EPCM_ABSENT)
        result = -EPERM;
    if (result == 0 && NSGX_SYSTEM(__NR_pwrite64, EPCM, source, NSGX_PAGE_SIZE, staging) != NSGX_PAGE_SIZE)
        result = -ENOMEM;
    state = NSGX_EPCM_REG | (flags & PERMISSIONS);
    if (result == 0)
        result = access_table(__NR_pwrite64, page, &state, 1);
    if (result == 0)
        result = remap(page, NSGX_PAGE_SIZE, cell_protection_of(state), NSGX_MAP_CONTENT, EPCM, staging);
    if (result == 0)
        cell_note_source((nsgx_range){page, NSGX_PAGE_SIZE}, CELL_UNKNOWN_SOURCE);
    cell_unlock(&thread->process->pages_lock);
    return leaf_status(result);
}

/* A page that the enclave takes to exist must not be added instead: the app may have withheld it at load. */
static int set_rule(uint8_t state, uint64_t flags) {
    switch (flags & NSGX_SECINFO_TYPE) {
    case NSGX_SECINFO_REG:
        if (flags & NSGX_SECINFO_PENDING ? state != NSGX_EPCM_ABSENT : type_of(state) != NSGX_EPCM_REG)
            return REFUSE;
        return are_permissions(flags) ? (int)(NSGX_EPCM_REG | (flags & PERMISSIONS)) : REFUSE;
    case NSGX_SECINFO_TCS:
        return state == (NSGX_EPCM_REG | READ_WRITE) ? (int)NSGX_EPCM_TCS : REFUSE;
    case NSGX_SECINFO_TRIM:
        return state == NSGX_EPCM_GAP ? REFUSE : (int)NSGX_EPCM_ABSENT;
    default:
        return REFUSE;
    }
}

uint64_t cell_set_pages(cell_thread *thread, nsgx_range pages, uint64_t flags) {
    return leaf_status(apply(thread, pages, set_rule, flags));
}

static int expect_rule(uint8_t state, uint64_t expected) {
    return state == expected ? state : REFUSE;
}

bool cell_pages_are_writable(cell_process *process, nsgx_range pages) {
    return cell_are_pages(pages) &&
           apply_locked(process, pages, expect_rule, NSGX_EPCM_REG | READ_WRITE) == 0;
}

uint64_t cell_discard_pages(cell_thread *thread, nsgx_range pages) {
    if (!cell_are_pages(pages))
        return NSGX_LEAF_BAD_OPERAND;
    cell_lock(&thread->process->pages_lock);
    long result = apply_locked(thread->process, pages, expect_rule, NSGX_EPCM_REG | READ_WRITE);
    if (result == 0)
        result = make_zero(thread->process, pages, READ_WRITE);
    cell_unlock(&thread->process->pages_lock);
    return leaf_status(result);
}

static int regular_rule(uint8_t state, uint64_t unused) {
    (void)unused;
    return type_of(state) == NSGX_EPCM_REG ? state : REFUSE;
}

/* Linux sets a key only together with a protection, so this goes by runs of pages in one state. */
static long set_key_locked(nsgx_range pages, uint64_t key) {
    const uint64_t total = pages.size / NSGX_PAGE_SIZE;
    uint8_t states[BATCH];
    long result = 0;
    for (uint64_t done = 0; done < total && result == 0; done += BATCH) {
        const uint64_t address = pages.address + done * NSGX_PAGE_SIZE;
        const uint64_t count = total - done < BATCH ? total - done : BATCH;
        result = access_table(__NR_pread64, address, states, count);
        for (uint64_t first = 0, end; first < count && result == 0; first = end) {
            end = cell_end_of_run(states, first, count);
            if (type_of(states[first]) == NSGX_EPCM_REG)
                result = NSGX_SYSTEM(__NR_pkey_mprotect, address + first * NSGX_PAGE_SIZE,
                                     (end - first) * NSGX_PAGE_SIZE, cell_protection_of(states[first]), key);
        }
    }
    return result;
}

uint64_t cell_set_key(cell_thread *thread, nsgx_range pages, uint64_t key) {
    if (!thread->process->has_protection_keys || key >= NSGX_KEY_COUNT)
        return NSGX_LEAF_BAD_OPERAND;
    if (!cell_are_pages(pages))
        return pages.size == 0 ? NSGX_LEAF_OK : NSGX_LEAF_BAD_OPERAND;
    cell_lock(&thread->process->pages_lock);
    long result = key == 0 ? 0 : apply_locked(thread->process, pages, regular_rule, 0);
    thread->process->has_keyed_pages |= key != 0;
    if (result == 0)
        result = set_key_locked(pages, key);
    cell_unlock(&thread->process->pages_lock);
    return leaf_status(result);
}

/* ---- The app's side ---- */

static int modify_rule(uint8_t state, uint64_t flags) {
    const bool is_regular = type_of(state) == NSGX_EPCM_REG;
    switch (flags & NSGX_SECINFO_TYPE) {
    case NSGX_SECINFO_REG:
        if (!is_regular || !are_permissions(flags))
            return REFUSE;
        return (int)((state & (flags | ~PERMISSIONS)) | NSGX_SECINFO_PR);
    case NSGX_SECINFO_TCS:
        return is_regular ? (int)(NSGX_EPCM_TCS | NSGX_SECINFO_MODIFIED) : REFUSE;
    case NSGX_SECINFO_TRIM:
        return is_regular || state == NSGX_EPCM_TCS ? (int)(NSGX_EPCM_TRIM | NSGX_SECINFO_MODIFIED) : REFUSE;
    default:
        return REFUSE;
    }
}

static int remove_rule(uint8_t state, uint64_t unused) {
    (void)unused;
    return state == NSGX_EPCM_TRIM ? (int)NSGX_EPCM_ABSENT : REFUSE;
}

static int protect_rule(uint8_t state, uint64_t permissions) {
    if (!are_permissions(permissions))
        return REFUSE;
    return type_of(state) == NSGX_EPCM_REG ? (int)(state & (permissions | ~PERMISSIONS)) : state;
}

long cell_change_pages(cell_thread *thread, uint32_t command, nsgx_range pages, uint64_t flags) {
    if (command == NSGX_COMMAND_MODIFY_PAGES)
        return apply(thread, pages, modify_rule, flags);
    if (command == NSGX_COMMAND_REMOVE_PAGES)
        return apply(thread, pages, remove_rule, 0);
    return apply(thread, pages, protect_rule, flags);
}

/* ---- The cell's own ---- */

bool cell_page_is_missing(uint64_t address) {
    uint8_t state = 0;
    return cell_within(cell_plan.image, address, 1) && access_table(__NR_pread64, address, &state, 1) == 0 &&
           state == NSGX_EPCM_ABSENT;
}

static bool is_usable_tcs(const nsgx_tcs *tcs) {
    const uint64_t base = cell_plan.range.address, size = cell_plan.range.size;
    return tcs->nssa != 0 && tcs->ossa < size && tcs->oentry < size && tcs->ofs_base < size &&
           tcs->ogs_base < size &&
           cell_are_pages((nsgx_range){base + tcs->ossa, (uint64_t)tcs->nssa * cell_plan.ssa_frame_size});
}

/* If the TCS is the caller's own, this also marks its copy as current. */
long cell_read_tcs(cell_thread *thread, uint64_t address, nsgx_tcs *tcs) {
    if (!cell_are_pages((nsgx_range){address, NSGX_PAGE_SIZE}))
        return -EINVAL;
    uint8_t state = 0;
    cell_lock(&thread->process->pages_lock);
    long result = access_table(__NR_pread64, address, &state, 1);
    if (result == 0)
        result =
            state == NSGX_EPCM_TCS ? NSGX_SYSTEM(__NR_mprotect, address, NSGX_PAGE_SIZE, PROT_READ) : -EPERM;
    if (result == 0) {
        memcpy(tcs, (const void *)address, sizeof *tcs);
        NSGX_SYSTEM(__NR_mprotect, address, NSGX_PAGE_SIZE, PROT_NONE);
        result = is_usable_tcs(tcs) ? 0 : -ENOEXEC;
    }
    if (result == 0 && address == thread->tcs_address)
        NSGX_WRITE_ONCE(thread->tcs_is_current, true);
    cell_unlock(&thread->process->pages_lock);
    return result;
}

/* The monitor has already marked the gaps of the threads that exist at load. */
static int claim_rule(uint8_t state, uint64_t unused) {
    (void)unused;
    return state == NSGX_EPCM_ABSENT || state == NSGX_EPCM_GAP ? (int)NSGX_EPCM_GAP : REFUSE;
}

long cell_claim_gap(cell_thread *thread, uint64_t gap) {
    const nsgx_range pages = {gap, NSGX_GAP_SIZE};
    cell_lock(&thread->process->pages_lock);
    /* A home must be private memory. */
    const long result = cell_are_pages(pages) && cell_overlap(pages, thread->process->housed_heap).size == 0
                            ? apply_locked(thread->process, pages, claim_rule, 0)
                            : -EINVAL;
    cell_unlock(&thread->process->pages_lock);
    return result;
}

uint64_t cell_end_of_like_pages(uint64_t address, uint8_t *state) {
    const uint64_t left = (cell_plan.image.address + cell_plan.image.size - address) / NSGX_PAGE_SIZE;
    const uint64_t count = cell_least(left, LONG_BATCH);
    uint8_t states[LONG_BATCH];
    if (access_table(__NR_pread64, address, states, count) < 0)
        return 0;
    *state = states[0];
    return address + cell_end_of_run(states, 0, count) * NSGX_PAGE_SIZE;
}

long cell_fill_table(uint64_t table, nsgx_range pages, uint8_t entry) {
    uint8_t entries[LONG_BATCH];
    const uint64_t first = table + cell_layer_offset(pages.address) / NSGX_PAGE_SIZE,
                   total = pages.size / NSGX_PAGE_SIZE;
    memset(entries, entry, cell_least(total, sizeof entries));
    for (uint64_t done = 0; done < total; done += sizeof entries) {
        const uint64_t count = cell_least(total - done, sizeof entries);
        if (NSGX_SYSTEM(__NR_pwrite64, EPCM, entries, count, first + done) != (long)count)
            return -ENOMEM;
    }
    return 0;
}

long cell_restore_pages(nsgx_range pages, uint8_t state, long file) {
    long result = cell_are_pages(pages) ? 0 : -EINVAL;
    if (result == 0 && state != NSGX_EPCM_GAP)
        result = nsgx_map(pages.address, pages.size, cell_protection_of(state),
                          file < 0 ? NSGX_MAP_ZERO : NSGX_MAP_CONTENT, file,
                          file < 0 ? 0 : pages.address - cell_plan.image.address);
    return result == 0 ? cell_fill_table(0, pages, state) : result;
}
