#include "monitor/account.hpp"

#include "support/error.hpp"

namespace nsgx {
namespace {

/// Room for quotes, and for enclaves that are ending, beside a full set of enclaves.
constexpr uint64_t spare_requests = 64;
constexpr unsigned concurrent_loads = 8;

} // namespace

Limits Limits::of_an_app() {
    return {.connections = 1,
            .enclaves = 4096,
            .threads = UINT64_MAX,
            .memory = 1ULL << 40,
            .image = 64ULL << 30};
}

std::string size_in_words(uint64_t bytes) {
    const int shift = bytes % (1 << 30) == 0 ? 30 : bytes >= 1 << 20 ? 20 : 10;
    return format("{} {}iB", ((bytes - 1) >> shift) + 1, "KMG"[shift / 10 - 1]);
}

uint64_t Account::limit(Resource resource) const {
    const std::array limits{limits_.connections, limits_.enclaves + spare_requests,
                            limits_.enclaves,    limits_.threads,
                            limits_.memory,      limits_.enclaves};
    return limits.at(size_t(resource));
}

std::string Account::describe_limit(Resource resource) const {
    static constexpr std::array names{"connections",     "requests in progress", "enclaves",
                                      "enclave threads", "of enclave memory",    "peer regions"};
    const uint64_t most = limit(resource);
    return format("{} may have at most {} {}", holder_,
                  resource == Resource::memory ? size_in_words(most) : std::to_string(most),
                  names.at(size_t(resource)));
}

uint64_t Account::left_of(Resource resource) {
    const std::lock_guard lock(mutex_);
    return limit(resource) - taken_.at(size_t(resource));
}

void Account::check_image(const char *what, uint64_t size) const {
    if (size > limits_.image)
        fail(SGX_ERROR_OUT_OF_EPC, "{} is {}, and {} may load at most {}", what, size_in_words(size), holder_,
             size_in_words(limits_.image));
}

Charge::Charge(Account &account, Resource resource, uint64_t amount)
    : account_(account), resource_(resource) {
    set(amount);
}

bool Charge::try_set(uint64_t amount) {
    const std::lock_guard lock(account_.mutex_);
    uint64_t &taken = account_.taken_.at(size_t(resource_));
    const uint64_t by_others = taken - amount_;
    if (amount > account_.limit(resource_) - by_others)
        return false;
    taken = by_others + amount;
    amount_ = amount;
    return true;
}

void Charge::set(uint64_t amount) {
    if (!try_set(amount))
        throw Error(SGX_ERROR_OUT_OF_EPC, account_.describe_limit(resource_));
}

LoadingTurn::LoadingTurn(Account &account) : account_(account) {
    std::unique_lock lock(account_.mutex_);
    account_.loaded_.wait(lock, [this] { return account_.loading_ < concurrent_loads; });
    account_.loading_++;
}

LoadingTurn::~LoadingTurn() {
    const std::lock_guard lock(account_.mutex_);
    account_.loading_--;
    account_.loaded_.notify_one();
}

} // namespace nsgx
