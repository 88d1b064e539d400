/* Thread-specific values. They last as long as the thread's TLS does. */
#include "tlibs/libc/sync/lock.h"
#include "tlibs/libc/thread_block.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

/* Odd while the key exists. A value stored under an earlier generation is stale, so deleting a key need
 * not visit the threads. */
static volatile uint64_t generations[PTHREAD_KEYS_MAX];
static void (*destructors[PTHREAD_KEYS_MAX])(void *);
static volatile uint32_t keys_lock;

static bool exists(pthread_key_t key) {
    return key < PTHREAD_KEYS_MAX && generations[key] % 2 == 1;
}

/* Null if this thread has no room for the key yet. */
static struct key_value *slot_for(pthread_key_t key) {
    struct thread_block *block = this_thread();
    if (key < INLINE_KEY_COUNT)
        return &block->inline_keys[key];
    return block->further_keys && key < PTHREAD_KEYS_MAX ? &block->further_keys[key - INLINE_KEY_COUNT]
                                                         : NULL;
}

int pthread_key_create(pthread_key_t *result, void (*destructor)(void *)) {
    lock_acquire(&keys_lock);
    pthread_key_t key = 0;
    while (exists(key))
        key++;
    if (key < PTHREAD_KEYS_MAX) {
        destructors[key] = destructor;
        generations[key]++;
        *result = key;
    }
    lock_release(&keys_lock);
    return key < PTHREAD_KEYS_MAX ? 0 : EAGAIN;
}
ALIAS(__pthread_key_create, pthread_key_create);

int pthread_key_delete(pthread_key_t key) {
    lock_acquire(&keys_lock);
    bool existed = exists(key);
    if (existed)
        generations[key]++;
    lock_release(&keys_lock);
    return existed ? 0 : EINVAL;
}
ALIAS(__pthread_key_delete, pthread_key_delete);

void *pthread_getspecific(pthread_key_t key) {
    const struct key_value *slot = slot_for(key);
    return slot && slot->generation == generations[key] ? slot->value : NULL;
}
ALIAS(tss_get, pthread_getspecific);

static void destroy_key_values(void) {
    this_thread()->destroy_key_values = NULL;
    struct key_value *slot;
    for (pthread_key_t key = 0; (slot = slot_for(key)); key++) {
        if (!slot->value)
            continue;
        lock_acquire(&keys_lock);
        void (*destroy)(void *) = slot->generation == generations[key] ? destructors[key] : NULL;
        lock_release(&keys_lock);
        void *value = slot->value;
        slot->value = NULL;
        if (destroy)
            destroy(value);
    }
}

int pthread_setspecific(pthread_key_t key, const void *value) {
    if (!exists(key))
        return EINVAL;
    struct thread_block *block = this_thread();
    if (!slot_for(key))
        block->further_keys = calloc(PTHREAD_KEYS_MAX - INLINE_KEY_COUNT, sizeof(struct key_value));
    struct key_value *slot = slot_for(key);
    if (!slot)
        return ENOMEM;
    *slot = (struct key_value){(void *)value, generations[key]};
    if (value)
        block->destroy_key_values = destroy_key_values;
    return 0;
}

int tss_set(tss_t key, void *value) {
    return pthread_setspecific(key, value) == 0 ? thrd_success : thrd_error;
}
