// Protected files with the default cache, on the temporary folder's file system.
#include "file_speed_u.h"
#include "frame.hpp"

#include <cstdio>
#include <filesystem>

void bench::run() {
    const sgx_enclave_id_t enclave = create(NSGX_ENCLAVE_FILE_SPEED_ENCLAVE);
    const std::string path = std::filesystem::path(getenv("NSGX_STATE_DIR")) / "file";
    const size_t large = 65536, small = 4096, size = scaled(1024) * large;

    // The median of five passes, in seconds for each block.
    auto time = [&](const char *mode, const pass &work) {
        std::vector<double> samples(5);
        for (double &sample : samples) {
            if (mode[0] == 'w')
                std::remove(path.c_str());
            int error = -1;
            sample =
                seconds_of([&] { require(run_pass(enclave, &error, path.c_str(), mode, work), "run_pass"); });
            require(error == 0, "a protected-file call failed");
        }
        return median(samples) / static_cast<double>(work.block_count);
    };
    auto speed = [&](const char *mode, size_t block_size, bool writes) {
        return static_cast<double>(block_size) / 1e6 /
               time(mode, {block_size, size / block_size, 0, writes, false});
    };

    heading("Protected files: 64 MiB, in the page cache");
    const Target target = {Target::at_least, 500};
    row("write a new file, 64 KiB at a time", speed("w", large, true), "MB/s", target);
    row("write a new file, 4 KiB at a time", speed("w", small, true), "MB/s", target);
    row("read in order, 64 KiB at a time", speed("r", large, false), "MB/s", target);
    row("read in order, 4 KiB at a time", speed("r", small, false), "MB/s", target);
    row("overwrite in order, 64 KiB at a time", speed("r+", large, true), "MB/s", target);
    row("read 4 KiB at a random place", 1e6 * time("r", {small, scaled(5000), size, false, false}), "us");
    row("write 4 KiB at a random place", 1e6 * time("r+", {small, scaled(2000), size, true, false}), "us");
    row("append 100 bytes and flush", 1e6 * time("a", {100, scaled(1000), 0, true, true}), "us");
    sgx_destroy_enclave(enclave);
}
