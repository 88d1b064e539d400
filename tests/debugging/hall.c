#include "rooms_t.h"

#include <sgx_utils.h>
#include <stdlib.h>

int enter_hall(int depth) {
    int result = 0;
    if (depth > 0)
        knock(&result, depth);
    else
        read_book(&result, 7);
    return result + 1;
}

static volatile int may_leave; /* gdb sets it */

int break_down(enum deed deed) {
    if (deed == ABORT)
        abort(); /* abort */
    sgx_key_128bit_t key;
    if (deed == ASK_FOR_KEY)
        sgx_get_key(&(sgx_key_request_t){.key_name = SGX_KEYSELECT_REPORT}, &key); /* ask */
    if (deed == LINGER)
        ring();
    while (deed == LINGER && !may_leave)
        __builtin_ia32_pause();
    return deed == FAULT ? *(volatile int *)(size_t)may_leave : 0; /* fault */
}
