#include "liar_t.h"

#include <string.h>

Answer answer(int number) {
    return (Answer)number;
}

void flags(bool *values, size_t count, uint8_t last) {
    memset(values, 1, count);
    memcpy(values + count - 1, &last, 1);
}
