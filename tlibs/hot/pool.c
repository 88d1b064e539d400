/* Each power of two has a stretch of the pool to itself, so an address tells its block's size. The lowest
 * free block is used first: it is the likeliest to be in a cache, and untouched pages cost no memory. */
#include "abi/services.h"
#include "tlibs/hot/hot.h"
#include <nsgx_hot.h>
#include <sgx_trts.h>

#define SMALLEST_SHIFT 6U
#define LARGEST_SHIFT 25U
#define CLASS_COUNT (LARGEST_SHIFT - SMALLEST_SHIFT + 1)
#define STRETCH_SIZE (64UL << 20)
#define MOST_BLOCKS 1024U

static uint64_t taken[CLASS_COUNT][MOST_BLOCKS / 64];
static char *pool;
static bool has_asked;

void *nsgx_reserve_shared(size_t size) {
    nsgx_reserve_service request = {size, 0};
    if (nsgx_call_service(NSGX_SERVICE_RESERVE, &request, sizeof request) != SGX_SUCCESS ||
        request.address % NSGX_PAGE_SIZE != 0 || !sgx_is_outside_enclave((void *)request.address, size))
        return NULL;
    __builtin_ia32_lfence();
    return (void *)request.address;
}

/* Threads that come while the first is asking are declined. */
static char *find_pool(void) {
    if (!__atomic_load_n(&has_asked, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&has_asked, true, __ATOMIC_RELAXED))
        __atomic_store_n(&pool, nsgx_reserve_shared(CLASS_COUNT * STRETCH_SIZE), __ATOMIC_RELEASE);
    return __atomic_load_n(&pool, __ATOMIC_ACQUIRE);
}

void *nsgx_pool_allocate(size_t size) {
    char *base = size <= 1UL << LARGEST_SHIFT ? find_pool() : NULL;
    if (!base)
        return NULL;
    const unsigned shift = size <= 1UL << SMALLEST_SHIFT ? SMALLEST_SHIFT : 64U - __builtin_clzl(size - 1);
    const unsigned class = shift - SMALLEST_SHIFT;
    for (unsigned word = 0; word < MOST_BLOCKS / 64; word++) {
        for (uint64_t bits = __atomic_load_n(&taken[class][word], __ATOMIC_RELAXED); ~bits != 0;) {
            const unsigned bit = __builtin_ctzl(~bits);
            const uint64_t offset = (64UL * word + bit) << shift;
            if (offset >= STRETCH_SIZE)
                return NULL;
            if (__atomic_compare_exchange_n(&taken[class][word], &bits, bits | 1UL << bit, true,
                                            __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
                return base + class * STRETCH_SIZE + offset;
        }
    }
    return NULL;
}

bool nsgx_pool_free(void *memory) {
    const char *base = __atomic_load_n(&pool, __ATOMIC_ACQUIRE);
    const uint64_t offset = (uint64_t)memory - (uint64_t)base, class = offset / STRETCH_SIZE;
    if (!base || class >= CLASS_COUNT)
        return false;
    /* The app can pass off any address as one of its own allocations. */
    const uint64_t block = offset % STRETCH_SIZE >> (class + SMALLEST_SHIFT);
    if (block < MOST_BLOCKS)
        __atomic_fetch_and(&taken[class][block / 64], ~(1UL << block % 64), __ATOMIC_RELEASE);
    return true;
}
