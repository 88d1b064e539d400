// Both halves of the protected-file library. An input is a list of steps, the stored file and its journal.
// protected_file_enclave.c stores everything in the clear, so changes reach what lies beneath the tags.
#include "support/file.hpp"
#include "tests/fuzz/harness.hpp"

#include <sgx_tprotected_fs.h>

#include <algorithm>
#include <optional>

namespace nsgx::fuzz {
namespace {

enum Action : uint8_t {
    open_file,
    read_some,
    write_some,
    seek_to,
    flush,
    forget,
    move_key,
    action_count
};

struct Step {
    uint8_t action;
    uint8_t choice;
    uint16_t amount;
};

class Session {
public:
    /// The content of a file that starts empty is known throughout, and every result must agree with it.
    explicit Session(bool starts_empty) {
        if (starts_empty)
            content_.emplace();
    }
    ~Session() { close(); }

    bool take(Step step) {
        switch (step.action % action_count) {
        case open_file:
            return open(step.choice);
        case read_some:
            return read(step.amount);
        case write_some:
            return write(Bytes(step.amount, step.choice));
        case seek_to:
            return sgx_fseek(file_, int64_t{int16_t(step.amount)} * (1LL << step.choice / 4 % 48),
                             step.choice % 4) == 0;
        case flush:
            sgx_clearerr(file_);
            return sgx_fflush(file_) == 0;
        case forget:
            return sgx_fclear_cache(file_) == 0;
        default:
            close();
            return sgx_fexport_auto_key(path_.c_str(), &key_) == 0 &&
                   sgx_fimport_auto_key(path_.c_str(), &key_) == 0;
        }
    }

private:
    void close() {
        require(!file_ || sgx_fclose(file_) == 0 || !content_, "an undamaged file closes");
        file_ = nullptr;
    }

    bool open(uint8_t choice) {
        constexpr const char *modes[] = {"r+", "w+", "a+", "r"};
        const char *path = path_.c_str(), *mode = modes[choice % 4];
        close();
        file_ = choice / 4 % 3 == 0   ? sgx_fopen(path, mode, &key_)
                : choice / 4 % 3 == 1 ? sgx_fopen_auto_key(path, mode)
                                      : sgx_fopen_integrity_only(path, mode);
        appends_ = mode[0] == 'a';
        if (file_ && mode[0] == 'w')
            content_.emplace();
        return file_ != nullptr;
    }

    bool read(size_t size) {
        Bytes bytes(size);
        const int64_t position = sgx_ftell(file_);
        const size_t count = sgx_fread(bytes.data(), 1, size, file_);
        if (file_ && content_)
            require(fits(position, count, content_->size()) &&
                        count == std::min<size_t>(size, content_->size() - position) &&
                        (count == 0 || std::memcmp(bytes.data(), &(*content_)[position], count) == 0),
                    "a file holds what was written to it");
        return count == size;
    }

    bool write(const Bytes &bytes) {
        const int64_t position = appends_ && content_ ? int64_t(content_->size()) : sgx_ftell(file_);
        const size_t count = sgx_fwrite(bytes.data(), 1, bytes.size(), file_);
        if (content_ && count > 0) {
            content_->resize(std::max(content_->size(), position + count));
            std::memcpy(&(*content_)[position], bytes.data(), count);
        }
        return count == bytes.size();
    }

    const std::string path_ = scratch_path("file");
    sgx_key_128bit_t key_ = {1};
    SGX_FILE *file_ = nullptr;
    bool appends_ = false;
    std::optional<Bytes> content_;
};

Bytes input_of(const std::vector<Step> &steps, ByteView file = {}, ByteView journal = {}) {
    return join_parts(
        {{reinterpret_cast<const uint8_t *>(steps.data()), steps.size() * sizeof(Step)}, file, journal});
}

} // namespace

std::vector<Bytes> seeds() {
    const Step update[] = {{read_some, 0, 9000}, {seek_to, SEEK_SET, 3000}, {write_some, 7, 5000}, {flush}};
    std::vector<Bytes> inputs;
    for (const uint8_t key_kind : {0, 4, 8}) {
        exercise(input_of({{open_file, uint8_t(key_kind + 1)}, {write_some, 0, 9000}}));
        Bytes file = read_file(scratch_path("file"), 1 << 20);
        const std::vector<Step> steps = {{open_file, key_kind}, update[0], update[1], update[2], update[3]};
        inputs.push_back(input_of(steps, file));

        constexpr size_t needs_recovery = 93, node_size = 4096;
        Bytes journal(sizeof(uint64_t) + node_size);
        std::copy_n(file.begin(), node_size, journal.begin() + sizeof(uint64_t));
        file[needs_recovery] = 1;
        inputs.push_back(input_of(steps, file, journal));
    }
    // More than the cache holds, and than one branch of the tree.
    std::vector<Step> large(8, {write_some, 3, 60000});
    large.front() = {open_file, 5};
    large.insert(large.end(), {{forget}, {move_key}, {open_file, 4}, update[0], update[1], update[2]});
    inputs.push_back(input_of(large));
    return inputs;
}

bool exercise(ByteView input) {
    ByteView steps = take_part(input);
    const ByteView file = take_part(input);
    write_scratch("file", file);
    write_scratch("file_recovery", take_part(input));
    Session session(file.empty());
    bool all_worked = true;
    for (int count = 0; count < 32 && steps.size() >= sizeof(Step); count++) {
        all_worked &= session.take(record_from<Step>(steps));
        steps = steps.subspan(sizeof(Step));
    }
    return all_worked;
}

} // namespace nsgx::fuzz
