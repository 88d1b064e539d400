// Protected files with the default cache, beside plain stdio files, on the temporary folder's file system.
#include "compare.hpp"
#include "file_speed_u.h"

#include <cstdio>

namespace {

double seconds_for(const bench::Side &side, const char *mode, const file_pass &work) {
    const std::string path = getenv("NSGX_STATE_DIR") + ("/file-" + side.name);
    if (mode[0] == 'w')
        std::remove(path.c_str());
    int error = -1;
    const double seconds = bench::seconds_of([&] {
        if (side.is_baseline)
            error = run_pass_natively(path.c_str(), mode, work);
        else
            bench::require(run_pass(side.enclave, &error, path.c_str(), mode, work), "run_pass");
    });
    bench::require(error == 0, "a file call failed, or gave the wrong bytes");
    return seconds;
}

} // namespace

void bench::run() {
    const Enclaves enclaves(NSGX_ENCLAVE_FILE_SPEED_ENCLAVE);
    const size_t large = 65536, small = 4096, size = scaled(1024) * large;

    const auto speed = [&](const char *name, const char *mode, size_t block_size, bool writes) {
        compare({.name = name,
                 .unit = "MB/s",
                 .amount = size / 1e6,
                 .rounds = 5,
                 .target = Target{Target::at_least, 500}},
                enclaves.sides("native"), [&](const Side &side) {
                    return seconds_for(side, mode, {block_size, size / block_size, 0, writes, false});
                });
    };
    const auto time = [&](const char *name, const char *mode, const file_pass &work) {
        compare({.name = name, .unit = "us", .rounds = 5}, enclaves.sides("native"),
                [&](const Side &side) { return 1e6 * seconds_for(side, mode, work) / work.block_count; });
    };

    // Each kind of writing comes before a reading, which checks it.
    heading("Protected files: 64 MiB, in the page cache; the native ones are not encrypted");
    speed("write a new file, 64 KiB at a time", "w", large, true);
    speed("read in order, 4 KiB at a time", "r", small, false);
    speed("write a new file, 4 KiB at a time", "w", small, true);
    speed("read in order, 64 KiB at a time", "r", large, false);
    speed("overwrite in order, 64 KiB at a time", "r+", large, true);
    time("write 4 KiB at a random place", "r+", {small, scaled(1000), size, true, false});
    time("read 4 KiB at a random place", "r", {small, scaled(2000), size, false, false});
    time("append 100 bytes and flush", "a", {100, scaled(500), 0, true, true});
}
