#include "urts/perf_map.hpp"

#include "support/file.hpp"
#include "urts/log.hpp"

#include <cxxabi.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <csignal>

namespace nsgx {
namespace {

/// The end of the first line of each of our maps, and of no other program's.
constexpr std::string_view cell_symbol = " [nsgx-cell]\n";

/// perf reads a map when it reports, so the file must outlive the process.
constexpr time_t kept_seconds = 24 * 60 * 60;

/// Anyone may have put something under the name: a link, a FIFO, or a file that they can read.
Descriptor open_own_file(const std::string &path, int flags, struct stat &status) {
    Descriptor file(open(path.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
    if (file && (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
                 status.st_nlink != 1)) {
        file.reset();
        errno = EEXIST;
    }
    return file;
}

std::string map_path(pid_t process) {
    return format("/tmp/perf-{}.map", process);
}

bool is_stale_map(pid_t process) {
    struct stat status {};
    const Descriptor file = open_own_file(map_path(process), O_RDONLY, status);
    std::array<char, 64> start{};
    return file && time(nullptr) - status.st_mtime > kept_seconds && kill(process, 0) != 0 &&
           errno == ESRCH && read(file.get(), start.data(), start.size()) > 0 &&
           std::string_view(start.data(), start.size()).find(cell_symbol) != std::string_view::npos;
}

void remove_stale_maps() {
    const std::unique_ptr<DIR, int (*)(DIR *)> folder(opendir("/tmp"), closedir);
    while (const dirent *entry = folder ? readdir(folder.get()) : nullptr) {
        const std::string_view name = entry->d_name, prefix = "perf-";
        pid_t process = 0;
        if (name.starts_with(prefix))
            std::from_chars(name.data() + prefix.size(), name.data() + name.size(), process);
        if (process > 0 && is_stale_map(process))
            unlink(map_path(process).c_str());
    }
}

std::string printable_name(std::string_view symbol) {
    std::string name(symbol);
    const std::unique_ptr<char, decltype(&free)> plain(
        name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr,
        free);
    if (plain)
        name = plain.get();
    std::ranges::replace_if(
        name, [](unsigned char character) { return character < ' '; }, '?');
    return name;
}

std::string describe_functions(const ElfFile &elf, const Placement &placement) {
    std::vector<ElfSymbol> symbols = elf.all_symbols();
    if (symbols.empty())
        symbols = elf.dynamic_symbols();
    std::string lines = format("{:x} {:x}{}", placement.area().base, NSGX_CELL_CODE_SIZE, cell_symbol);
    for (const ElfSymbol &symbol : symbols) {
        const auto holds_it = [&](const Elf64_Phdr &segment) {
            return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
                   symbol.address - segment.p_vaddr < segment.p_memsz;
        };
        if (symbol.defined && symbol.size != 0 && std::ranges::any_of(elf.segments(), holds_it))
            lines += format("{:x} {:x} {}\n", placement.image().address + symbol.address, symbol.size,
                            printable_name(symbol.name));
    }
    return lines;
}

} // namespace

void write_perf_map(const std::string &name, const Image &image, const Cell &cell) {
    answer(Audience::everyone, "naming the functions of " + name + " for perf", [&] {
        if (!(cell.plan_flags() & NSGX_PLAN_DEBUG))
            fail(SGX_ERROR_NDEBUG_ENCLAVE, "it is not a debug enclave");
        if (cell.visible_process() == 0)
            fail(SGX_ERROR_NO_PRIVILEGE, "another user runs it; set NSGX_MONITOR=on-demand");
        remove_stale_maps();

        // In shared mode the app maps the code, and may have a compiler of its own that writes to the map.
        const std::string path = map_path(cell.shares_app_memory() ? getpid() : cell.visible_process());
        struct stat status {};
        const Descriptor file = open_own_file(path, O_WRONLY | O_CREAT | O_APPEND, status);
        if (!file || (!cell.shares_app_memory() && ftruncate(file.get(), 0) != 0))
            fail_errno(SGX_ERROR_UNEXPECTED, "write " + path + " as a plain file of this user's");
        const std::string lines = describe_functions(image.elf, cell.placement());
        write_all(file.get(), {reinterpret_cast<const uint8_t *>(lines.data()), lines.size()}, path);
        return SGX_SUCCESS;
    });
}

} // namespace nsgx
