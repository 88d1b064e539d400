// A protected-file stream as the tests see it, and a fresh folder and enclave for each test.
#pragma once

#include "files_u.h"
#include "support/enclave.hpp"
#include "support/scratch.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <random>
#include <string>

namespace files_test {

constexpr size_t node_size = 4096;
constexpr size_t inline_size = 3072;
constexpr size_t recovery_mark_offset = 93;

using Key = std::array<uint8_t, 16>;
constexpr Key user_key = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
constexpr const Key *sealing_key = nullptr;

class Enclave : public test::Enclave {
public:
    explicit Enclave(const char *path = NSGX_ENCLAVE_FILES_ENCLAVE) : test::Enclave(path) {}

    template <typename Result, typename... Parameters, typename... Arguments>
    Result call(sgx_status_t (*ecall)(sgx_enclave_id_t, Result *, Parameters...),
                Arguments... arguments) const {
        Result result{};
        check(ecall(*this, &result, arguments...));
        return result;
    }

    static void check(sgx_status_t status) {
        if (status != SGX_SUCCESS)
            throw std::runtime_error("SGX status " + std::to_string(status));
    }
};

class Stream {
public:
    Stream(const Enclave &enclave, const std::string &path, const char *mode, const Key *key = &user_key,
           uint64_t cache_size = 0)
        : enclave_(enclave), open_error_(enclave.call(open_stream, path.c_str(), mode,
                                                      key ? key->data() : nullptr, cache_size, &handle_)) {}
    Stream(const Stream &) = delete;
    ~Stream() {
        int ignored;
        if (handle_)
            close_stream(enclave_, &ignored, handle_);
    }

    template <typename Ecall, typename... Arguments>
    auto call(Ecall ecall, Arguments... arguments) const {
        return enclave_.call(ecall, handle_, arguments...);
    }

    int open_error() const { return open_error_; }
    int close() { return enclave_.call(close_stream, std::exchange(handle_, 0)); }
    size_t write(std::string_view data) { return call(write_stream, data.data(), size_t{1}, data.size()); }
    int seek(int64_t offset, int origin = SEEK_SET) { return call(seek_stream, offset, origin); }
    int64_t tell() const { return call(tell_stream); }
    int flush() { return call(flush_stream); }
    int error() const { return call(stream_error); }
    bool at_end() const { return call(stream_at_end); }
    void clear_error() { Enclave::check(clear_stream_error(enclave_, handle_)); }

    std::string read(size_t size) {
        std::string data(size, 0);
        data.resize(call(read_stream, data.data(), size_t{1}, size));
        return data;
    }

    std::string read_rest() {
        constexpr size_t piece_size = 32768;
        std::string data, piece;
        do {
            piece = read(piece_size);
            data += piece;
        } while (piece.size() == piece_size);
        return data;
    }

private:
    const Enclave &enclave_;
    uint64_t handle_ = 0;
    int open_error_;
};

inline std::string random_bytes(size_t size, uint64_t seed = 1) {
    std::mt19937_64 random(seed);
    std::string bytes(size, 0);
    for (char &byte : bytes)
        byte = static_cast<char>(random());
    return bytes;
}

/// A file's bytes as the app sees them; none if it is missing.
inline std::string raw_bytes(const std::string &path) {
    return std::filesystem::exists(path) ? test::read_file(path) : "";
}

inline void set_raw_bytes(const std::string &path, const std::string &bytes) {
    std::filesystem::remove(path);
    test::write_file(path, bytes);
}

/// `before_write` is called for each 4 KiB, or less, that libsgx_uprotected_fs writes.
/// It gives 0, or the errno value to fail with; if `lands_anyway`, the bytes are written even so.
struct Disk {
    std::function<int()> before_write;
    bool lands_anyway = false;
};
extern Disk disk;

class Files : public testing::Test {
protected:
    ~Files() override { disk = {}; }

    void store(const std::string &content, const Key *key = &user_key) {
        Stream stream(enclave, path, "w", key);
        ASSERT_EQ(stream.open_error(), 0);
        ASSERT_EQ(stream.write(content), content.size());
        ASSERT_EQ(stream.close(), 0);
    }

    /// What can be read of the file, and the error that ended it, if any.
    struct Loaded {
        std::string content;
        int error;
    };

    Loaded try_load(const Key *key = &user_key) {
        Stream stream(enclave, path, "r", key);
        if (stream.open_error())
            return {"", stream.open_error()};
        std::string content = stream.read_rest();
        return {content, stream.error()};
    }

    std::string load(const Key *key = &user_key) {
        Loaded loaded = try_load(key);
        EXPECT_EQ(loaded.error, 0);
        return loaded.content;
    }

    const test::Scratch scratch;
    const std::string folder = scratch.path();
    const std::string path = folder + "/file";
    const std::string journal = path + "_recovery";
    Enclave enclave;
};

} // namespace files_test
