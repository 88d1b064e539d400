#include "cloning_bench_t.h"

#include <nsgx_peer_region.h>
#include <sgx_utils.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_SIZE (64UL << 10)
#define BLOCK_COUNT 16

struct ring {
    _Alignas(128) uint64_t sent;
    _Alignas(128) uint64_t received;
    _Alignas(4096) uint8_t blocks[BLOCK_COUNT][BLOCK_SIZE];
};

static uint64_t *table;
static uint8_t *second_table;
static size_t table_size;
static nsgx_peer_region_t *region;
static uint64_t blocks_moved;

void warm_up(size_t size) {
    table = malloc(table_size = size);
    for (size_t index = 0; index < size / sizeof *table; index++)
        table[index] = index;
}

uint64_t look_up(size_t index) {
    return table[index];
}

uint64_t replace(size_t index, uint64_t value) {
    return __atomic_exchange_n(&table[index], value, __ATOMIC_RELAXED);
}

sgx_status_t open_ring(void) {
    second_table = malloc(table_size);
    const nsgx_peer_t peer = {.kind = NSGX_PEER_MRENCLAVE, .measurement = sgx_self_report()->body.mr_enclave};
    return nsgx_peer_region_open("ring", sizeof(struct ring), &peer, &region);
}

void copy_table(size_t size) {
    memcpy(second_table, table, size);
}

static sgx_status_t move_blocks(size_t size, int sends) {
    struct ring *ring = nsgx_peer_region_data(region);
    uint64_t *own = sends ? &ring->sent : &ring->received, *peers = sends ? &ring->received : &ring->sent;
    for (size_t done = 0; done < size; done += BLOCK_SIZE) {
        while (blocks_moved == __atomic_load_n(peers, __ATOMIC_ACQUIRE) + (sends ? BLOCK_COUNT : 0)) {
            const sgx_status_t status = nsgx_peer_region_wait(region, 0);
            if (status != SGX_SUCCESS)
                return status;
        }
        uint8_t *block = ring->blocks[blocks_moved % BLOCK_COUNT];
        if (sends)
            memcpy(block, (const uint8_t *)table + done, BLOCK_SIZE);
        else
            memcpy(second_table + done, block, BLOCK_SIZE);
        __atomic_store_n(own, ++blocks_moved, __ATOMIC_RELEASE);
        nsgx_peer_region_notify(region);
    }
    return SGX_SUCCESS;
}

sgx_status_t send_table(size_t size) {
    return move_blocks(size, 1);
}

sgx_status_t receive_table(size_t size) {
    return move_blocks(size, 0);
}

int has_arrived(size_t size) {
    const int is_same = memcmp(second_table, table, size) == 0;
    memset(second_table, 0, size);
    return is_same;
}
