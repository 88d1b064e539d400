#include "lending_bench_t.h"
#include "passes.h"

#include <stdlib.h>

uint64_t successor(uint64_t value) {
    return value + 1;
}

static size_t smaller(size_t first, size_t second) {
    return first < second ? first : second;
}

uint64_t read_lent(const uint64_t *words, size_t count, size_t step) {
    uint64_t sum = 0;
    for (size_t done = 0; done < count; done += step) {
        if (done != 0 && step_done() != SGX_SUCCESS)
            abort();
        sum += sum_words(words + done, smaller(step, count - done));
    }
    return sum;
}

void write_lent(uint64_t *words, size_t count, size_t step, uint64_t first) {
    for (size_t done = 0; done < count; done += step) {
        if (done != 0 && step_done() != SGX_SUCCESS)
            abort();
        fill_words(words + done, smaller(step, count - done), first, done);
    }
}
