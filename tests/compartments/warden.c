#include "house_t.h"

uint64_t inspect(uint64_t address) {
    return *(const volatile uint64_t *)address;
}

void post(uint64_t value) {
    *(uint64_t *)notices_region() = value;
}
