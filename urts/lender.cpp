#include "urts/lender.hpp"

#include "support/valgrind.hpp"
#include "urts/log.hpp"
#include "urts/placement.hpp"

#include <algorithm>
#include <bit>

namespace nsgx {
namespace {

constexpr uint64_t page_size = NSGX_PAGE_SIZE;

/// Keeping a page costs a little at each crossing, and borrowing it again about as much as 16 of those.
constexpr size_t max_hot_pages = 16;
constexpr uint32_t hot_crossings = 16;

constexpr size_t max_spare_twins = 1024;

/// A handshake or two is what a polled flag is for. More, with no crossing for this long, looks like a hang.
constexpr uint32_t turns_to_warn = 3;
constexpr std::chrono::seconds time_to_warn{1};

constexpr const char *remedy =
    "Locks and atomics do not work in ordinary app memory that an isolated enclave "
    "borrows. Get that memory from nsgx_shared_alloc, or set NSGX_MODE=shared.";

uint64_t end_of(nsgx_range range) {
    return range.address + range.size;
}

PageWords &app_page(uint64_t address) {
    return *reinterpret_cast<PageWords *>(address);
}

/// Whether the caller's frame is on that page, which is then surely writable and needs no system call to
/// say so. Intel's proxies leave their arguments just above our frames.
__attribute__((always_inline)) inline bool holds_this_frame(uint64_t address) {
    return reinterpret_cast<uint64_t>(__builtin_frame_address(0)) - address < page_size;
}

} // namespace

Lender::Lender(Descriptor window, std::vector<nsgx_range> reserved)
    : window_(std::move(window)), reserved_(std::move(reserved)) {}

uint64_t Lender::size_to_lend(uint64_t address, bool write) {
    uint64_t size = std::min({read_ahead_.size_for(address, write), Window::longest_fill * page_size,
                              NSGX_USER_SPACE_END - address});
    for (const nsgx_range &range : reserved_)
        if (range.address > address)
            size = std::min(size, range.address - address);
    return size;
}

/// Returns the size of those of the pages, from the first, that now lie in the window in one piece.
uint64_t Lender::take_in(nsgx_range pages) {
    auto next = loans_.lower_bound(pages.address);
    if (next != loans_.end() && next->first == pages.address) {
        uint64_t size = 0;
        for (const uint64_t offset = next->second.offset;
             size < pages.size && next != loans_.end() && next->first == pages.address + size &&
             next->second.offset == offset + size;
             ++next)
            size += page_size;
        return size;
    }

    if (next != loans_.end())
        pages.size = std::min(pages.size, next->first - pages.address);
    const nsgx_range filled = window_.fill(pages);
    for (uint64_t done = 0; done < filled.size; done += page_size)
        loans_.emplace_hint(next, pages.address + done, Loan{filled.address + done, nullptr, 0});
    pages_lent_ += filled.size / page_size;
    return filled.size;
}

void Lender::make_hot(Loans::iterator loan) {
    if (std::exchange(loan->second.crossings_left, hot_crossings) != 0)
        return;
    hot_.push_back(loan->first);
    if (hot_.size() > max_hot_pages) {
        loans_.at(hot_.front()).crossings_left = 0;
        hot_.erase(hot_.begin());
    }
}

void Lender::make_twin(Loans::iterator loan) {
    if (spare_twins_.empty())
        spare_twins_.push_back(std::make_unique_for_overwrite<Twin>());
    Twin &twin = *spare_twins_.back();
    twin.agreed = window_.page(loan->second.offset);
    twin.enclave_wrote_last = {};
    loan->second.twin = std::move(spare_twins_.back());
    spare_twins_.pop_back();
}

bool Lender::lend(uint64_t address, bool write, const Commander &cell) {
    const auto covers = [&](nsgx_range range) { return overlap(range, {address, page_size}); };
    if (address % page_size != 0 || address >= NSGX_USER_SPACE_END || std::ranges::any_of(reserved_, covers))
        return false;

    const std::lock_guard held(lock_);
    // Set first: a thread that is just entering must wait for us, or it could miss its own latest writes.
    has_loans_ = true;
    if (const auto loan = loans_.find(address); loan != loans_.end() && (!write || loan->second.twin))
        return true; // another thread asked first
    // A page takes at most one mapping, so this also keeps the cell far from vm.max_map_count.
    if (loans_.size() >= Window::max_pages) {
        recall_cold(cell);
        has_loans_ = true;
    }

    nsgx_range pages{address, size_to_lend(address, write)};
    const valgrind::Unjudged whole_pages;
    while (write && !app_can_write(pages)) {
        if (pages.size == page_size)
            return false;
        pages.size = align_up(pages.size / 2, page_size);
    }
    pages.size = take_in(pages);
    if (pages.size == 0)
        return false;

    const auto first = loans_.find(address);
    for (auto loan = first; write && loan != loans_.end() && loan->first < end_of(pages); ++loan)
        if (!loan->second.twin)
            make_twin(loan);
    if (pages.size == page_size)
        make_hot(first);

    if (const int error =
            cell({NSGX_COMMAND_LEND, {pages.address, pages.size, first->second.offset | write}}, {});
        error != 0) {
        errno = error;
        fail_errno(SGX_ERROR_MEMORY_MAP_FAILURE,
                   format("map app memory at {:#x} into the enclave's process", address));
    }
    return true;
}

/// A few ranges that hold every cold page, and no hot page or reserved address.
std::vector<nsgx_range> Lender::spans_of_cold() const {
    std::vector<nsgx_range> spans;
    bool can_extend = false;
    for (const auto &[address, loan] : loans_) {
        const bool is_cold = loan.crossings_left == 0;
        if (is_cold) {
            const uint64_t start = can_extend ? spans.back().address : address;
            const nsgx_range extended{start, address + page_size - start};
            if (can_extend &&
                std::ranges::none_of(reserved_, [&](nsgx_range range) { return overlap(range, extended); }))
                spans.back() = extended;
            else
                spans.push_back({address, page_size});
        }
        can_extend = is_cold;
    }
    return spans;
}

void Lender::recall_cold(const Commander &cell) {
    if (loans_.size() > hot_.size()) {
        // Unmap before merging: another enclave thread may still be writing.
        static_assert(max_hot_pages + 3 <= NSGX_MAILBOX_RANGES);
        const std::vector<nsgx_range> spans = spans_of_cold();
        if (cell({NSGX_COMMAND_RECALL, {spans.size()}}, spans) != 0)
            fail(SGX_ERROR_MEMORY_MAP_FAILURE, "cannot unmap app memory from the enclave's process");
        write_back(true);

        for (auto loan = loans_.begin(); loan != loans_.end();) {
            const bool is_cold = loan->second.crossings_left == 0;
            if (is_cold)
                window_.give_back(loan->second.offset);
            if (is_cold && loan->second.twin)
                spare_twins_.push_back(std::move(loan->second.twin));
            loan = is_cold ? loans_.erase(loan) : std::next(loan);
        }
    }
    has_loans_ = !loans_.empty();
}

/// Carries the enclave's writes to the app. Returns whether there were any.
bool Lender::write_back(bool cold_only) {
    const valgrind::Unjudged whole_pages;
    std::vector<Loans::iterator> written;
    for (auto loan = loans_.begin(); loan != loans_.end(); ++loan) {
        if (!loan->second.twin || (cold_only && loan->second.crossings_left != 0))
            continue;
        // All of the page, since a write of the value that a byte already had leaves no trace.
        valgrind::take_as_written(loan->first, page_size);
        if (loan->second.twin->agreed != window_.page(loan->second.offset))
            written.push_back(loan);
    }

    for (size_t first = 0, end = 0; first < written.size(); first = end) {
        for (end = first + 1;
             end < written.size() && written[end]->first == written[end - 1]->first + page_size;)
            end++;
        const nsgx_range run{written[first]->first, (end - first) * page_size};
        const bool all_writable =
            (run.size == page_size && holds_this_frame(run.address)) || app_can_write(run);
        for (size_t index = first; index < end; index++) {
            auto &[address, loan] = *written[index];
            if (!all_writable && !app_can_write({address, page_size})) {
                log(Audience::everyone,
                    format("the enclave's writes to app memory at {:#x} are lost: the app "
                           "unmapped or protected it during the ECALL",
                           address));
                loan.twin->agreed = window_.page(loan.offset);
                continue;
            }
            const MergeOutcome outcome =
                merge_page(window_.page(loan.offset), loan.twin->agreed, app_page(address));
            for (size_t part = 0; part < outcome.carried.size(); part++)
                loan.twin->enclave_wrote_last[part] |= outcome.carried[part];
            if (outcome.conflict >= 0)
                note_conflict(address + outcome.conflict);
            if (loan.crossings_left != 0)
                loan.crossings_left = hot_crossings;
        }
    }
    return !written.empty();
}

void Lender::bring_in_page(Loans::iterator loan, const PageWords &content) {
    const auto &[address, state] = *loan;
    if (!state.twin)
        return refresh_page(content, window_.page(state.offset));

    const MergeOutcome outcome = merge_page(content, state.twin->agreed, window_.page(state.offset));
    // Or what the app had left undefined would taint the enclave's later writes.
    valgrind::take_as_written(reinterpret_cast<uint64_t>(&state.twin->agreed), page_size);
    valgrind::take_as_written(reinterpret_cast<uint64_t>(&window_.page(state.offset)), page_size);
    if (outcome.conflict >= 0)
        note_conflict(address + outcome.conflict);
    for (size_t part = 0; part < outcome.carried.size(); part++) {
        const uint64_t taken_over = state.twin->enclave_wrote_last[part] & outcome.carried[part];
        if (taken_over == 0)
            continue;
        state.twin->enclave_wrote_last[part] &= ~taken_over;
        turns_.count++;
        turns_.latest_address = address + (part * 64 + std::countr_zero(taken_over)) * sizeof(uint64_t);
    }
}

/// Carries the app's writes to the enclave. A page that the app can no longer use as it was lent turns cold,
/// to be recalled.
void Lender::bring_in() {
    const valgrind::Unjudged whole_pages;
    std::vector<uint64_t> addresses;
    for (auto loan = loans_.begin(); loan != loans_.end(); ++loan)
        if (holds_this_frame(loan->first))
            bring_in_page(loan, app_page(loan->first));
        else
            addresses.push_back(loan->first);

    const auto turn_cold = [&](uint64_t address) {
        loans_.at(address).crossings_left = 0;
        std::erase(hot_, address);
    };
    for (std::span<const uint64_t> rest = addresses; !rest.empty();) {
        const std::span<const PageWords> copies = window_.snapshot(rest);
        for (size_t index = 0; index < copies.size(); index++) {
            const auto loan = loans_.find(rest[index]);
            bring_in_page(loan, copies[index]);
            if (loan->second.twin && loan->second.crossings_left != 0 &&
                !app_can_write({loan->first, page_size}))
                turn_cold(loan->first);
        }
        if (copies.empty())
            turn_cold(rest.front());
        rest = rest.subspan(std::max<size_t>(copies.size(), 1));
    }
}

void Lender::note_crossing() {
    read_ahead_.note_crossing();
    turns_ = {};
    window_.trim();
    if (spare_twins_.size() > max_spare_twins)
        spare_twins_.resize(max_spare_twins);
}

void Lender::before_entry(const Commander &cell) {
    const std::lock_guard held(lock_);
    std::erase_if(hot_, [&](uint64_t address) { return --loans_.at(address).crossings_left == 0; });
    recall_cold(cell);
    bring_in();
    recall_cold(cell);
    note_crossing();
}

void Lender::after_exit(const Commander &cell) {
    const std::lock_guard held(lock_);
    recall_cold(cell);
    write_back(false);
    note_crossing();
}

bool Lender::merge_meanwhile(const Commander &cell) {
    const std::unique_lock held(lock_, std::try_to_lock);
    const auto start = std::chrono::steady_clock::now();
    if (!held || start < next_merge_)
        return false;

    const size_t hot_count = hot_.size();
    if (turns_.count == 0)
        turns_.first = start;
    const bool went_out = write_back(false);
    bring_in();
    if (hot_.size() < hot_count)
        recall_cold(cell);
    if (turns_.count >= turns_to_warn && start - turns_.first >= time_to_warn &&
        !std::exchange(turns_logged_, true))
        log(Audience::everyone, format("app and enclave keep writing to the word at {:#x} during one ECALL, "
                                       "which is slow and may hang. {}",
                                       turns_.latest_address, remedy));

    // However much is lent, merging takes a small share of the time.
    const auto end = std::chrono::steady_clock::now();
    next_merge_ = end + 16 * (end - start);
    return went_out;
}

void Lender::note_conflict(uint64_t address) {
    log(std::exchange(conflict_logged_, true) ? Audience::asked : Audience::everyone,
        format("app and enclave both changed the byte at {:#x}, so one write may be lost. {}", address,
               remedy));
}

} // namespace nsgx
