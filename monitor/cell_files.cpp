#include "monitor/cell_files.hpp"

#include "abi/desk.h"
#include "support/error.hpp"
#include "support/mapping.hpp"
#include "support/socket.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>

extern "C" const uint8_t nsgx_cell_code[], nsgx_cell_code_end[];

namespace nsgx {
namespace {

constexpr uint64_t largest_fill = 4 << 20;

/// Whoever gets the file later cannot make another's access to it fault.
Descriptor sealed(Descriptor file, int more_seals = 0) {
    if (fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | more_seals) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "seal a file in memory");
    return file;
}

/// Writes the pages file: the plan, then content, then the list of regions that map it.
class PagesWriter {
public:
    void add_zero(uint64_t address, uint64_t size, uint64_t protection) {
        regions_.push_back({address, size, 0, protection});
    }

    void add_bytes(uint64_t address, uint64_t size, uint64_t protection, uint64_t position, ByteView bytes) {
        write_at(file_, end_ + position, bytes);
        regions_.push_back({address, size, end_, protection});
        end_ += size;
    }

    /// Every stack is full of one word. They all map a single copy, and take memory only where written.
    void add_fill(uint64_t address, uint64_t size, uint64_t protection, uint32_t word) {
        const uint64_t piece =
            std::min(size, std::clamp<uint64_t>(align_up(size / 16, NSGX_PAGE_SIZE), 64 << 10, largest_fill));
        nsgx_range &copy = fills_[word];
        if (copy.size < piece) {
            const std::vector<uint32_t> words(piece / sizeof word, word);
            write_at(file_, end_, {reinterpret_cast<const uint8_t *>(words.data()), piece});
            copy = {end_, piece};
            end_ += piece;
        }
        for (uint64_t done = 0; done < size; done += copy.size)
            regions_.push_back({address + done, std::min(copy.size, size - done), copy.address, protection});
    }

    Descriptor finish(nsgx_plan plan) {
        regions_.push_back({plan.area.base + NSGX_CELL_CODE_SIZE, NSGX_PAGE_SIZE, end_, PROT_READ});
        plan.regions_offset = end_ + NSGX_PAGE_SIZE;
        plan.region_count = regions_.size();
        write_at(file_, 0, bytes_of(plan));
        write_at(file_, end_, bytes_of(plan));
        write_at(file_, plan.regions_offset,
                 {reinterpret_cast<const uint8_t *>(regions_.data()), regions_.size() * sizeof(nsgx_region)});
        return sealed(std::move(file_), F_SEAL_WRITE);
    }

private:
    Descriptor file_ = memory_file("nsgx-enclave", 0);
    uint64_t end_ = NSGX_PAGE_SIZE;
    std::vector<nsgx_region> regions_;
    std::map<uint32_t, nsgx_range> fills_; ///< by word: where in the file
};

Descriptor pages_file(const nsgx_plan &plan, const std::vector<PageRun> &runs) {
    PagesWriter writer;
    writer.add_zero(plan.image.address, plan.image.size, PROT_NONE);
    writer.add_zero(plan.area.base, nsgx_buffer_base(&plan.area) - plan.area.base, PROT_NONE);
    writer.add_zero(plan.control_home, NSGX_HOME_SIZE, PROT_READ | PROT_WRITE);
    writer.add_bytes(plan.area.base, NSGX_CELL_CODE_SIZE, PROT_READ | PROT_EXEC, 0,
                     {nsgx_cell_code, nsgx_cell_code_end});

    for (const PageRun &run : runs) {
        const uint64_t address = plan.image.address + run.offset;
        const uint64_t protection = run.is_tcs() ? PROT_NONE : nsgx_protection(run.secinfo_flags);
        if (run.is_zero())
            writer.add_zero(address, run.size, protection);
        else if (run.bytes.empty())
            writer.add_fill(address, run.size, protection, run.fill);
        else
            writer.add_bytes(address, run.size, protection, run.bytes_offset, run.bytes);
    }
    return writer.finish(plan);
}

Descriptor epcm_file(const nsgx_plan &plan, const std::vector<PageRun> &runs,
                     const std::vector<uint64_t> &gaps) {
    Descriptor file = memory_file("nsgx-epcm", nsgx_desk_offset(&plan) + NSGX_PAGE_SIZE);
    const auto mark = [&](uint64_t offset, uint64_t size, uint8_t state) {
        const uint64_t count = size / NSGX_PAGE_SIZE;
        const Bytes states(std::min<uint64_t>(count, 64 << 10), state);
        for (uint64_t done = 0; done < count; done += states.size())
            write_at(file, offset / NSGX_PAGE_SIZE + done,
                     {states.data(), std::min(states.size(), count - done)});
    };
    for (const PageRun &run : runs)
        mark(run.offset, run.size,
             run.is_tcs() ? NSGX_EPCM_TCS : NSGX_EPCM_REG | (run.secinfo_flags & NSGX_SECINFO_PERMISSIONS));
    for (const uint64_t gap : gaps)
        mark(gap, NSGX_GAP_SIZE, NSGX_EPCM_GAP);
    return sealed(std::move(file));
}

} // namespace

uint64_t CellFiles::cost_of(const Blueprint &blueprint) {
    uint64_t cost = 0;
    std::map<uint32_t, uint64_t> longest_fills;
    for (const PageRun &run : blueprint.present_runs()) {
        cost += sizeof run + sizeof(nsgx_region) + run.size / NSGX_PAGE_SIZE;
        if (!run.bytes.empty())
            cost += run.size;
        else if (!run.is_zero() && run.size > longest_fills[run.fill])
            cost += std::min(longest_fills[run.fill] = run.size, largest_fill);
    }
    return cost;
}

CellFiles::CellFiles(const nsgx_plan &plan, const std::vector<PageRun> &runs,
                     const std::vector<uint64_t> &gaps) {
    std::tie(for_cell[NSGX_FILE_MONITOR], socket) = socket_pair();

    int pipe_ends[2];
    if (pipe2(pipe_ends, O_CLOEXEC) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "create a pipe");
    for_cell[NSGX_FILE_LIFELINE] = Descriptor(pipe_ends[0]);
    lifeline = Descriptor(pipe_ends[1]);

    const uint64_t window_size = plan.flags & NSGX_PLAN_LENDING ? NSGX_WINDOW_SIZE : 0;
    for_cell[NSGX_FILE_EPCM] = epcm_file(plan, runs, gaps);
    for_cell[NSGX_FILE_WINDOW] = sealed(memory_file("nsgx-window", window_size));
    for_cell[NSGX_FILE_PAGES] = pages_file(plan, runs);
    for_cell[NSGX_FILE_BUFFER] =
        sealed(memory_file("nsgx-buffer", nsgx_area_end(&plan.area) - nsgx_buffer_base(&plan.area)));
}

} // namespace nsgx
