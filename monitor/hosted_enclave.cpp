#include "monitor/hosted_enclave.hpp"

#include "support/error.hpp"
#include "support/file.hpp"
#include "support/mapping.hpp"
#include "support/socket.hpp"
#include "support/text.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <future>

namespace nsgx {
namespace {

uint64_t size_of(const Descriptor &file) {
    struct stat status {};
    if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave is empty, or not a regular file");
    return status.st_size;
}

/// The client cannot change a copy. Faulting one in by small pages would take longer than measuring it.
Mapping copy_of(const Descriptor &file, uint64_t size) {
    constexpr uint64_t huge_page = 2 << 20;
    const uint64_t room = align_up(size, size < huge_page / 4 ? NSGX_PAGE_SIZE : huge_page);
    Mapping copy = Mapping::reserve(room, huge_page, "copy the enclave's file");
    if (mprotect(copy.data(), room, PROT_READ | PROT_WRITE) != 0)
        fail_errno(SGX_ERROR_OUT_OF_MEMORY, "copy the enclave's file");
    madvise(copy.data(), room, MADV_HUGEPAGE);
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(file.get(), copy.data() + done, size - done, done);
        if (count < 0)
            fail_errno(SGX_ERROR_ENCLAVE_FILE_ACCESS, "read the enclave's file");
        if (count == 0)
            fail(SGX_ERROR_ENCLAVE_FILE_ACCESS, "the enclave's file shrank while it was read");
        done += count;
    }
    return copy;
}

/// The process's real, effective, saved and file-system users, in the kernel's words.
std::string users_of(pid_t pid) {
    try {
        const Bytes status = read_file(format("/proc/{}/status", pid), 1 << 20);
        const std::string_view text = as_text(status);
        const size_t start = std::min(text.find("\nUid:"), text.size());
        return std::string(text.substr(start, text.find('\n', start + 1) - start));
    } catch (const Error &) {
        return {};
    }
}

std::string why_dismissed(const Monitor &monitor) {
    return monitor.is_stopping ? "the service was stopped" : "the enclave was destroyed";
}

std::string why_over_limit(const Account &account) {
    return "the enclave was ended: " + account.describe_limit(Resource::memory);
}

} // namespace

HostedEnclave::HostedEnclave(Monitor &monitor, const Client &client, const Descriptor &channel)
    : monitor_(monitor), client_(client), channel_(channel), place_(*client.account, Resource::enclaves, 1) {}

void HostedEnclave::launch(const nsgx_monitor_request &request, Descriptor file) {
    // The app would get the cell's socket, and with it every user's keys of level `none`.
    if (monitor_.is_service() && (request.flags & NSGX_PLAN_SHARED))
        fail(SGX_ERROR_FEATURE_NOT_SUPPORTED, "the service serves only enclaves that it runs itself");

    Account &account = *client_.account;
    const LoadingTurn turn(account);
    const uint64_t size = size_of(file);
    account.check_image("the enclave's file", size);
    // The copy, and the pages that are laid out from it.
    Charge loading(account, Resource::memory, 2 * size);
    const Mapping content = copy_of(file, size);
    // A client's file can make even `close` wait, which must not happen while a cell runs unwatched.
    file.reset();
    const Blueprint blueprint(request, content.bytes().first(size));
    account.check_image("what the enclave measures", blueprint.measured_size());
    loading.set(size + CellFiles::cost_of(blueprint));

    // Measuring and starting the cell take about as long as each other. Nobody can enter the cell before
    // the app has the buffer, which it gets only if EINIT succeeds.
    const std::shared_future<Identity> measured =
        std::async([&] { return blueprint.initialise(monitor_.level); });
    CellFiles files(blueprint);
    if (blueprint.plan().flags & NSGX_PLAN_SHARED) {
        app_users_ = users_of(client_.pid);
    } else {
        // The meter charges the files from here on.
        if (monitor_.is_service())
            loading.set(size);
        start_cell(files);
    }

    // In shared mode the app starts the cell, and could run any code in it anyway. So it need not wait for
    // EINIT, whose failure the second reply then tells. No leaf is served before that.
    if (!process_)
        tell_app(blueprint.claimed_identity(NSGX_LEVEL_NONE), files);
    attend(measured.get(), blueprint.plan(), files);
    if (process_)
        tell_app(measured.get(), files);
}

void HostedEnclave::launch_copy(const nsgx_monitor_request &request) {
    std::optional<LoadingTurn> turn(*client_.account);
    const std::shared_ptr<const Original> original = client_.originals.find(request.image_address);
    nsgx_plan plan = original->plan;
    plan.area.base = request.area.base;
    plan.flags |= NSGX_PLAN_COPY;
    check_area(plan);

    CellFiles files(plan, {}, {});
    start_cell(files);
    turn.reset();
    if (request.kind == NSGX_MONITOR_PREPARE_CLONE)
        await_snapshot();
    attend(original->identity, plan, files, original->latest_snapshot());
    tell_app(original->identity, files);
}

/// The cell goes unwatched meanwhile. It holds nothing of an enclave, and waits for its first answer.
void HostedEnclave::await_snapshot() {
    nsgx_monitor_request request{};
    if (await_readable({client_.gone.get(), channel_.get()}, -1) == 0 ||
        !receive_message(channel_, request) || request.kind != NSGX_MONITOR_CLONE)
        fail(SGX_ERROR_ENCLAVE_LOST, "{}", why_dismissed(monitor_));
}

void HostedEnclave::start_cell(const CellFiles &files) {
    if (monitor_.is_service()) {
        memory_.emplace(*client_.account, files);
        threads_.emplace(*client_.account);
    }
    process_.emplace(monitor_.cell_program, files);
}

void HostedEnclave::tell_app(const Identity &identity, const CellFiles &files) {
    std::vector<int> for_app = {files.for_cell[NSGX_FILE_BUFFER].get(),
                                files.for_cell[NSGX_FILE_WINDOW].get()};
    if (!process_) {
        for_app.clear();
        for (const Descriptor &cell_file : files.for_cell)
            for_app.push_back(cell_file.get());
    }
    nsgx_monitor_reply reply = reply_with(SGX_SUCCESS, "");
    reply.level = identity.level;
    reply.target = identity.target_info();
    send_without_waiting(channel_, bytes_of(reply), for_app);
}

void HostedEnclave::attend(const Identity &identity, const nsgx_plan &plan, CellFiles &files,
                           std::shared_ptr<const Snapshot> origin) {
    leaves_.emplace(monitor_.keys, identity, plan, files.for_cell[NSGX_FILE_EPCM]);
    // Before the first reply, after which the app may give up and use the area for another enclave.
    if (process_ && (plan.flags & NSGX_PLAN_CLONEABLE))
        snapshots_.emplace(client_.originals, *client_.account, memory_ ? &*memory_ : nullptr, plan, identity,
                           std::move(origin));
    if (plan.flags & NSGX_PLAN_PEER_REGIONS)
        regions_.emplace(client_.region_offers, *client_.account, identity);
    socket_ = std::move(files.socket);
    lifeline_ = std::move(files.lifeline);
    fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
}

std::string HostedEnclave::serve() {
    // A cell in the app's memory would keep a user that the app has given up. No event tells of that.
    const int user_check_ms = process_ ? -1 : 1000;
    for (;;) {
        const int timeout_ms = memory_ ? memory_->due_in_ms() : user_check_ms;
        const int ready = await_readable(
            {client_.gone.get(), channel_.get(), socket_.get(), threads_ ? threads_->requests() : -1},
            leaves_ && leaves_->attend_desk() ? 0 : timeout_ms);
        if (!process_ && app_changed_user())
            return "the app changed its user, which ends an enclave in shared mode";
        if (ready == 0 || ready == 1)
            return why_dismissed(monitor_);
        if (ready == 2 && !serve_cell_request())
            return "the enclave's process " + (process_ ? process_->end() : "ended");
        if (ready == 3 && threads_)
            threads_->answer();
        if (memory_ && !memory_->is_within_limit())
            return why_over_limit(*client_.account);
    }
}

/// Looking takes longer than serving a leaf, so it is not done for each.
bool HostedEnclave::app_changed_user() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_user_check_)
        return false;
    next_user_check_ = now + std::chrono::milliseconds(10);
    return users_of(client_.pid) != app_users_;
}

bool HostedEnclave::serve_cell_request() {
    nsgx_cell_request request{};
    if (!receive_message(socket_, request))
        return false;
    switch (request.kind) {
    case NSGX_CELL_STARTED:
        if (std::exchange(started_, true))
            return false;
        if (memory_ && process_)
            memory_->watch(process_->pid());
        return send_without_waiting(channel_, bytes_of(reply_with(SGX_SUCCESS, "")));
    case NSGX_CELL_FAILED:
        errno = static_cast<int>(request.error);
        fail_errno(SGX_ERROR_NO_DEVICE,
                   format("start the enclave's process, as it cannot {}",
                          std::string_view(request.action, strnlen(request.action, sizeof request.action))));
    case NSGX_CELL_EREPORT:
    case NSGX_CELL_EGETKEY:
        return leaves_ && send_without_waiting(socket_, bytes_of(leaves_->answer(request)));
    case NSGX_CELL_OPEN_REGION:
    case NSGX_CELL_CLOSE_REGION:
        return regions_ && serve_while_metering([&] { return regions_->serve(request, socket_); });
    case NSGX_CELL_FETCH_SNAPSHOT:
    case NSGX_CELL_BEGIN_SNAPSHOT:
        // These only hand over files, of which a new one has no writer yet.
        return snapshots_ && snapshots_->serve(request, socket_);
    default:
        return snapshots_ && serve_while_metering([&] { return snapshots_->serve(request, socket_); });
    }
}

/// For a request that may seal or empty a shared file. The kernel has that wait behind writes to the file, of
/// which a cell can queue as many as it has threads. So another thread waits, and this one keeps watch.
bool HostedEnclave::serve_while_metering(const std::function<bool()> &serve_request) {
    if (!memory_ || !process_)
        return serve_request();
    std::future<bool> served = std::async(std::launch::async, serve_request);
    try {
        while (served.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready) {
            if (await_readable({client_.gone.get(), channel_.get()}, 0) >= 0)
                fail(SGX_ERROR_ENCLAVE_LOST, "{}", why_dismissed(monitor_));
            if (!memory_->is_within_limit())
                fail(SGX_ERROR_ENCLAVE_LOST, "{}", why_over_limit(*client_.account));
        }
    } catch (...) {
        // The future's destructor waits for the other thread.
        process_->end();
        throw;
    }
    return served.get();
}

} // namespace nsgx
