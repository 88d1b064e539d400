/* The cell's side of a mailbox. */
#include "cell/cell.h"

static inline void post(cell_thread *thread, uint32_t kind, uint64_t first, uint64_t second, uint64_t third) {
    nsgx_mailbox *mailbox = thread->mailbox;
    NSGX_WRITE_ONCE(mailbox->kind, kind);
    NSGX_WRITE_ONCE(mailbox->values[0], first);
    NSGX_WRITE_ONCE(mailbox->values[1], second);
    NSGX_WRITE_ONCE(mailbox->values[2], third);
    nsgx_bell_ring(&mailbox->to_app, thread->request_number, &thread->waiter);
}

void cell_post(cell_thread *thread, uint32_t kind, uint64_t first, uint64_t second, uint64_t third) {
    post(thread, kind, first, second, third);
}

cell_message cell_await_request(cell_thread *thread) {
    nsgx_mailbox *mailbox = thread->mailbox;
    for (;;) {
        if (!nsgx_bell_poll(&mailbox->to_cell, thread->request_number, &thread->waiter, thread->app_cpu))
            while (!nsgx_bell_sleep(&mailbox->to_cell, thread->request_number, &thread->waiter, NULL))
                continue;

        thread->request_number = nsgx_bell_number(&mailbox->to_cell);
        thread->app_cpu = NSGX_READ_ONCE(mailbox->to_cell.ringer_cpu);
        const cell_message request = {
            NSGX_READ_ONCE(mailbox->kind),
            {NSGX_READ_ONCE(mailbox->values[0]), NSGX_READ_ONCE(mailbox->values[1]),
             NSGX_READ_ONCE(mailbox->values[2])},
        };
        if (request.kind < NSGX_COMMAND_FIRST || request.kind >= NSGX_REPLY_DONE)
            return request;
        post(thread, NSGX_REPLY_DONE, -cell_run_command(thread, &request), 0, 0);
    }
}

cell_message cell_reply(cell_thread *thread, uint32_t kind, uint64_t first, uint64_t second, uint64_t third) {
    post(thread, kind, first, second, third);
    return cell_await_request(thread);
}
