#include "kernels.h"

/* Each count makes a slice of about 5 ms, of which the ECALL is a quarter of a percent. */
#define KERNEL(name, function, count)                                                                        \
    { "Compute", name, "problems/s", count, count, NULL, function }

const workload workloads[] = {
    KERNEL("number sort", sort_numbers, 12),
    KERNEL("string sort", sort_strings, 8),
    KERNEL("bit sieve", sieve_bits, 1),
    KERNEL("shortest paths", find_shortest_paths, 32),
    KERNEL("Huffman code", code_by_huffman, 16),
    KERNEL("software floating point", multiply_in_software, 160),
    KERNEL("Fourier series", find_fourier_series, 120),
    KERNEL("neural net", train_network, 4),
    KERNEL("LU decomposition", solve_by_lu, 24),
    {0},
};
