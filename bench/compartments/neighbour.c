#include "gates_t.h"

int call_database(size_t count) {
    while (count > 0 && nothing() == SGX_SUCCESS)
        count--;
    return count == 0;
}
