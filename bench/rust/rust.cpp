// A Rust app's calls into a Rust enclave, in turn with a C app's into a C one. rust/bench is the Rust half.
#include "compare.hpp"
#include "timed_u.h"

#include <array>
#include <memory>

using Bytes = std::array<uint8_t, 1024>;

extern "C" {
struct RustEnclave;
RustEnclave *rust_create();
void rust_destroy(RustEnclave *enclave);
bool rust_empty_ecall(const RustEnclave *enclave);
bool rust_touch(const RustEnclave *enclave, Bytes *bytes);
}

namespace {

using bench::require;

/// Each slice has a new enclave, so that no lucky placement of one enclave's pages decides the figure.
template <typename InC, typename InRust>
void compare_languages(bench::Comparison comparison, InC in_c, InRust in_rust) {
    const size_t count = bench::scaled(20000);
    comparison.seconds = 2;
    bench::compare(comparison, {{"C", true}, {"Rust"}}, [&](const bench::Side &side) {
        if (side.is_baseline) {
            const sgx_enclave_id_t enclave = bench::create(NSGX_ENCLAVE_TIMED_IN_C);
            const double cycles =
                bench::median_cycles(count, [&] { require(in_c(enclave), "an ECALL from C"); });
            require(sgx_destroy_enclave(enclave), "destruction");
            return cycles;
        }
        const std::unique_ptr<RustEnclave, decltype(&rust_destroy)> enclave(rust_create(), rust_destroy);
        require(enclave != nullptr, "the Rust enclave was not created");
        return bench::median_cycles(count,
                                    [&] { require(in_rust(enclave.get()), "an ECALL from Rust failed"); });
    });
}

} // namespace

void bench::run() {
    heading("ECALLs from Rust and from C");
    compare_languages({.name = "empty ECALL", .unit = "cycles", .most_times = 1.1}, empty_ecall,
                      rust_empty_ecall);

    Bytes bytes{};
    uint8_t calls = 0;
    compare_languages(
        {.name = "ECALL with 1 KiB [in, out]", .unit = "cycles"},
        [&](sgx_enclave_id_t enclave) {
            return touch(enclave, bytes.data(), bytes.size()) == SGX_SUCCESS && bytes.back() == ++calls;
        },
        [&](const RustEnclave *enclave) { return rust_touch(enclave, &bytes) && bytes.back() == ++calls; });
}
