// libFuzzer's entry points, the same for every fuzzer. With --seeds=FOLDER it first writes the seeds there.
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"
#include "tests/fuzz/harness.hpp"
#include "tests/support/scratch.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>

// A newer clang-tidy than the compiler has no headers for the sanitizers.
extern "C" void __sanitizer_report_error_summary(const char *summary);

namespace nsgx::fuzz {

void require(bool holds, const char *promise) {
    if (holds)
        return;
    // Unlike stderr, this stays open under -close_fd_mask.
    __sanitizer_report_error_summary(format("BROKEN PROMISE: {}", promise).c_str());
    std::abort();
}

std::string scratch_path(const std::string &name) {
    static const test::Scratch folder;
    return folder / name;
}

std::string write_scratch(const std::string &name, ByteView content) {
    std::string path = scratch_path(name);
    test::write_file(path, std::string(as_text(content)));
    return path;
}

Bytes sample(const std::string &path) {
    return read_file(NSGX_SOURCE "/" + path, 1 << 20);
}

ByteView take_part(ByteView &input) {
    const auto size = record_from<uint16_t>(input);
    input = input.subspan(std::min(input.size(), sizeof size));
    const ByteView part = input.first(std::min<size_t>(input.size(), size));
    input = input.subspan(part.size());
    return part;
}

std::string_view take_text(ByteView &input) {
    const std::string_view text = as_text(input).substr(0, as_text(input).find('\f'));
    input = input.subspan(std::min(input.size(), text.size() + 1));
    return text;
}

Bytes join_parts(const std::vector<ByteView> &parts) {
    std::string joined;
    for (const ByteView part : parts) {
        require(part.size() <= UINT16_MAX, "a part's size fits its field");
        joined.append(as_text(bytes_of(static_cast<uint16_t>(part.size())))).append(as_text(part));
    }
    return copy_of(as_bytes(joined));
}

} // namespace nsgx::fuzz

using namespace nsgx;

extern "C" {

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    constexpr std::string_view option = "--seeds=";
    const std::vector<Bytes> seeds = fuzz::seeds();
    for (size_t index = 0; index < seeds.size(); index++) {
        fuzz::require(fuzz::exercise(seeds[index]), format("seed {} is accepted", index).c_str());
        for (const std::string_view argument : std::span(*arguments, *count))
            if (argument.starts_with(option))
                replace_file(format("{}/seed-{}", argument.substr(option.size()), index), seeds[index]);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) try {
    fuzz::exercise({data, size});
    return 0;
} catch (const Error &) {
    return 0;
}

/// Our binary formats are mostly padding, with their fields at fixed places. Inserting a byte ruins all that
/// follows, so most changes to such an input stay within a few bytes near something that is not zero.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    constexpr size_t width = 32;
    std::minstd_rand random(seed);
    size_t zeros = 0;
    for (size_t probe = 0; size > width && probe < 32; probe++)
        zeros += data[random() % size] == 0;
    if (zeros < 4 || random() % 8 == 0)
        return LLVMFuzzerMutate(data, size, room);

    size_t middle = random() % size;
    for (int tries = random() % 64; tries > 0 && data[middle] == 0; tries--)
        middle = random() % size;
    uint8_t *const window = data + std::clamp(middle, width / 2, size - width / 2) - width / 2;
    LLVMFuzzerMutate(window, width, width);
    return size;
}
}
