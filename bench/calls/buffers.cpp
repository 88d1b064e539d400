#include "buffers.hpp"

#include "calls_u.h"

#include <algorithm>
#include <cstring>

using bench::require;
using bench::Side;
using bench::Target;

namespace {

constexpr size_t largest = 16 << 20;

/// When each OCALL began, since not every SGX processor lets an enclave read the clock.
std::vector<double> arrivals;

int arrive(const uint8_t *bytes, size_t size, stamp_t stamp, direction way) {
    arrivals.push_back(static_cast<double>(bench::ticks()));
    return receive(const_cast<uint8_t *>(bytes), size, stamp, way);
}

class Traffic {
public:
    Traffic(size_t size, direction way)
        : size_(size), way_(way), count_(bench::scaled(std::clamp<size_t>((8 << 20) / (size + 1), 2, 500))),
          bytes_(size + 1), copy_(size + 1) {}

    /// One copy for each way that the bytes go.
    double copy_cycles() {
        return bench::median_cycles(count_, [&] {
            if (way_ & IN)
                std::memcpy(copy_.data(), bytes_.data(), size_);
            __asm__ volatile("" : : : "memory");
            if (way_ & OUT)
                std::memcpy(bytes_.data(), copy_.data(), size_);
        });
    }

    double ecall_cycles(sgx_enclave_id_t enclave, size_t stride, size_t count) {
        return bench::median_cycles(count, [&] {
            const stamp_t stamp = {static_cast<uint32_t>(stride), ++mark_};
            int is_right = 0;
            put_stamp(bytes_.data(), size_, stamp);
            require(way_ == IN    ? take_in(enclave, &is_right, bytes_.data(), size_, stamp)
                    : way_ == OUT ? give_out(enclave, &is_right, bytes_.data(), size_, stamp)
                                  : exchange(enclave, &is_right, bytes_.data(), size_, stamp),
                    "an ECALL");
            require(is_right && came_back(bytes_.data(), size_, stamp, way_), "an ECALL's buffer is wrong");
        });
    }

    double ocall_cycles(sgx_enclave_id_t enclave, size_t stride, size_t count) {
        arrivals.clear();
        size_t done = 0;
        require(repeat_buffer_ocall(enclave, &done, way_, size_, stride, count + 1), "an ECALL");
        require(done == count + 1 && arrivals.size() == done, "an OCALL's buffer is wrong");
        std::vector<double> intervals(count);
        for (size_t index = 0; index < count; index++)
            intervals[index] = arrivals[index + 1] - arrivals[index];
        return bench::median(intervals);
    }

    void compare(const bench::Enclaves &enclaves, const std::string &name,
                 decltype(&Traffic::ecall_cycles) call) {
        for (const Side &side : enclaves.sides())
            (this->*call)(side.enclave, 1, 1);
        const bool is_large = size_ >= 1 << 20;
        const bool races_peer = size_ == 16 << 10 && way_ == IN_OUT && call == &Traffic::ecall_cycles;
        bench::compare({.name = name,
                        .unit = "cycles",
                        .seconds = races_peer ? 0.3 : 0.04,
                        .target = races_peer ? std::optional(Target{Target::at_most_peer}) : std::nullopt,
                        .most_times = is_large ? std::optional(3.0) : std::nullopt},
                       enclaves.sides(is_large ? "memcpy" : nullptr), [&](const Side &side) {
                           return side.is_baseline
                                      ? copy_cycles()
                                      : (this->*call)(side.enclave, std::max<size_t>(size_, 1), count_);
                       });
    }

private:
    size_t size_;
    direction way_;
    size_t count_;
    std::vector<uint8_t> bytes_, copy_;
    uint32_t mark_ = 0;
};

} // namespace

int app_take_in(const uint8_t *bytes, size_t size, stamp_t stamp) {
    return arrive(bytes, size, stamp, IN);
}

int app_give_out(uint8_t *bytes, size_t size, stamp_t stamp) {
    return arrive(bytes, size, stamp, OUT);
}

int app_exchange(uint8_t *bytes, size_t size, stamp_t stamp) {
    return arrive(bytes, size, stamp, IN_OUT);
}

void compare_buffers(const bench::Enclaves &enclaves) {
    const std::pair<direction, std::string> ways[] = {{IN, "[in]"}, {OUT, "[out]"}, {IN_OUT, "[in, out]"}};
    const std::pair<size_t, const char *> sizes[] = {
        {0, "0 bytes"}, {1 << 10, "1 KiB"}, {16 << 10, "16 KiB"}, {1 << 20, "1 MiB"}, {largest, "16 MiB"}};
    for (const auto &[call, title] : {std::pair(&Traffic::ecall_cycles, "ECALLs with a buffer"),
                                      std::pair(&Traffic::ocall_cycles, "OCALLs with a buffer")}) {
        bench::heading(title);
        for (const auto &[way, way_name] : ways)
            for (const auto &[size, size_name] : sizes)
                Traffic(size, way).compare(enclaves, way_name + " " + size_name, call);
    }
}
