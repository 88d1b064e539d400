/* The enclave's end of a TCS's channel: see abi/channel.h. */
#include "trts/internal.h"

#include <nsgx_hot.h>
#include <sgx_edger8r.h>
#include <string.h>

/* In TSC ticks: about 2 µs. A longer call gains nothing by it, and the cell knows better how to wait. */
#define LONGEST_SPIN 5000
#define LARGEST_POSTED_CALL (NSGX_POSTED_SIZE / 4)

#define READ_ONCE(lvalue) __atomic_load_n(&(lvalue), __ATOMIC_RELAXED)

static uint64_t read_clock(trts_thread *self) {
    uint32_t low, high;
    __asm__ volatile("rdtscp" : "=a"(low), "=d"(high), "=c"(self->hot.cpu));
    return (uint64_t)high << 32 | low;
}

static bool is_ready(void) {
    return __atomic_load_n(&trts_state, __ATOMIC_ACQUIRE) == TRTS_READY;
}

void trts_open_channel(trts_thread *self) {
    self->hot.has_asked = true;
    nsgx_ssa_gpr *ssa = trts_ssa(self);
    const uint64_t rsp = ssa->ursp;
    void *shared = sgx_ocalloc(sizeof(nsgx_channel_ocall));
    nsgx_channel_ocall reply;
    if (shared && trts_make_ocall(NSGX_EXIT_OPEN_CHANNEL, shared) == SGX_SUCCESS &&
        trts_copy_in(&reply, shared, sizeof reply) && reply.channel % 64 == 0 &&
        sgx_is_outside_enclave((void *)reply.channel, sizeof(nsgx_channel))) {
        __builtin_ia32_lfence();
        self->hot.channel = (nsgx_channel *)reply.channel;
        self->hot.posted_end = NSGX_POSTED_FIRST;
        self->hot.has_profiles = reply.channel && (reply.flags & NSGX_CHANNEL_PROFILES);
        read_clock(self);
    }
    ssa->ursp = rsp;
}

static inline nsgx_channel *channel_of(trts_thread *self) {
    if (__builtin_expect(!self->hot.has_asked, 0))
        trts_open_channel(self);
    /* A handler of notices could start a call in the middle of ours. */
    return trts_ssa(self)->aex_notify ? NULL : self->hot.channel;
}

/* Whether a responder is polling on another CPU. */
static inline bool is_heard(trts_thread *self, const nsgx_channel *channel) {
    if (!channel || READ_ONCE(channel->responder_sleeps))
        return false;
    const uint32_t responder_cpu = READ_ONCE(channel->responder_cpu);
    if (__builtin_expect(responder_cpu == self->hot.cpu, 0))
        read_clock(self);
    return responder_cpu != self->hot.cpu;
}

static inline void hand_over(trts_thread *self, nsgx_hot_message *message, int32_t number, bool carries) {
    const uint32_t turn = self->hot.turn + 1;
    message->number = number;
    message->cpu = (uint16_t)self->hot.cpu;
    message->carries = carries;
    __atomic_store_n(&message->turn, turn, __ATOMIC_RELEASE);
    self->hot.turn = turn + 1;
}

/* True if the app has answered, and the answer may be taken. */
static inline bool await_answer(trts_thread *self, nsgx_hot_message *message) {
    const uint32_t turn = self->hot.turn - 1;

    for (uint64_t end = 0;;) {
        for (int poll = 0; poll < 24; poll++) {
            if (__atomic_load_n(&message->turn, __ATOMIC_ACQUIRE) != turn) {
                /* Taking the line for the next message overlaps with the work in between. */
                __asm__ volatile("prefetchw %0" : : "m"(*message));
                return is_ready();
            }
            __builtin_ia32_pause();
        }
        const uint64_t now = read_clock(self);
        if (end == 0)
            end = now + LONGEST_SPIN;
        if (now >= end || READ_ONCE(self->hot.channel->responder_cpu) == self->hot.cpu)
            return false;
    }
}

static inline sgx_status_t call_and_wait(trts_thread *self, nsgx_hot_message *message, int32_t index,
                                         bool carries) {
    message->value = (uint32_t)(self->ecall_rsp - trts_ssa(self)->ursp);
    hand_over(self, message, index, carries);
    if (await_answer(self, message) && READ_ONCE(message->number) == NSGX_ENTRY_OCALL_RETURN)
        return (sgx_status_t)READ_ONCE(message->value);
    return trts_await_ocall(index, NSGX_EXIT_PARKED, NULL);
}

sgx_status_t trts_make_hot_ocall(int32_t index, void *ms) {
    trts_thread *self = trts_self();
    nsgx_channel *channel = channel_of(self);
    if (!is_heard(self, channel))
        return trts_make_ocall(index, ms);
    channel->message.rsi = (uint64_t)ms;
    return call_and_wait(self, &channel->message, index, false);
}

/* Weak, so that an enclave may still link Intel's own library for switchless calls. */
__attribute__((weak)) sgx_status_t sgx_ocall_switchless(unsigned int index, void *ms) {
    return trts_has_ocall(index) ? trts_make_hot_ocall((int32_t)index, ms) : SGX_ERROR_INVALID_FUNCTION;
}

void *nsgx_hot_begin(size_t size) {
    trts_thread *self = trts_self();
    nsgx_channel *channel = channel_of(self);
    return size <= NSGX_CARRIED_SIZE && is_heard(self, channel) ? channel->message.carried
                                                                : sgx_ocalloc(size);
}

static inline sgx_status_t end_hot_call(int32_t index, void *shared) {
    trts_thread *self = trts_self();
    nsgx_channel *channel = self->hot.channel;
    return channel && shared == channel->message.carried ? call_and_wait(self, &channel->message, index, true)
                                                         : trts_make_hot_ocall(index, shared);
}

sgx_status_t nsgx_hot_end(unsigned int index, void *shared) {
    return trts_has_ocall(index) ? end_hot_call((int32_t)index, shared) : SGX_ERROR_INVALID_FUNCTION;
}

sgx_status_t nsgx_call_service(int service, void *ms, size_t size) {
    nsgx_ssa_gpr *ssa = trts_ssa(trts_self());
    const uint64_t rsp = ssa->ursp;
    void *shared = nsgx_hot_begin(size);
    const sgx_status_t status =
        shared ? end_hot_call(service, memcpy(shared, ms, size)) : SGX_ERROR_OUT_OF_MEMORY;
    ssa->ursp = rsp;
    if (status == SGX_SUCCESS)
        trts_copy_in(ms, shared, size);
    return status;
}

bool trts_await_hot_ecall(trts_thread *self, sgx_status_t status, int32_t *entry, void **ms) {
    nsgx_channel *channel = channel_of(self);
    if (!is_heard(self, channel))
        return false;
    nsgx_hot_message *message = &channel->message;
    message->rsi = status;
    hand_over(self, message, NSGX_EXIT_RETURN, false);
    /* The next ECALL's preparations, while the app has the turn. */
    trts_reset_floating_point();
    if (!self->tls_is_live)
        trts_start_tls(self);
    if (!await_answer(self, message))
        trts_exit(NSGX_EXIT_PARKED, 0);
    *entry = READ_ONCE(message->number);
    if (*entry < 0)
        trts_exit(NSGX_EXIT_PARKED, 0);
    *ms = (void *)READ_ONCE(message->rsi);
    /* sgx_ocalloc checks it, as it does the RSP of a real entry. */
    trts_ssa(self)->ursp = READ_ONCE(message->rsp);
    return true;
}

static inline uint32_t room_for(size_t size) {
    return (uint32_t)(sizeof(nsgx_posted_head) + size + 15) & ~15U;
}

void *nsgx_post_begin(size_t size) {
    trts_thread *self = trts_self();
    nsgx_channel *channel = channel_of(self);
    if (!channel || size > LARGEST_POSTED_CALL)
        return NULL;
    if (self->hot.posted_end + room_for(size) + sizeof(nsgx_posted_head) > NSGX_POSTED_SIZE) {
        if (trts_make_hot_ocall(NSGX_EXIT_REWIND, NULL) != SGX_SUCCESS)
            return NULL;
        self->hot.posted_end = NSGX_POSTED_FIRST;
    }
    return channel->posted + self->hot.posted_end + sizeof(nsgx_posted_head);
}

void nsgx_post_end(unsigned int index, size_t size) {
    trts_thread *self = trts_self();
    nsgx_channel *channel = self->hot.channel;
    const uint32_t room = room_for(size);
    uint8_t *start = channel->posted + self->hot.posted_end;
    nsgx_posted_head *head = (nsgx_posted_head *)start;
    ((nsgx_posted_head *)(start + room))->size = 0;
    head->number = (int32_t)index;
    __atomic_store_n(&head->size, room | (size ? NSGX_POSTED_HAS_MS : 0), __ATOMIC_RELEASE);
    self->hot.posted_end += room;
    __asm__ volatile("prefetchw 256(%0)" : : "r"(start + room));

    /* A fence would cost more than the rest of the call. The responder makes up for it: see urts/port.hpp. */
    if (__builtin_expect(READ_ONCE(channel->responder_sleeps), 0)) {
        __atomic_store_n(&channel->responder_sleeps, 0, __ATOMIC_RELAXED);
        trts_leaf(NSGX_LEAF_WAKE_APP, 0, 0, 0);
    }
}

int nsgx_hot_profiles_are_on(void) {
    trts_thread *self = trts_self();
    channel_of(self);
    return self->hot.has_profiles;
}
