// Lends app pages to an isolated enclave that touches them, and carries writes both ways.
//
// A page is copied into the window and mapped in the cell at its own address, read-only until written.
// Each side sees the other's writes at crossings, and now and then during a long ECALL. So programs that
// synchronise through calls behave as on SGX, but atomics and locks in lent memory do not work.
//
// A crossing recalls all but a few hot pages, so its cost follows the pages touched since the last one.
#pragma once

#include "urts/port.hpp"
#include "urts/read_ahead.hpp"
#include "urts/window.hpp"

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace nsgx {

class Lender {
public:
    /// Has the cell carry out a command, with those ranges in the mailbox. Returns 0 or an errno.
    using Commander = std::function<int(const Message &, std::span<const nsgx_range>)>;

    /// `reserved` is never lent or unmapped.
    Lender(Descriptor window, std::vector<nsgx_range> reserved);

    bool has_loans() const { return has_loans_.load(std::memory_order_acquire); }

    uint64_t pages_lent() const { return pages_lent_; }

    /// Serves a fault. False if the app could not make that access either.
    bool lend(uint64_t address, bool write, const Commander &cell);

    void before_entry(const Commander &cell);
    void after_exit(const Commander &cell);

    /// Merges both ways while the enclave runs, unless that was done too recently to be worth it.
    /// Returns whether the enclave had written anything. The app's writes say little: a waiting thread
    /// changes its own stack.
    bool merge_meanwhile(const Commander &cell);

    void disown() { window_.close(); }

private:
    struct Twin {
        PageWords agreed;
        WordSet enclave_wrote_last;
    };
    struct Loan {
        uint64_t offset = 0;         ///< in the window
        std::unique_ptr<Twin> twin;  ///< only if the cell may write
        uint32_t crossings_left = 0; ///< until it is recalled; 0 for a page that is not hot
    };
    using Loans = std::map<uint64_t, Loan>;

    /// Words that the app changed after the enclave had, since the last crossing: the mark of a lock.
    struct Turns {
        uint32_t count = 0;
        uint64_t latest_address = 0;
        std::chrono::steady_clock::time_point first;
    };

    uint64_t size_to_lend(uint64_t address, bool write);
    uint64_t take_in(nsgx_range pages);
    void make_hot(Loans::iterator loan);
    void make_twin(Loans::iterator loan);

    void recall_cold(const Commander &cell);
    std::vector<nsgx_range> spans_of_cold() const;
    bool write_back(bool cold_only);
    void bring_in();
    void bring_in_page(Loans::iterator loan, const PageWords &content);
    void note_crossing();
    void note_conflict(uint64_t address);

    std::mutex lock_;
    std::atomic<bool> has_loans_ = false;
    std::atomic<uint64_t> pages_lent_ = 0; ///< ever
    Window window_;
    std::vector<nsgx_range> reserved_;
    Loans loans_;
    std::vector<uint64_t> hot_; ///< oldest first
    ReadAhead read_ahead_;
    std::vector<std::unique_ptr<Twin>> spare_twins_;

    std::chrono::steady_clock::time_point next_merge_;
    Turns turns_;
    bool turns_logged_ = false;
    bool conflict_logged_ = false;
};

} // namespace nsgx
