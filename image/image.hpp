// A signed enclave file, laid out as Intel's loader would. The file may be hostile.
#pragma once

#include "abi/metadata.h"
#include "image/elf.hpp"
#include "image/pages.hpp"

#include <deque>
#include <optional>
#include <vector>

namespace nsgx {

/// What an image may ask for. They bound the time and memory that loading and measuring take.
namespace image_limits {
constexpr uint64_t enclave_size = 1ULL << 44;   ///< 16 TiB
constexpr uint64_t elrange_end = 1ULL << 47;    ///< the end of user space
constexpr uint64_t added_size = 1ULL << 40;     ///< pages added at load
constexpr uint64_t extended_size = 64ULL << 30; ///< those whose content is measured
constexpr uint64_t patched_size = 16 << 20;     ///< pages that patches touch
constexpr size_t patch_count = 64;
constexpr size_t note_segment_size = 1 << 20;
constexpr size_t run_count = 1 << 20;
constexpr uint32_t ssa_frame_pages = 4;
} // namespace image_limits

/// A TCS that exists at load, or the place for one that the enclave makes on demand.
struct ThreadSlot {
    uint64_t offset = 0; ///< from the image's base
    bool dynamic = false;
    nsgx_tcs tcs{}; ///< as measured, so its offsets count from the ELRANGE's start; zero if dynamic
};

/// Permissions that pages take once the enclave has relocated itself.
struct Protection {
    uint64_t offset = 0;
    uint64_t size = 0;
    uint64_t permissions = 0; ///< NSGX_SECINFO_R, _W and _X
};

/// Points into the file's bytes, which must outlive it and not change.
///
/// The measurement covers the SSA frame size, the range's size, and each added page's place, flags and (if
/// extended) content. Whoever supplies the file chooses all the rest, as an untrusted loader does on SGX.
struct Image {
    explicit Image(ElfFile file) : elf(std::move(file)) {}
    Image(Image &&) = default;
    Image &operator=(Image &&) = default;

    ElfFile elf; ///< for symbols and the TLS segment; it shows the file without patches

    /// The chosen block: size, TCS policy and pool, SSA frame size, attributes, SIGSTRUCT and version.
    nsgx_metadata metadata{};
    std::optional<nsgx_elrange> elrange;

    /// What to tell the enclave as it initialises: the interface version, and whether to use EDMM.
    nsgx_sdk_version sdk_version = NSGX_SDK_VERSION_1_5;
    bool uses_edmm = false;

    /// Whether Intel's protected code loader encrypted it.
    bool encrypted = false;

    /// In the order of measurement: segments, then the layout, with its guards and the pages that are not
    /// added. No two overlap, and all lie below metadata.enclave_size.
    std::vector<PageRun> runs;

    /// In layout order. Dynamic slots are listed only if uses_edmm.
    std::vector<ThreadSlot> threads;

    /// To apply in order after initialisation: code with text relocations, and RELRO.
    std::vector<Protection> protections;

    /// Owns what runs point to that is not in the file: patched pages and relocated TCSs.
    std::deque<Bytes> storage;

    /// SECS.SIZE, and how far into that range the image lies.
    uint64_t range_size() const { return elrange ? elrange->size : metadata.enclave_size; }
    uint64_t image_offset() const { return elrange ? elrange->image_address - elrange->start : 0; }

    /// The bytes at [offset, offset + size) of the image, if all of them are measured.
    std::optional<Bytes> read_measured(uint64_t offset, uint64_t size) const;

    /// The descriptor of an ELF note. It is found through measured pages alone, so two files with one
    /// MRENCLAVE give one answer; in the file itself, a patch could hide a forged note.
    std::optional<Bytes> find_note(std::string_view owner, uint32_t type) const;
};

/// Throws Error, with Intel's code, for a file that is malformed, unsigned, or built for another platform.
/// It checks no signature: see image/sigstruct.hpp.
Image load_image(ByteView file, bool platform_has_edmm);

/// The layout that one metadata block describes, whatever platform the enclave is for.
Image lay_out_image(ElfFile file, ByteView block);

/// The SECS attributes and MISCSELECT to launch with, given those that the platform supports. Throws Error
/// if the signature allows no such launch.
sgx_misc_attribute_t launch_attributes(const nsgx_metadata &metadata, bool debug,
                                       const sgx_misc_attribute_t &platform);

} // namespace nsgx
