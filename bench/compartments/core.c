/* Times are TSC cycles for one call or operation, taken here so that no ECALL is in them. */
#include "gates_t.h"

#include <stdbool.h>
#include <string.h>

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

static bool read_one(bool is_gated, uint64_t key, unsigned field) {
    struct record record;
    int is_found = 0;
    if (is_gated)
        gated_read(&is_found, key, &record);
    else
        is_found = store_read(key, &record);
    return is_found && record.fields[field].text[99] == letters[is_gated][key][field];
}

static bool update_one(bool is_gated, uint64_t key, unsigned field) {
    char *letter = &letters[is_gated][key][field];
    *letter = *letter == 'z' ? 'a' : *letter + 1;
    struct field value;
    memset(&value, *letter, sizeof value);
    int is_changed = 0;
    if (is_gated)
        gated_update(&is_changed, key, field, &value);
    else
        is_changed = store_update(key, field, &value);
    return is_changed;
}

double time_operations(int in_compartment, size_t count, unsigned updates_in_100, uint64_t seed) {
    const uint64_t start = __builtin_ia32_rdtsc();
    for (size_t done = 0; done < count; done++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        const uint64_t key = (seed >> 40) % record_count;
        const unsigned field = (seed >> 32 & 0xff) % FIELD_COUNT;
        if (!((seed >> 16 & 0xffff) % 100 < updates_in_100 ? update_one : read_one)(in_compartment, key,
                                                                                    field))
            return 0;
    }
    return (double)(__builtin_ia32_rdtsc() - start) / (double)count;
}
