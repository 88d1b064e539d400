#include "kernels.h"

/* Each count makes a slice of about 2 ms. */
#define KERNEL(name, function, count)                                                                        \
    { "Compute", name, "problems/s", count, count, NULL, function }

const workload workloads[] = {
    KERNEL("number sort", sort_numbers, 3),
    KERNEL("string sort", sort_strings, 4),
    KERNEL("bit sieve", sieve_bits, 1),
    KERNEL("shortest paths", find_shortest_paths, 8),
    KERNEL("Huffman code", code_by_huffman, 4),
    KERNEL("software floating point", multiply_in_software, 40),
    KERNEL("Fourier series", find_fourier_series, 30),
    KERNEL("neural net", train_network, 1),
    KERNEL("LU decomposition", solve_by_lu, 6),
    {0},
};
