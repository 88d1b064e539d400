/* Times are TSC cycles for one call or operation, taken here so that no ECALL is in them. */
#include "gates_t.h"

#include <stdbool.h>
#include <string.h>

_Static_assert(BATCH_SIZE == 10, "see gates.edl");

static size_t record_count;
static char (*letters[2])[FIELD_COUNT]; /* what each field must be full of, in either store */

static bool cross(enum crossing kind, size_t count) {
    static struct record given, returned;
    int is_done = 1;
    if (kind == BETWEEN_COMPARTMENTS)
        return call_database(&is_done, count) == SGX_SUCCESS && is_done;
    given.fields[0].text[0]++;
    for (; count > 0 && is_done; count--)
        is_done = (kind == EMPTY ? nothing() : echo(&given, &returned)) == SGX_SUCCESS;
    return is_done && (kind == EMPTY || returned.fields[0].text[0] == given.fields[0].text[0]);
}

double time_gate(enum crossing kind, size_t count) {
    const uint64_t start = __builtin_ia32_rdtsc();
    return cross(kind, count) ? (double)(__builtin_ia32_rdtsc() - start) / (double)count : 0;
}

int load_records(size_t count) {
    struct record record;
    memset(&record, 'a', sizeof record);
    for (int side = 0; side < 2; side++) {
        letters[side] = malloc(count * FIELD_COUNT);
        if (!letters[side])
            return 0;
        memset(letters[side], 'a', count * FIELD_COUNT);
    }
    int is_done = 1;
    for (; record_count < count && is_done; record_count++)
        if (!store_insert(record_count, &record) ||
            gated_insert(&is_done, record_count, &record) != SGX_SUCCESS)
            return 0;
    return is_done;
}

int set_compiling(int compiles) {
    store_set_compiling(compiles);
    return gated_set_compiling(compiles) == SGX_SUCCESS;
}

typedef struct batch {
    struct operation operations[BATCH_SIZE];
    size_t read_count;
    struct record records[BATCH_SIZE];
} batch;

/* A read's value is what its field must then end in. */
static void draw(batch *work, char (*held)[FIELD_COUNT], unsigned updates_in_100, uint64_t *seed) {
    work->read_count = 0;
    for (struct operation *each = work->operations; each < work->operations + BATCH_SIZE; each++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        each->key = (*seed >> 40) % record_count;
        each->field = (*seed >> 32 & 0xff) % FIELD_COUNT;
        each->updates = (*seed >> 16 & 0xffff) % 100 < updates_in_100;
        char *letter = &held[each->key][each->field];
        if (each->updates)
            *letter = *letter == 'z' ? 'a' : *letter + 1;
        memset(&each->value, *letter, sizeof each->value);
        work->read_count += !each->updates;
    }
}

static bool run_gated(batch *work, bool is_one_call) {
    int is_done = 1;
    if (is_one_call)
        return gated_batch(&is_done, work->operations, work->records, work->read_count) == SGX_SUCCESS &&
               is_done;
    struct record *record = work->records;
    for (const struct operation *each = work->operations; each < work->operations + BATCH_SIZE; each++)
        if ((each->updates ? gated_update(&is_done, each->key, each->field, &each->value)
                           : gated_read(&is_done, each->key, record++)) != SGX_SUCCESS ||
            !is_done)
            return false;
    return true;
}

static bool has_right_records(const batch *work) {
    const struct record *record = work->records;
    for (const struct operation *each = work->operations; each < work->operations + BATCH_SIZE; each++)
        if (!each->updates && record++->fields[each->field].text[99] != each->value.text[99])
            return false;
    return true;
}

double time_operations(int in_compartment, int in_batches, size_t batch_count, unsigned updates_in_100,
                       uint64_t seed) {
    static batch work;
    uint64_t cycles = 0;
    for (size_t done = 0; done < batch_count; done++) {
        draw(&work, letters[in_compartment != 0], updates_in_100, &seed);
        const uint64_t start = __builtin_ia32_rdtsc();
        const bool is_done =
            in_compartment ? run_gated(&work, in_batches) : store_run_batch(work.operations, work.records);
        cycles += __builtin_ia32_rdtsc() - start;
        if (!is_done || !has_right_records(&work))
            return 0;
    }
    return (double)cycles / (double)(batch_count * BATCH_SIZE);
}
