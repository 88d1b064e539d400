// An enclave whose loader brings its own pages and speaks its own protocol with it.
#pragma once

#include "support/error.hpp"
#include "urts/cell.hpp"

#include <sgx_enclave_common.h>

#include <map>

namespace nsgx {

/// A refusal for which enclave_error_t has a code and sgx_status_t has none.
struct LoaderError : Error {
    LoaderError(enclave_error_t code, const std::string &cause)
        : Error(SGX_ERROR_INVALID_PARAMETER, cause), error(code) {}
    enclave_error_t error;
};

class RawEnclave {
public:
    RawEnclave(Placement placement, const nsgx_secs &secs);

    nsgx_range image() const { return image_; }

    void add_pages(nsgx_range pages, const void *content, uint32_t properties);
    void initialise(const nsgx_sigstruct &sigstruct);

    /// Throws LoaderError before initialise.
    Cell &cell();
    void stop();
    void disown();

    /// EENTER or ERESUME, on the TCS in RBX. Throws Error where SGX would raise #GP.
    Message enter(uint32_t request, nsgx_registers &registers);

    /// The process's enclaves.
    static void add(std::shared_ptr<RawEnclave> enclave);
    static std::shared_ptr<RawEnclave> containing(uint64_t address);
    static void remove(const RawEnclave &enclave);

private:
    struct Thread {
        explicit Thread(Port to_thread) : port(to_thread) {}
        Port port;
        std::atomic<bool> is_busy = false;
    };

    Thread &thread_for(uint64_t tcs_address);

    std::mutex lock_;
    std::optional<Placement> placement_; ///< until the cell takes it
    nsgx_range image_;
    nsgx_page_list list_{};
    Descriptor list_file_;
    uint64_t list_size_ = sizeof(nsgx_page_list);
    std::vector<nsgx_listed_run> runs_;
    std::map<uint64_t, uint64_t> added_starts_; ///< by the end of each added range
    uint64_t tcs_count_ = 0;

    std::unique_ptr<Cell> cell_;
    std::map<uint64_t, Thread> threads_;
};

/// Installs the SIGILL handler that serves the app's ENCLU instructions.
void catch_enclu();

} // namespace nsgx
