// MRENCLAVE: the SHA-256 of the records that ECREATE, EADD and EEXTEND log.
#pragma once

#include "image/image.hpp"

#include <sgx_report.h>

#include <memory>

namespace nsgx {

class Measurement {
public:
    /// ECREATE, with SECS.SSAFRAMESIZE and SECS.SIZE.
    Measurement(uint32_t ssa_frame_pages, uint64_t range_size);
    ~Measurement();

    /// EADD, and EEXTEND if the run says so, of each page, at `image_offset + run.offset` in the range.
    /// A run that is not added is ignored. Throws Error for pages that EADD refuses: unaligned, outside the
    /// range, or with impossible flags. Refusing a page that was added before is the caller's duty.
    void add(const PageRun &run, uint64_t image_offset = 0);

    /// The value that EINIT would see now.
    sgx_measurement_t finish() const;

private:
    struct Log;
    std::unique_ptr<Log> log_;
    uint64_t range_size_;
};

sgx_measurement_t measure(const Image &image);

} // namespace nsgx
