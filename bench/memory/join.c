/* Customers are hashed into chains, and each order looks its customer up. A quarter have none. */
#include "passes.h"

typedef struct row {
    uint32_t key;
    uint32_t value;
} row;

static row *customers, *orders;
static uint32_t *heads, *links; /* row numbers from 1; 0 ends a chain */
static uint64_t expected_total;

/* Distinct for distinct numbers. */
static uint32_t key_of(size_t number) {
    const uint32_t mixed = (uint32_t)number * 0x2545f491U;
    return mixed ^ mixed >> 15;
}

void prepare_tables(size_t rows) {
    customers = workload_memory(customers, rows, sizeof(row));
    orders = workload_memory(orders, rows, sizeof(row));
    heads = workload_memory(heads, rows, sizeof *heads);
    links = workload_memory(links, rows, sizeof *links);
    uint64_t state = rows;
    for (size_t index = 0; index < rows; index++)
        customers[index] = (row){key_of(index), next_random(&state)};
    expected_total = 0;
    for (size_t index = 0; index < rows; index++) {
        const size_t customer = random_below(&state, rows + rows / 3);
        orders[index] = (row){key_of(customer), next_random(&state)};
        if (customer < rows)
            expected_total += (uint64_t)customers[customer].value * orders[index].value;
    }
}

static uint32_t *head_of(uint32_t key, size_t rows, uint32_t multiplier) {
    return &heads[(uint64_t)(key * multiplier) * rows >> 32];
}

uint64_t join_tables(size_t rows, uint64_t seed) {
    const uint32_t multiplier = next_random(&seed) | 1;
    for (size_t index = 0; index < rows; index++)
        heads[index] = 0;
    for (size_t index = 0; index < rows; index++) {
        uint32_t *head = head_of(customers[index].key, rows, multiplier);
        links[index] = *head;
        *head = (uint32_t)index + 1;
    }

    uint64_t total = 0;
    for (const row *order = orders; order < orders + rows; order++)
        for (uint32_t next = *head_of(order->key, rows, multiplier); next; next = links[next - 1])
            if (customers[next - 1].key == order->key)
                total += (uint64_t)customers[next - 1].value * order->value;
    check(total == expected_total, "the join's total");
    return total;
}
