#include "usage.hpp"

#include "frame.hpp"

#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

namespace {

/// The keeper is left out: its memory is the app's, and it only waits.
std::vector<pid_t> monitor_and_cells() {
    std::vector<pid_t> family{getpid()}, found;
    for (size_t next = 0; next < family.size(); next++) {
        for (const auto &folder : std::filesystem::directory_iterator("/proc")) {
            std::string name, state;
            pid_t pid = 0, parent = 0;
            if (!(std::ifstream(folder.path() / "stat") >> pid >> name >> state >> parent) ||
                parent != family[next])
                continue;
            family.push_back(pid);
            if (name != "(nsgx-keeper)")
                found.push_back(pid);
        }
    }
    bench::require(found.size() >= 2, "cannot find the monitor and a cell under /proc");
    return found;
}

} // namespace

double resident_mebibytes() {
    double total = 0;
    for (const pid_t process : monitor_and_cells()) {
        double pages = 0, resident = 0;
        bench::require(!!(std::ifstream("/proc/" + std::to_string(process) + "/statm") >> pages >> resident),
                       "cannot read a process's size");
        total += resident / 256;
    }
    return total;
}

double processor_microseconds() {
    double total = 0;
    for (const pid_t process : monitor_and_cells()) {
        clockid_t clock = 0;
        timespec used{};
        bench::require(clock_getcpuclockid(process, &clock) == 0 && clock_gettime(clock, &used) == 0,
                       "cannot read a process's CPU time");
        total += 1e6 * static_cast<double>(used.tv_sec) + 1e-3 * static_cast<double>(used.tv_nsec);
    }
    return total;
}
