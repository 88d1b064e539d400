// What a copy of a warm enclave costs, and how fast two copies pass data through a peer region.
#include "../growth/usage.hpp"
#include "cloning_bench_u.h"
#include "frame.hpp"

#include <nsgx_urts.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

using bench::require;
using bench::Target;

namespace {

size_t state_size() {
    return bench::scaled(100) << 20;
}

const Target time_target{Target::at_most, 3};

sgx_enclave_id_t make_original() {
    const sgx_enclave_id_t original = bench::create(NSGX_ENCLAVE_CLONING_ENCLAVE);
    require(warm_up(original, state_size()), "an ECALL");
    return original;
}

/// Milliseconds until a new copy has answered an ECALL.
double time_copy(sgx_enclave_id_t original, sgx_enclave_id_t &copy) {
    const size_t index = state_size() / 16;
    uint64_t found = 0;
    const double seconds = bench::seconds_of([&] {
        require(nsgx_clone_enclave(original, &copy), "cloning");
        require(look_up(copy, &found, index), "an ECALL");
    });
    require(found == index, "a copy lacks its original's state");
    return 1000 * seconds;
}

void destroy(const std::vector<sgx_enclave_id_t> &enclaves) {
    for (const sgx_enclave_id_t enclave : enclaves)
        require(sgx_destroy_enclave(enclave), "destruction");
}

/// Milliseconds until the child of a process with that much state has sent one byte of it.
double time_fork() {
    const std::vector<char> state(state_size(), 1);
    int ends[2];
    require(pipe(ends) == 0, "making a pipe");
    pid_t child = 0;
    char byte = 0;
    const double seconds = bench::seconds_of([&] {
        if ((child = fork()) == 0)
            _exit(write(ends[1], &state.back(), 1) != 1);
        require(child > 0 && read(ends[0], &byte, 1) == 1 && byte == 1, "forking");
    });
    waitpid(child, nullptr, 0);
    close(ends[0]);
    close(ends[1]);
    return 1000 * seconds;
}

/// Each round has an original of its own, since only one copy is the first.
void measure_first_copies() {
    std::vector<double> warming, forking, first, second;
    for (int round = 0; round < (bench::is_quick() ? 1 : 9); round++) {
        std::vector<sgx_enclave_id_t> enclaves(3);
        warming.push_back(1000 * bench::seconds_of([&] { enclaves[0] = make_original(); }));
        first.push_back(time_copy(enclaves[0], enclaves[1]));
        second.push_back(time_copy(enclaves[0], enclaves[2]));
        destroy(enclaves);
        forking.push_back(time_fork());
    }
    bench::row("the peer: fork of a process with as much", bench::median(forking), "ms");
    bench::row("creating it and writing that state instead", bench::median(warming), "ms");
    bench::row("the first, which takes the snapshot", bench::median(first), "ms", time_target);
    bench::row("the second, straight after it", bench::median(second), "ms", time_target);
}

void measure_copies(sgx_enclave_id_t original) {
    std::vector<sgx_enclave_id_t> copies(1);
    time_copy(original, copies[0]);
    // By the time that it answers, the original has given up its own mapping of the state.
    uint64_t old = 0;
    require(look_up(original, &old, 0), "an ECALL");
    time_copy(original, copies.emplace_back());

    std::vector<double> times(bench::is_quick() ? 3 : 100);
    // Only this process's descendants are counted, and the service is none.
    nsgx_enclave_info_t info{};
    require(nsgx_get_enclave_info(original, &info), "asking for the level");
    const bool counts_memory = info.level != NSGX_LEVEL_SERVICE;
    const double before = counts_memory ? resident_mebibytes() : 0;
    for (double &time : times)
        time = time_copy(original, copies.emplace_back());
    bench::row("each further one", bench::median(times), "ms", time_target);
    if (counts_memory)
        bench::row("what it adds, resident in cell and monitor",
                   (resident_mebibytes() - before) / static_cast<double>(times.size()), "MiB",
                   Target{Target::at_most, 2});

    times.resize(bench::is_quick() ? 1 : 25);
    for (double &time : times) {
        require(replace(original, &old, 0, copies.size()), "an ECALL");
        time = time_copy(original, copies.emplace_back());
    }
    bench::row("one after the original has run again", bench::median(times), "ms", time_target);
    destroy(copies);
}

void measure_region(sgx_enclave_id_t original) {
    std::vector<sgx_enclave_id_t> pair(2);
    sgx_status_t status = SGX_SUCCESS;
    for (sgx_enclave_id_t &copy : pair) {
        time_copy(original, copy);
        require(open_ring(copy, &status), "an ECALL");
        require(status, "opening the region");
    }
    const size_t size = state_size();
    const auto speed_of = [&](const std::function<void()> &move) {
        const double seconds = bench::seconds_of(move);
        int is_whole = 0;
        require(has_arrived(pair[1], &is_whole, size), "an ECALL");
        require(is_whole != 0, "the data did not arrive");
        return static_cast<double>(size) / seconds / 1e6;
    };
    const auto finish = [&](auto ecall, sgx_enclave_id_t enclave) {
        sgx_status_t result = SGX_SUCCESS;
        require(ecall(enclave, &result, size), "an ECALL");
        require(result, "waiting for the peer");
    };

    std::vector<double> plain, shared, shares;
    for (int round = 0; round < (bench::is_quick() ? 1 : 15); round++) {
        plain.push_back(speed_of([&] { require(copy_table(pair[1], size), "an ECALL"); }));
        shared.push_back(speed_of([&] {
            const std::jthread sender([&] { finish(send_table, pair[0]); });
            finish(receive_table, pair[1]);
        }));
        shares.push_back(shared.back() / plain.back());
    }
    bench::row("memcpy within one enclave", bench::median(plain), "MB/s");
    bench::row("through a 1 MiB ring", bench::median(shared), "MB/s");
    bench::row("the ring's share of memcpy's speed", bench::median(shares), "times",
               Target{Target::at_least, 0.5});
    destroy(pair);
}

} // namespace

void bench::run() {
    setenv("NSGX_MODE", "isolated", 1);
    heading("A copy of an enclave with 100 MiB of state, until it has answered an ECALL");
    measure_first_copies();
    const sgx_enclave_id_t original = make_original();
    measure_copies(original);
    heading("100 MiB from one enclave's heap to another's");
    measure_region(original);
    destroy({original});
}
