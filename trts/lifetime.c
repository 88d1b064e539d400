/* The enclave's first entry, its constructors, and its last entry. */
#include "trts/internal.h"

#include <string.h>

#pragma weak nsgx_constructs_itself
#pragma weak trts_prepare_for_cloning
#pragma weak trts_run_clone_hooks

uint32_t trts_state;
int EDMM_supported;
bool trts_has_aex_notify;
uint64_t trts_xfrm;
uint64_t g_cpu_feature_indicator;
uint32_t g_cpu_core_num;
uint64_t __stack_chk_guard;
bool trts_is_prepared;

static uint32_t construction_lock;
static bool is_constructed;
static bool is_destructed;

static uint64_t find_xfrm(const trts_thread *self) {
    if (self->gate)
        return nsgx_offer_in(trts_ssa(self))->xfrm;
    static const sgx_target_info_t nobody;
    static const sgx_report_data_t nothing;
    sgx_report_t report;
    nsgx_ereport(&nobody, &nothing, &report);
    return report.body.attributes.xfrm;
}

/* Registers outside XFRM do not survive an exception, so the features that use them count as missing. */
static uint64_t usable_features(uint64_t features) {
    const uint64_t avx512 = 0x11fe749000000, avx = avx512 | 0xc00000858000;
    if ((trts_xfrm & SGX_XFRM_AVX) != SGX_XFRM_AVX)
        return features & ~avx;
    return (trts_xfrm & SGX_XFRM_AVX512) != SGX_XFRM_AVX512 ? features & ~avx512 : features;
}

bool trts_draw_canary(void) {
    const sgx_status_t status = sgx_read_rand((unsigned char *)&__stack_chk_guard, sizeof __stack_chk_guard);
    /* A zero byte stops string functions from reading or forging the rest. */
    __stack_chk_guard &= ~0xff00UL;
    return status == SGX_SUCCESS;
}

sgx_status_t trts_initialise(trts_thread *self, const void *untrusted_features) {
    uint32_t expected = TRTS_NEW;
    if (!__atomic_compare_exchange_n(&trts_state, &expected, TRTS_INITIALISING, false, __ATOMIC_ACQUIRE,
                                     __ATOMIC_RELAXED))
        return SGX_ERROR_UNEXPECTED;
    if (trts_global_data.elrange.image_address && trts_global_data.elrange.image_address != trts_base())
        return SGX_ERROR_UNEXPECTED;
    if (trts_heap_share() > trts_global_data.heap_size)
        nsgx_abort("the heap cannot hold every thread's thread-local storage; raise <HeapMaxSize> and "
                   "<HeapInitSize>");
    trts_relocate();

    nsgx_system_features features;
    if (!trts_copy_in(&features, untrusted_features, sizeof features) || !trts_draw_canary())
        return SGX_ERROR_UNEXPECTED;
    trts_xfrm = find_xfrm(self);
    EDMM_supported = (features.features & NSGX_FEATURE_EDMM) != 0;
    trts_has_aex_notify = (features.features & NSGX_FEATURE_AEX_NOTIFY) != 0;
    g_cpu_feature_indicator = usable_features(features.cpu_features);
    g_cpu_core_num = features.core_count;

    nsgx_set_fs((uint64_t)self->thread_pointer);
    if (trts_prepare_for_cloning && self->gate)
        trts_prepare_for_cloning();
    trts_start_tls(self);
    trts_protect_image();
    __atomic_store_n(&trts_state, TRTS_READY, __ATOMIC_RELEASE);
    return SGX_SUCCESS;
}

static void prepare(void) {
    trts_lock(&construction_lock);
    if (!is_constructed) {
        static char *none[1];
        if (!&nsgx_constructs_itself)
            nsgx_run_constructors(0, none, none);
        __atomic_store_n(&is_constructed, true, __ATOMIC_RELEASE);
    }
    if (trts_run_clone_hooks)
        trts_run_clone_hooks();
    __atomic_store_n(&trts_is_prepared, true, __ATOMIC_RELEASE);
    trts_unlock(&construction_lock);
}

void trts_finish_clone_hooks(void) {
    /* Before the constructors have ended there is nothing inherited, and one may be waiting for this thread.
     */
    if (__atomic_load_n(&is_constructed, __ATOMIC_ACQUIRE) &&
        !__atomic_load_n(&trts_is_prepared, __ATOMIC_ACQUIRE))
        prepare();
}

/* At the first ECALL, not at initialisation: only then does the app have a table for their OCALLs. */
sgx_status_t trts_construct_once(const trts_thread *self) {
    /* The app could hold a destructor in an OCALL, and call code whose globals are gone. */
    if (__builtin_expect(__atomic_load_n(&is_destructed, __ATOMIC_RELAXED) && !self->ocall, 0))
        return SGX_ERROR_ENCLAVE_CRASHED;
    if (__builtin_expect(__atomic_load_n(&trts_is_prepared, __ATOMIC_ACQUIRE), 1))
        return SGX_SUCCESS;
    if (self->ocall)
        return SGX_ERROR_ECALL_NOT_ALLOWED;
    prepare();
    return SGX_SUCCESS;
}

void uninit_global_object(void) {
    if (!__atomic_load_n(&is_constructed, __ATOMIC_ACQUIRE) ||
        __atomic_exchange_n(&is_destructed, true, __ATOMIC_ACQ_REL))
        return;
    /* A program is still running, and the app must not get to run its exit handlers under it. */
    if (&nsgx_constructs_itself)
        return;
    trts_finish_clone_hooks();
    nsgx_libc_finish();
    nsgx_run_destructors();
}

int sgx_is_enclave_crashed(void) {
    return __atomic_load_n(&trts_state, __ATOMIC_ACQUIRE) == TRTS_ENDED;
}
