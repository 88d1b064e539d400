#include "urts/cell.hpp"

#include "cell/map.h"
#include "support/socket.hpp"
#include "urts/interrupts.hpp"
#include "urts/log.hpp"
#include "urts/settings.hpp"
#include "urts/uncancellable.hpp"

#include <sys/stat.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstring>

namespace nsgx {
namespace {

using namespace std::chrono_literals;

/// How soon a waiter notices that the cell or the monitor was killed.
constexpr std::chrono::microseconds liveness_period = 100ms;
/// While pages are lent, a waiter merges them: soon at first, then less often while nothing changes.
constexpr std::chrono::microseconds shortest_merge_period = 200us, longest_merge_period = 20ms;

void map_or_fail(long result, std::string_view what) {
    errno = static_cast<int>(-result);
    if (result < 0)
        fail_errno(SGX_ERROR_MEMORY_MAP_FAILURE, what);
}

/// `claimed` is from the cell's own PID namespace, so here it may name another process.
pid_t process_with_window(uint64_t claimed, const struct stat &window) {
    struct stat found {};
    const bool has_it =
        claimed != 0 &&
        stat(format("/proc/{}/fd/{}", claimed, NSGX_CELL_FD(NSGX_FILE_WINDOW)).c_str(), &found) == 0 &&
        found.st_dev == window.st_dev && found.st_ino == window.st_ino;
    return has_it ? static_cast<pid_t>(claimed) : 0;
}

} // namespace

Cell::Cell(Placement placement, uint64_t slot_count, nsgx_monitor_request request, const Descriptor &file,
           const Provenance &provenance)
    : placement_(std::move(placement)), stays_busy_(callers_stay_busy()), backend_(open_backend()) {
    flags_ = request.flags | backend_->plan_flags();
    if (listen_for_interrupts)
        listen_for_interrupts();
    placement_.reserve_area(slot_count);
    request.flags = flags_;
    request.image_address = placement_.image().address;
    request.area = placement_.area();

    await_start(channel_.emplace(request, std::vector{file.get()}), &provenance);
}

Cell::Cell(const Cell &original, const Copy &copy)
    : placement_(original.placement_.for_copy()), flags_(original.flags_), stays_busy_(original.stays_busy_),
      backend_(open_isolated_backend(original.backend_->plan_flags())) {
    nsgx_monitor_request request{};
    request.kind = NSGX_MONITOR_CLONE;
    request.image_address = original.placement_.area().base;
    request.area = placement_.area();
    if (!copy.take_snapshot || !start_beside(copy.take_snapshot, request, *original.channel_))
        channel_.emplace(request, *original.channel_);
    await_start(*channel_, nullptr);
}

/// False if the monitor would not, as an older one does. A request of its own then succeeds, or says why not.
bool Cell::start_beside(const std::function<void()> &take_snapshot, nsgx_monitor_request request,
                        const MonitorChannel &original) {
    request.kind = NSGX_MONITOR_PREPARE_CLONE;
    MonitorChannel &channel = channel_.emplace(request, original);
    try {
        take_snapshot();
    } catch (...) {
        // By its last reply the cell is gone, and no longer counts against a limit.
        channel.hang_up();
        channel.receive();
        throw;
    }
    request.kind = NSGX_MONITOR_CLONE;
    return channel.follow_with(request);
}

/// A copy has no provenance, since only the monitor starts one.
void Cell::await_start(MonitorChannel &channel, const Provenance *provenance) {
    const nsgx_area &area = placement_.area();
    std::vector<Descriptor> files;
    const nsgx_monitor_reply measured = channel.expect(&files);
    if (files.size() != (shares_app_memory() ? NSGX_FILE_COUNT : 2))
        fail(SGX_ERROR_UNEXPECTED, "the monitor sent {} descriptors", files.size());
    target_info_ = measured.target;
    level_ = static_cast<nsgx_level>(measured.level);

    const uint64_t buffer = nsgx_buffer_base(&area), buffer_size = nsgx_area_end(&area) - buffer;
    map_or_fail(nsgx_map(buffer, buffer_size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_SHARED,
                         files[shares_app_memory() ? NSGX_FILE_BUFFER : 0].get(), 0),
                "map the marshalling buffer");
    // A core dump of the app would otherwise fill in all of it.
    madvise(reinterpret_cast<void *>(buffer), buffer_size, MADV_DONTDUMP);
    control_ = Port(nsgx_control_mailbox(&area));
    mailboxes_.push_back(&control_.mailbox());

    struct stat window {};
    fstat(files[shares_app_memory() ? NSGX_FILE_WINDOW : 1].get(), &window);
    if (flags_ & NSGX_PLAN_LENDING)
        lender_.emplace(std::move(files[1]), std::vector{placement_.range(), placement_.area_range()});
    if (provenance)
        backend_->start(*provenance, target_info_, std::move(files));
    channel.expect();
    visible_process_ = process_with_window(NSGX_READ_ONCE(control_.mailbox().values[0]), window);
}

Cell::~Cell() {
    if (!channel_)
        return;
    stop("the enclave was destroyed");
    if (end_confirmed_ || shares_app_memory())
        return;
    // The monitor's last reply comes once the process is gone, and its memory with it. Ours goes meanwhile.
    lender_.reset();
    placement_.release();
    answer(Audience::asked, "ending a cell",
           [&] { return static_cast<sgx_status_t>(channel_->receive().status); });
}

void Cell::stop(const std::string &cause) {
    if (is_inherited_)
        return;
    const std::lock_guard held(end_lock_);
    if (ended_)
        return;
    end_cause_ = cause;
    ended_ = true;
    channel_->hang_up();
    if (backend_->process() >= 0)
        syscall(SYS_pidfd_send_signal, backend_->process(), SIGKILL, nullptr, 0);
    for (nsgx_mailbox *mailbox : mailboxes_)
        nsgx_bell_wake(&mailbox->to_app);
}

bool Cell::has_ended() {
    const Uncancellable whole;
    if (ended_ || await_readable({channel_->socket().get(), backend_->process()}, 0) < 0)
        return ended_;
    std::string cause = "the enclave's process has ended";
    if (const std::lock_guard held(end_lock_);
        !end_confirmed_ && await_readable({channel_->socket().get()}, 0) == 0) {
        end_confirmed_ = true;
        cause = channel_->receive().text;
    }
    stop(cause);
    return true;
}

void Cell::disown() {
    // Another thread of the parent may have held any lock, so this takes none.
    is_inherited_ = ended_ = end_confirmed_ = true;
    channel_->disown();
    backend_->disown();
    if (lender_)
        lender_->disown();
    if (shares_app_memory())
        placement_.abandon_image();
    const uint64_t buffer = nsgx_buffer_base(&placement_.area());
    nsgx_map(buffer, nsgx_shared_heap_base(&placement_.area()) - buffer, PROT_READ | PROT_WRITE,
             NSGX_MAP_ZERO, -1, 0);
}

void Cell::fail_ended() {
    if (is_inherited_)
        fail(SGX_ERROR_ENCLAVE_LOST, "the enclave belongs to the parent of this forked process");
    const std::lock_guard held(end_lock_);
    throw Error(SGX_ERROR_ENCLAVE_LOST, end_cause_);
}

void Cell::fail_scrambled() {
    const std::string cause = "something overwrote the enclave's mailbox, so the enclave was ended";
    stop(cause);
    throw Error(SGX_ERROR_UNEXPECTED, cause);
}

void Cell::wait_long(Port &port, bool runs_enclave) {
    auto merge_period = shortest_merge_period;
    auto next_check = std::chrono::steady_clock::now() + liveness_period;
    while (!ended_) {
        if (runs_enclave && take_interrupt_request && take_interrupt_request())
            command({NSGX_COMMAND_INTERRUPT, {reinterpret_cast<uint64_t>(&port.mailbox())}});
        const bool merges = runs_enclave && lender_ && lender_->has_loans();
        const auto period = merges ? merge_period : liveness_period;
        const bool is_idle = NSGX_READ_ONCE(port.mailbox().blocked) != 0;
        if (stays_busy_ && !is_idle ? port.stay_busy(period) : port.sleep(period))
            return;
        if (merges) {
            merge_period = lender_->merge_meanwhile(commander(nullptr))
                               ? shortest_merge_period
                               : std::min(2 * merge_period, is_idle ? liveness_period : longest_merge_period);
        }
        if (const auto now = std::chrono::steady_clock::now(); now >= next_check) {
            next_check = now + liveness_period / 2;
            if (!has_ended() && !port.confirm_request())
                fail_scrambled();
        }
    }
    fail_ended();
}

inline Message Cell::await_reply(Port &port, bool runs_enclave) {
    if (!port.poll())
        wait_long(port, runs_enclave);
    return port.reply();
}

inline Message Cell::exchange(Port &port, const Message &request, bool runs_enclave) {
    if (ended_.load(std::memory_order_relaxed))
        fail_ended();
    if (port.channel().awaits_answer()) {
        port.channel().answer(request);
        const Message reply = await_reply(port, runs_enclave);
        if (!is_parking(reply))
            return reply;
    }
    if (!port.post(request))
        fail_scrambled();
    return await_reply(port, runs_enclave);
}

int Cell::command_on(Port &port, const Message &request) {
    const Message reply = exchange(port, request, false);
    if (reply.kind != NSGX_REPLY_DONE)
        fail_scrambled();
    return static_cast<int>(reply.values[0]);
}

int Cell::command(const Message &request) {
    const std::lock_guard held(control_lock_);
    return command_on(control_, request);
}

/// The thread behind `port` is awake and waiting, so it answers soonest. Without one, the control thread
/// does.
Lender::Commander Cell::commander(Port *port) {
    return [this, port](const Message &request, std::span<const nsgx_range> ranges) {
        std::unique_lock held(control_lock_, std::defer_lock);
        if (!port)
            held.lock();
        Port &chosen = port ? *port : control_;
        std::copy(ranges.begin(), ranges.end(), chosen.mailbox().ranges);
        return command_on(chosen, request);
    };
}

Port Cell::start_thread(uint64_t slot, uint64_t tcs_address) {
    if (const int error = command({NSGX_COMMAND_START_THREAD, {slot, tcs_address}}); error != 0) {
        if (error == NSGX_THREAD_LIMIT_ERROR)
            fail(SGX_ERROR_OUT_OF_TCS,
                 "this user's enclaves have as many threads as the service allows; see `nsgx info`");
        errno = error;
        fail_errno(SGX_ERROR_OUT_OF_TCS, format("start a thread for the TCS at {:#x}", tcs_address));
    }
    nsgx_mailbox *mailbox = nsgx_slot_mailbox(&placement_.area(), slot);
    const std::lock_guard held(end_lock_);
    mailboxes_.push_back(mailbox);
    return Port(mailbox);
}

/// Returns the request that lets the enclave go on.
Message Cell::serve_interruption(Port &port, const Message &reply) {
    if (reply.kind == NSGX_REPLY_BORROW) {
        const bool granted =
            lender_ && lender_->lend(reply.values[0], reply.values[1] != 0, commander(&port));
        return {granted ? NSGX_REQUEST_RETRY : NSGX_REQUEST_DENY};
    }
    if (reply.kind == NSGX_REPLY_REFUSED && reply.values[0] != 0)
        backend_->explain_refusal(static_cast<int>(reply.values[0]));
    if (reply.kind != NSGX_REPLY_NOTICE)
        fail_scrambled();
    char text[NSGX_NOTICE_SIZE];
    std::memcpy(text, port.mailbox().text, sizeof text);
    log(reply.values[0] ? Audience::everyone : Audience::asked, {text, strnlen(text, sizeof text)});
    return {NSGX_REQUEST_RETRY};
}

Message Cell::run(Port &port, const Message &request, nsgx_registers *registers) {
    if (lender_ && lender_->has_loans())
        lender_->before_entry(commander(&port));
    if (registers)
        port.mailbox().registers = *registers;
    // The enclave may now overwrite whatever the app has left on this TCS's stack.
    if (is_under_valgrind_ && request.kind == NSGX_REQUEST_ENTER)
        valgrind::take_as_written(request.values[2],
                                  reinterpret_cast<uint64_t>(&port.mailbox()) - request.values[2]);

    return follow(port, exchange(port, request, true), registers);
}

Message Cell::run_on(Port &port) {
    if (lender_ && lender_->has_loans())
        lender_->before_entry(commander(nullptr));
    return follow(port, await_reply(port, true), nullptr);
}

/// Serves the enclave until it has something for the caller.
inline Message Cell::follow(Port &port, Message reply, nsgx_registers *registers) {
    while (reply.kind < reply_hot && reply.kind != NSGX_REPLY_EXIT && reply.kind != NSGX_REPLY_FAULT &&
           reply.kind != NSGX_REPLY_CRASH && !(reply.kind == NSGX_REPLY_REFUSED && registers))
        reply = exchange(port, serve_interruption(port, reply), true);

    if (registers && reply.kind == NSGX_REPLY_EXIT)
        *registers = port.mailbox().registers;
    // After a crash the mailbox holds its record, which a command would overwrite. After a
    // posted call its thread is still running.
    if (lender_ && lender_->has_loans())
        lender_->after_exit(
            commander(reply.kind == NSGX_REPLY_CRASH || reply.kind == reply_posted ? nullptr : &port));
    return reply;
}

Bytes Cell::debug_read(uint64_t address, size_t size) {
    const std::lock_guard held(control_lock_);
    const uint64_t landing = nsgx_buffer_base(&placement_.area());
    Bytes content;
    while (content.size() < size) {
        const uint64_t next = address + content.size();
        const uint64_t piece = std::min(size - content.size(), NSGX_PAGE_SIZE - next % NSGX_PAGE_SIZE);
        if (command_on(control_, {NSGX_COMMAND_DEBUG_READ, {next, piece, landing}}) != 0)
            break;
        const auto *bytes = reinterpret_cast<const uint8_t *>(landing);
        content.insert(content.end(), bytes, bytes + piece);
    }
    return content;
}

} // namespace nsgx
