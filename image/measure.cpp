#include "image/measure.hpp"

#include "support/error.hpp"

#include <openssl/sha.h>

#include <array>

namespace nsgx {
namespace {

struct [[gnu::packed]] CreateRecord {
    char leaf[8] = "ECREATE";
    uint32_t ssa_frame_pages = 0;
    uint64_t size = 0;
    uint8_t zero[44] = {};
};

struct AddRecord {
    char leaf[8] = "EADD";
    uint64_t offset = 0;
    uint64_t secinfo_flags = 0;
    uint8_t zero[40] = {};
};

struct ExtendRecord {
    char leaf[8] = "EEXTEND";
    uint64_t offset = 0;
    uint8_t zero[48] = {};
    uint8_t content[256] = {};
};

struct ExtendedPage {
    AddRecord add;
    std::array<ExtendRecord, NSGX_PAGE_SIZE / sizeof(ExtendRecord::content)> chunks;
};

static_assert(sizeof(CreateRecord) == 64 && sizeof(AddRecord) == 64 && sizeof(ExtendedPage) == 64 + 16 * 320);

} // namespace

/// The records are kept between pages, so that only what differs is written before each batch is hashed.
struct Measurement::Log {
    SHA256_CTX hash{};
    std::array<AddRecord, 128> batch;
    ExtendedPage page;

    void add_pages(uint64_t offset, uint64_t size, uint64_t flags) {
        for (const uint64_t end = offset + size; offset < end;) {
            size_t count = 0;
            for (; count < batch.size() && offset < end; count++, offset += NSGX_PAGE_SIZE) {
                batch[count].offset = offset;
                batch[count].secinfo_flags = flags;
            }
            SHA256_Update(&hash, batch.data(), count * sizeof(AddRecord));
        }
    }

    void extend_pages(uint64_t offset, const PageRun &run, uint64_t flags) {
        page.add.secinfo_flags = flags;
        for (uint64_t position = 0; position < run.size;) {
            const bool content_changes = position == 0 || !run.bytes.empty();
            page.add.offset = offset + position;
            for (ExtendRecord &chunk : page.chunks) {
                chunk.offset = offset + position;
                if (content_changes)
                    read_content(run, position, chunk.content);
                position += sizeof chunk.content;
            }
            SHA256_Update(&hash, &page, sizeof page);
        }
    }
};

Measurement::Measurement(uint32_t ssa_frame_pages, uint64_t range_size)
    : log_(std::make_unique<Log>()), range_size_(range_size) {
    const CreateRecord record = {.ssa_frame_pages = ssa_frame_pages, .size = range_size};
    SHA256_Init(&log_->hash);
    SHA256_Update(&log_->hash, &record, sizeof record);
}

Measurement::~Measurement() = default;

void Measurement::add(const PageRun &run, uint64_t image_offset) {
    if (!run.added())
        return;
    if ((image_offset | run.offset | run.size) % NSGX_PAGE_SIZE != 0 || image_offset > range_size_ ||
        !fits(run.offset, run.size, range_size_ - image_offset))
        fail(SGX_ERROR_INVALID_PARAMETER, "the pages at {:#x} are unaligned or outside the enclave",
             run.offset);
    if (!can_be_added(run.secinfo_flags))
        fail(SGX_ERROR_INVALID_PARAMETER, "no page can be added with the flags {:#x}", run.secinfo_flags);

    // EADD drops the permissions of a TCS before it logs them.
    const uint64_t flags = run.is_tcs() ? NSGX_SECINFO_TCS : run.secinfo_flags;
    if (run.extended())
        log_->extend_pages(image_offset + run.offset, run, flags);
    else
        log_->add_pages(image_offset + run.offset, run.size, flags);
}

sgx_measurement_t Measurement::finish() const {
    SHA256_CTX hash = log_->hash;
    sgx_measurement_t result;
    SHA256_Final(result.m, &hash);
    return result;
}

sgx_measurement_t measure(const Image &image) {
    Measurement measurement(image.metadata.ssa_frame_pages, image.range_size());
    for (const PageRun &run : image.runs)
        measurement.add(run, image.image_offset());
    return measurement.finish();
}

} // namespace nsgx
