#include "rooms_t.h"

#include <nsgx_compartments.h>

int knock(int depth) {
    int result = 0;
    enter_hall(&result, depth - 1);
    return result;
}

void ring(void) {
    announce();
}

int visit(enum deed deed) {
    if (break_down(NULL, deed) != SGX_SUCCESS && nsgx_restart_compartment("hall") != SGX_SUCCESS)
        return -1;
    int result = 0;
    enter_hall(&result, 1);
    return result;
}
