#include "timed_t.h"

void empty_ecall(void) {}

void touch(uint8_t *bytes, size_t size) {
    bytes[size - 1]++;
}
