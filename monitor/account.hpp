// What one user may take of a monitor, and what it has taken.
#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>

namespace nsgx {

/// A request holds one of the monitor's threads and a few descriptors. Each enclave is one.
enum class Resource : uint8_t {
    connections,
    requests,
    enclaves,
    threads,
    memory,
    regions, ///< each takes one of the monitor's mappings, so a user has no more of them than of enclaves
    count
};

struct Limits {
    /// An on-demand monitor has one client, who pays for it anyway.
    static Limits of_an_app();

    uint64_t connections = 256;
    uint64_t enclaves = 1024;
    uint64_t threads = 4096;
    uint64_t memory = 0;         ///< bytes
    uint64_t image = 1ULL << 30; ///< bytes in one enclave's file, and bytes that it measures
};

/// As in "64 MiB", rounded up.
std::string size_in_words(uint64_t bytes);

/// Safe to share between threads.
class Account {
public:
    /// `holder` starts the sentences that explain a refusal.
    Account(const Limits &limits, std::string holder) : limits_(limits), holder_(std::move(holder)) {}

    std::string describe_limit(Resource resource) const;
    uint64_t left_of(Resource resource);

    /// Throws Error if the size is over the limit for an image.
    void check_image(const char *what, uint64_t size) const;

private:
    friend class Charge;
    friend class LoadingTurn;

    uint64_t limit(Resource resource) const;

    const Limits limits_;
    const std::string holder_;
    std::mutex mutex_;
    std::array<uint64_t, size_t(Resource::count)> taken_{};
    unsigned loading_ = 0;
    std::condition_variable loaded_;
};

/// An amount that is taken from an account for as long as this lives.
class Charge {
public:
    /// Throws as `set` does.
    Charge(Account &account, Resource resource, uint64_t amount);
    Charge(const Charge &) = delete;
    ~Charge() { try_set(0); }

    uint64_t amount() const { return amount_; }
    /// False, with nothing changed, if that would pass the limit.
    bool try_set(uint64_t amount);
    /// The same, but it throws Error.
    void set(uint64_t amount);

private:
    Account &account_;
    const Resource resource_;
    uint64_t amount_ = 0;
};

/// Waits until few of the account's enclaves are being loaded. That bounds the processors and the passing
/// memory that one user's creations take.
class LoadingTurn {
public:
    explicit LoadingTurn(Account &account);
    LoadingTurn(const LoadingTurn &) = delete;
    ~LoadingTurn();

private:
    Account &account_;
};

} // namespace nsgx
