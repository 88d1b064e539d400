// The loader's and the signer's reading of an enclave. An input is an ELF file, or else a configuration to
// sign the sample with.
#include "image/image.hpp"

#include "abi/entry.h"
#include "image/measure.hpp"
#include "image/metadata.hpp"
#include "image/sign/draft.hpp"
#include "image/sign/dump.hpp"
#include "image/sigstruct.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "tests/fuzz/harness.hpp"

#include <algorithm>

namespace nsgx::fuzz {
namespace {

/// Larger enclaves are allowed, but hashing them would take all the time.
constexpr uint64_t largest_measured = 2 << 20;

constexpr std::string_view with_elrange = R"(<EnclaveConfiguration>
<HeapMaxSize>0x4000</HeapMaxSize><HeapMinSize>0</HeapMinSize><StackMaxSize>0x2000</StackMaxSize>
<ReservedMemMaxSize>0x2000</ReservedMemMaxSize><ReservedMemExecutable>1</ReservedMemExecutable>
<UserRegionSize>0x4000</UserRegionSize><MiscSelect>1</MiscSelect><EnableKSS>1</EnableKSS><PKRU>2</PKRU>
<ELRangeStartAddress>0x40000000</ELRangeStartAddress><ELRangeSize>0x40000000</ELRangeSize>
<EnclaveImageAddress>0x50000000</EnclaveImageAddress></EnclaveConfiguration>)";

const Bytes &signed_sample() {
    static const Bytes file = sample("tests/data/image/tiny.signed.so");
    return file;
}

Bytes sign(ByteView file, std::string_view xml) {
    const Config config = parse_config(xml, "config.xml");
    const ElfFile elf(file);
    if (std::max({elf.loaded_size(), config.heap.init, config.reserved.init, config.stack_max}) >
            largest_measured / 8 ||
        config.tcs_count > 8)
        return {};
    const MetadataDraft draft(elf, config, 0);
    Bytes output = draft.signed_file(draft.sigstruct());
    require(output.size() == file.size(), "signing keeps the file's size");
    require(std::ranges::equal(measure(load_image(output, true)).m, draft.sigstruct().enclave_hash),
            "the loader measures what the signer did");
    return output;
}

void load(ByteView file, bool has_edmm) {
    const Image image = load_image(file, has_edmm);
    uint64_t added_size = 0;
    for (const PageRun &run : image.runs) {
        require((run.offset | run.size) % NSGX_PAGE_SIZE == 0 &&
                    fits(run.offset, run.size, image.metadata.enclave_size) &&
                    fits(run.bytes_offset, run.bytes.size(), run.size),
                "runs are whole pages inside the enclave, and hold their content");
        added_size += run.added() ? run.size : 0;
    }
    image.find_note(NSGX_NOTE_OWNER, 1);
    const sgx_misc_attribute_t platform{{UINT64_MAX, UINT64_MAX}, UINT32_MAX};
    if (added_size > largest_measured)
        return;
    const sgx_measurement_t measured = measure(image);
    check_launch(image.metadata.sigstruct, measured, launch_attributes(image.metadata, has_edmm, platform));
}

Bytes with_version(uint64_t version) {
    Bytes file = sign(signed_sample(), with_elrange);
    const size_t block = metadata_room(ElfFile(file)).data() - file.data();
    std::memcpy(&file[block + offsetof(nsgx_metadata, version)], &version, sizeof version);
    return file;
}

/// So that one refusal does not hide the other readers.
template <typename Step>
bool passes(Step step) try {
    step();
    return true;
} catch (const Error &) {
    return false;
}

} // namespace

std::vector<Bytes> seeds() {
    require(passes([] { load(signed_sample(), true); }), "the sample passes EINIT");
    return {signed_sample(),
            sample("tests/data/image/tiny.xml"),
            copy_of(as_bytes(with_elrange)),
            sign(signed_sample(), with_elrange),
            with_version(NSGX_METADATA_VERSION(1, 3)),
            with_version(NSGX_METADATA_VERSION(3, 2))};
}

bool exercise(ByteView input) {
    if (!as_text(input).starts_with(ELFMAG))
        return !sign(signed_sample(), as_text(input)).empty();
    const ElfFile elf(input);
    passes([&] { elf.all_symbols(); });
    passes([&] { elf.relocations(); });
    passes([&] { load(input, false); });
    passes([&] { load(input, true); });
    passes([&] {
        if (const auto blocks = metadata_blocks(metadata_room(elf)); !blocks.empty())
            dump_text(blocks);
    });
    return !sign(input, with_elrange).empty();
}

} // namespace nsgx::fuzz
