#include "growth_t.h"

#include <stdlib.h>
#include <string.h>

typedef struct row {
    struct row *next;
    uint64_t number;
} row;

void gather(void) {
    if (await_the_others() != SGX_SUCCESS)
        abort();
}

uint64_t keep_rows(size_t count, size_t size) {
    static row *rows;
    for (size_t number = 1; number <= count; number++) {
        row *added = malloc(size);
        if (!added)
            return 0;
        memset(added, 1, size);
        *added = (row){rows, number};
        rows = added;
    }
    uint64_t sum = 0;
    for (const row *each = rows; each; each = each->next)
        sum += each->number;
    return sum;
}
