#include "image/sign/draft.hpp"

#include "image/measure.hpp"
#include "image/metadata.hpp"
#include "image/records.hpp"
#include "image/sign/plan.hpp"
#include "image/sign/runtime.hpp"
#include "image/sigstruct.hpp"
#include "support/error.hpp"

#include <algorithm>

namespace nsgx {
namespace {

template <typename Record>
ByteView bytes_of_all(const std::vector<Record> &records) {
    return {reinterpret_cast<const uint8_t *>(records.data()), records.size() * sizeof(Record)};
}

void set_attributes(nsgx_sigstruct &sigstruct, const Config &config) {
    sgx_attributes_t &value = sigstruct.attributes;
    sgx_attributes_t &mask = sigstruct.attribute_mask;
    value.flags = SGX_FLAGS_MODE64BIT | config.provision_key * SGX_FLAGS_PROVISION_KEY |
                  config.launch_key * SGX_FLAGS_EINITTOKEN_KEY | config.kss * SGX_FLAGS_KSS |
                  config.aex_notify * SGX_FLAGS_AEX_NOTIFY;
    mask.flags = ~(SGX_FLAGS_NON_CHECK_BITS | (config.disable_debug != 0 ? 0 : SGX_FLAGS_DEBUG));

    value.xfrm = SGX_XFRM_LEGACY;
    mask.xfrm = SGX_XFRM_LEGACY | SGX_XFRM_RESERVED;
    for (const auto &[choice, bits] : {std::pair{config.pkru, SGX_XFRM_PKRU}, {config.amx, SGX_XFRM_AMX}}) {
        value.xfrm |= choice == feature_required ? bits : 0;
        mask.xfrm |= choice == feature_if_available ? 0 : bits;
    }
}

nsgx_sigstruct sigstruct_for(const Config &config, uint32_t date) {
    nsgx_sigstruct sigstruct = blank_sigstruct();
    sigstruct.type = config.release_type << 31;
    sigstruct.vendor = config.intel_signed * NSGX_VENDOR_INTEL;
    sigstruct.date = date;
    sigstruct.software_defined = config.hardware_version;
    sigstruct.misc_select = config.misc_select;
    sigstruct.misc_mask = config.misc_mask;
    sigstruct.isv_prod_id = config.product_id;
    sigstruct.isv_svn = config.isv_svn;
    std::ranges::copy(bytes_of(config.family_id), sigstruct.isv_family_id);
    std::ranges::copy(bytes_of(config.extended_product_id), sigstruct.isv_ext_prod_id);
    set_attributes(sigstruct, config);
    return sigstruct;
}

/// Where the last component ends in XSAVE's standard format, rounded up to 64. AVX-512 is always allowed.
uint32_t xsave_size(uint64_t xfrm) {
    if ((xfrm & SGX_XFRM_AMX) != 0)
        return 11008;
    return (xfrm & SGX_XFRM_PKRU) != 0 ? 2752 : 2688;
}

nsgx_metadata header_for(const Config &config, uint32_t date) {
    nsgx_metadata header{};
    header.magic = NSGX_METADATA_MAGIC;
    header.tcs_policy = config.tcs_policy;
    header.tcs_min_pool = config.tcs_min_pool;
    header.sigstruct = sigstruct_for(config, date);
    // A loader turns on whatever processor state the platform has and the signature does not forbid.
    header.attributes = {header.sigstruct.attributes.flags,
                         header.sigstruct.attributes.xfrm | ~header.sigstruct.attribute_mask.xfrm};
    header.max_save_buffer_size = xsave_size(header.attributes.xfrm);
    header.ssa_frame_pages =
        align_up(header.max_save_buffer_size + sizeof(nsgx_ssa_gpr), NSGX_PAGE_SIZE) / NSGX_PAGE_SIZE;
    return header;
}

/// Its addresses count from the TCS, so those of the stack wrap around.
nsgx_thread_data thread_template(const Config &config, const LayoutPlan &plan, const nsgx_metadata &header) {
    const uint64_t tcs = plan.find(NSGX_LAYOUT_TCS).offset;
    const nsgx_layout_entry data = plan.find(NSGX_LAYOUT_TD);

    nsgx_thread_data thread{};
    thread.self = data.offset + (data.page_count - 1) * NSGX_PAGE_SIZE - tcs;
    thread.tls_address = thread.self - plan.tls_size;
    thread.tls_array = thread.self + offsetof(nsgx_thread_data, tls_address);
    thread.stack_base = plan.find(NSGX_LAYOUT_STACK_MIN).offset + config.stack_min - tcs;
    thread.stack_limit = thread.stack_base - config.stack_max;
    thread.last_sp = thread.stack_base;
    thread.first_ssa_xsave = plan.find(NSGX_LAYOUT_SSA).offset - tcs;
    thread.first_ssa_gpr =
        thread.first_ssa_xsave + header.ssa_frame_pages * NSGX_PAGE_SIZE - sizeof(nsgx_ssa_gpr);
    thread.xsave_size = header.max_save_buffer_size;
    return thread;
}

nsgx_tcs tcs_template(const Config &config, const ElfFile &elf, const nsgx_thread_data &thread) {
    const auto symbol = elf.find_symbol("enclave_entry");
    const uint64_t entry = symbol ? symbol->address : elf.header().e_entry;
    if (entry == 0 || !elf.file_offset(entry, 1))
        fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave has no entry point; link it with -Wl,-eenclave_entry");

    const uint64_t image_offset = config.image_address - config.elrange_start;
    nsgx_tcs tcs{};
    tcs.flags = config.aex_notify * NSGX_TCS_AEXNOTIFY;
    tcs.oentry = image_offset + entry;
    tcs.ossa = image_offset + thread.first_ssa_xsave;
    tcs.nssa = ssa_frame_count;
    tcs.ofs_base = tcs.ogs_base = image_offset + thread.self;
    tcs.fs_limit = tcs.gs_limit = UINT32_MAX;
    return tcs;
}

nsgx_global_data global_data(const Config &config, const ElfFile &elf, const LayoutPlan &plan,
                             const nsgx_metadata &header) {
    nsgx_global_data data{};
    data.enclave_size = plan.enclave_size;
    data.heap_offset = plan.find(NSGX_LAYOUT_HEAP_MIN).offset;
    data.heap_size = config.heap.init;
    data.reserved_offset = plan.find(NSGX_LAYOUT_RSRV_MIN).offset;
    data.reserved_size = config.reserved.init;
    data.reserved_executable = config.reserved.max != 0 ? config.reserved_executable : 0;
    data.tcs_policy = config.tcs_policy;
    data.tcs_max_count = config.tcs_max_count;
    data.tcs_count = config.tcs_count;
    data.thread_template = thread_template(config, plan, header);
    data.tcs_template = tcs_template(config, elf, data.thread_template);
    if (plan.table.size() > std::size(data.layout))
        throw std::logic_error("the layout table outgrew g_global_data");
    data.layout_count = plan.table.size();
    std::ranges::copy(plan.table, data.layout);
    data.elrange = {config.image_address, config.elrange_start,
                    config.elrange_size != 0 ? config.elrange_size : plan.enclave_size};
    data.edmm_overhead = plan.edmm_overhead;
    return data;
}

/// The header's fields that locate sections are blanked, so that stripping does not change the measurement.
std::vector<nsgx_patch> patches_for(uint64_t data_file_offset, nsgx_directory data, nsgx_directory zeros) {
    return {{data_file_offset, data.offset, data.size, {}},
            {offsetof(Elf64_Ehdr, e_shnum), zeros.offset, sizeof(Elf64_Half), {}},
            {offsetof(Elf64_Ehdr, e_shoff), zeros.offset, sizeof(Elf64_Off), {}},
            {offsetof(Elf64_Ehdr, e_shstrndx), zeros.offset, sizeof(Elf64_Half), {}}};
}

ByteView unloaded_room(const ElfFile &elf) {
    const ByteView room = metadata_room(elf);
    const uint64_t start = room.data() - elf.bytes().data();
    for (const Elf64_Phdr &segment : elf.segments())
        if (segment.p_type == PT_LOAD && start < segment.p_offset + segment.p_filesz &&
            segment.p_offset < start + room.size())
            fail(SGX_ERROR_INVALID_ENCLAVE, "{} lies in a loaded segment, so signing would change MRENCLAVE",
                 NSGX_METADATA_SECTION);
    return room;
}

} // namespace

MetadataDraft::MetadataDraft(const ElfFile &elf, const Config &config, uint32_t date)
    : file_(elf.bytes()), room_(unloaded_room(elf)), header_(header_for(config, date)) {
    uint64_t version_step = 0;
    if (config.elrange_size != 0) {
        version_step = NSGX_METADATA_VERSION(NSGX_METADATA_ELRANGE_STEP, 0);
        append(bytes_of(nsgx_directory{sizeof header_ + sizeof(nsgx_directory), sizeof(nsgx_elrange)}));
        append(bytes_of(nsgx_elrange{config.image_address, config.elrange_start, config.elrange_size}));
    }

    const nsgx_directory next_as_tcs = {append({}).offset, sizeof(nsgx_tcs)};
    const LayoutPlan plan = plan_layout(config, elf, header_.ssa_frame_pages, next_as_tcs);
    header_.enclave_size = plan.enclave_size;
    const nsgx_global_data data = global_data(config, elf, plan, header_);
    append(bytes_of(data.tcs_template));
    const GlobalDataPatch patch = patch_for_runtime(elf, config, data);
    const nsgx_directory data_place = append(patch.bytes);
    const nsgx_directory zeros_place = append(bytes_of(Elf64_Off{0}));
    header_.patches = append(bytes_of_all(patches_for(patch.file_offset, data_place, zeros_place)));

    if (config.has_dynamic_block())
        variants_.push_back({NSGX_METADATA_DYNAMIC + version_step, plan.table});
    if (config.has_static_block())
        variants_.push_back({NSGX_METADATA_STATIC + version_step, plan.static_table});

    const Bytes first_block = block(variants_.front(), header_.sigstruct);
    std::ranges::copy(measure(lay_out_image(elf, first_block)).m, header_.sigstruct.enclave_hash);
}

nsgx_directory MetadataDraft::append(ByteView bytes) {
    const auto offset = static_cast<uint32_t>(sizeof header_ + tables_.size());
    std::ranges::copy(bytes, std::back_inserter(tables_));
    return {offset, static_cast<uint32_t>(bytes.size())};
}

Bytes MetadataDraft::block(const Variant &variant, const nsgx_sigstruct &sigstruct) const {
    const ByteView layout = bytes_of_all(variant.layout);
    nsgx_metadata header = header_;
    header.version = variant.version;
    header.sigstruct = sigstruct;
    header.layout.offset = sizeof header + tables_.size();
    header.layout.size = layout.size();
    header.size = header.layout.offset + header.layout.size;

    Bytes bytes;
    for (const ByteView part : {bytes_of(header), ByteView(tables_), layout})
        std::ranges::copy(part, std::back_inserter(bytes));
    return bytes;
}

Bytes MetadataDraft::signed_file(const nsgx_sigstruct &sigstruct) const {
    Bytes blocks;
    for (const Variant &variant : variants_)
        std::ranges::copy(block(variant, sigstruct), std::back_inserter(blocks));
    if (blocks.size() > room_.size())
        fail(SGX_ERROR_INVALID_ENCLAVE, "the metadata needs {} bytes, but {} holds {}", blocks.size(),
             NSGX_METADATA_SECTION, room_.size());
    blocks.resize(room_.size());

    Bytes file(file_.begin(), file_.end());
    std::ranges::copy(blocks, file.begin() + (room_.data() - file_.data()));
    return file;
}

} // namespace nsgx
