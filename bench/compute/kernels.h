/* Small kernels of the kinds that nbench has. Each solves `count` random problems, and checks each answer. */
#pragma once

#include "workload.h"

uint64_t sort_numbers(size_t count, uint64_t seed);
uint64_t sort_strings(size_t count, uint64_t seed);
uint64_t sieve_bits(size_t count, uint64_t seed);
uint64_t find_shortest_paths(size_t count, uint64_t seed);
uint64_t code_by_huffman(size_t count, uint64_t seed);

uint64_t multiply_in_software(size_t count, uint64_t seed);
uint64_t find_fourier_series(size_t count, uint64_t seed);
uint64_t train_network(size_t count, uint64_t seed);
uint64_t solve_by_lu(size_t count, uint64_t seed);
