#include "trts/runtime.h"

#include <errno.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

#define FRAME_FORMAT "%.64s(+%#tx) [%p]"
#define FRAME_TEXT_SIZE 128

struct walk {
    void **addresses;
    int room;
    int count; /* -1 for the frame of backtrace itself */
};

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *argument) {
    struct walk *walk = argument;
    if (walk->count >= walk->room)
        return _URC_END_OF_STACK;
    if (walk->count >= 0)
        walk->addresses[walk->count] = (void *)_Unwind_GetIP(frame);
    walk->count++;
    return _URC_NO_REASON;
}

int backtrace(void **addresses, int room) {
    struct walk walk = {addresses, room, -1};
    _Unwind_Backtrace(note_frame, &walk);
    return walk.count < 0 ? 0 : walk.count;
}

static void describe(char text[FRAME_TEXT_SIZE], void *address) {
    snprintf(text, FRAME_TEXT_SIZE, FRAME_FORMAT, program_invocation_short_name,
             (char *)address - (char *)get_enclave_base(), address);
}

/* One block holds the array and the texts. */
char **backtrace_symbols(void *const *addresses, int count) {
    char **names = calloc(count, sizeof *names + FRAME_TEXT_SIZE);
    for (size_t index = 0; names && index < (size_t)count; index++) {
        names[index] = (char *)(names + count) + index * FRAME_TEXT_SIZE;
        describe(names[index], addresses[index]);
    }
    return names;
}

void backtrace_symbols_fd(void *const *addresses, int count, int descriptor) {
    for (int index = 0; index < count; index++) {
        char text[FRAME_TEXT_SIZE];
        describe(text, addresses[index]);
        dprintf(descriptor, "%s\n", text);
    }
}
