#pragma once

#include "lending_u.h"
#include "support/enclave.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

#include <gtest/gtest.h>
#include <nsgx_urts.h>
#include <sys/mman.h>

#include <thread>

constexpr size_t page_size = 4096;
constexpr const char *enclave_file = NSGX_ENCLAVE_LENDING_ENCLAVE;

/// Zeroed app memory for a scope.
class Pages {
public:
    explicit Pages(size_t count)
        : size_(count * page_size),
          data_(mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
        if (data_ == MAP_FAILED)
            throw std::bad_alloc();
    }
    Pages(const Pages &) = delete;
    ~Pages() { munmap(data_, size_); }

    uint8_t *bytes() const { return static_cast<uint8_t *>(data_); }
    uint64_t *words() const { return static_cast<uint64_t *>(data_); }
    size_t size() const { return size_; }

private:
    size_t size_;
    void *data_;
};

/// Collects standard error for a scope.
class Log {
public:
    Log() : original_(dup(STDERR_FILENO)) {
        FILE *file = fopen((folder_ / "log").c_str(), "a");
        dup2(fileno(file), STDERR_FILENO);
        fclose(file);
    }
    Log(const Log &) = delete;
    ~Log() {
        dup2(original_, STDERR_FILENO);
        close(original_);
    }

    std::string text() const { return test::read_file(folder_ / "log"); }

    testing::AssertionResult has(const std::string &part) const {
        const std::string all = text();
        return testing::AssertionResult(all.find(part) != std::string::npos)
               << "looked for '" << part << "' in '" << all << "'";
    }

private:
    test::Scratch folder_;
    int original_;
};

inline uint64_t read_word(const uint64_t *word) {
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

inline void write_word(uint64_t *word, uint64_t value) {
    __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
}

inline uint64_t seen_by(sgx_enclave_id_t enclave, const uint64_t *word) {
    uint64_t value = 0;
    EXPECT_EQ(load(enclave, &value, word), SGX_SUCCESS);
    return value;
}

inline std::string address_text(const void *address) {
    return testing::PrintToString(address);
}
