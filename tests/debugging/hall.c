#include "rooms_t.h"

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
    if (deed == LINGER)
        ring();
    while (deed == LINGER && !may_leave)
        __builtin_ia32_pause();
    return deed == FAULT ? *(volatile int *)(size_t)may_leave : 0; /* fault */
}
