/* sbrk for enclaves that bring their own allocator. Its memory is one chunk at the top of the heap, so
 * successive calls are contiguous until malloc takes from the top; then a new run starts. */
#include "tlibs/libc/heap/cache.h"

#include <errno.h>
#include <unistd.h>

static struct chunk *run;
static size_t run_length;

static char *move_break(intptr_t increment) {
    bool extensible = run && chunk_at(run, chunk_size(run)) == nsgx_arena_top();
    if (increment >= 0 && !extensible) {
        char *start = chunk_memory(nsgx_arena_top());
        if (increment == 0)
            return start;
        struct chunk *chunk = nsgx_arena_allocate_at_top(chunk_size_for(increment));
        if (!chunk)
            return NULL;
        run = chunk;
        run_length = increment;
        return start;
    }
    size_t length = run_length + increment;
    if (length > LARGEST_REQUEST || !nsgx_arena_resize(run, chunk_size_for(length)))
        return NULL;
    char *old_break = (char *)chunk_memory(run) + run_length;
    run_length = length;
    return old_break;
}

void *sbrk(intptr_t increment) {
    nsgx_heap_attach();
    nsgx_arena_lock();
    char *old_break = increment <= (intptr_t)LARGEST_REQUEST ? move_break(increment) : NULL;
    nsgx_arena_unlock();
    if (old_break)
        return old_break;
    if (increment > 0)
        nsgx_note_heap_exhausted(increment);
    errno = ENOMEM;
    return (void *)-1;
}
