#include "gates_t.h"

void nothing(void) {}

void echo(const struct record *given, struct record *returned) {
    returned->fields[0].text[0] = given->fields[0].text[0];
}

void gated_set_compiling(int compiles) {
    store_set_compiling(compiles);
}

int gated_insert(uint64_t key, const struct record *record) {
    return store_insert(key, record);
}

int gated_read(uint64_t key, struct record *record) {
    return store_read(key, record);
}

int gated_update(uint64_t key, unsigned field, const struct field *value) {
    return store_update(key, field, value);
}

int gated_batch(const struct operation *operations, struct record *records, size_t read_count) {
    (void)read_count;
    return store_run_batch(operations, records);
}
