#include "monitor/blueprint.hpp"

#include "abi/cloning.h"
#include "image/measure.hpp"
#include "image/sigstruct.hpp"
#include "monitor/compartments.hpp"
#include "monitor/platform.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace nsgx {
namespace {

constexpr uint64_t max_slot_count = 1 << 14;
constexpr uint32_t max_ssa_frame_pages = 256;

ByteView part_of(ByteView list, uint64_t offset, uint64_t size) {
    if (!fits(offset, size, list.size()))
        fail(SGX_ERROR_INVALID_PARAMETER, "the page list is truncated");
    return list.subspan(offset, size);
}

template <typename Record>
Record record_at(ByteView list, uint64_t offset) {
    Record record;
    std::memcpy(&record, part_of(list, offset, sizeof record).data(), sizeof record);
    return record;
}

bool whole_pages(uint64_t value) {
    return value % NSGX_PAGE_SIZE == 0;
}

} // namespace

void check_area(const nsgx_plan &plan) {
    // With these bounds the sums below cannot overflow.
    const nsgx_area &area = plan.area;
    const nsgx_range &range = plan.range;
    if (area.slot_count > max_slot_count)
        fail(SGX_ERROR_OUT_OF_EPC, "{} threads are over the limit of {}", area.slot_count, max_slot_count);
    const bool sound = area.base % NSGX_CELL_CODE_SIZE == 0 &&
                       whole_pages(area.slot_size | area.shared_heap_size) &&
                       area.slot_size >= NSGX_CONTROL_SLOT_SIZE &&
                       std::max({area.base, area.slot_size, area.shared_heap_size}) < NSGX_USER_SPACE_END;
    if (!sound || nsgx_area_end(&area) > NSGX_USER_SPACE_END)
        fail(SGX_ERROR_INVALID_PARAMETER, "the marshalling buffer's layout is impossible");
    if (area.base < range.address + range.size && range.address < nsgx_area_end(&area))
        fail(SGX_ERROR_MEMORY_MAP_CONFLICT, "the marshalling buffer lies in the enclave's range");
}

Blueprint::Blueprint(const nsgx_monitor_request &request, ByteView content)
    : request_(request), content_(content) {
    plan_.area = request.area;
    plan_.flags = request.flags & (NSGX_PLAN_SHARED | NSGX_PLAN_LENDING);
    if (plan_.flags & NSGX_PLAN_SHARED)
        plan_.flags |= request.flags & NSGX_PLAN_DEVICE;
    if (request.kind == NSGX_MONITOR_LOAD_IMAGE)
        read_image();
    else
        read_page_list();
    check_attributes();
    check_addresses();

    plan_.xfrm = attributes_.secs_attr.xfrm;
    plan_.xsave_size = xsave_size(plan_.xfrm);
    const size_t offer_size = plan_.flags & NSGX_PLAN_RAW ? 0 : sizeof(nsgx_offer);
    if (plan_.xsave_size + offer_size + sizeof(nsgx_ssa_exinfo) + sizeof(nsgx_ssa_gpr) > plan_.ssa_frame_size)
        fail(SGX_ERROR_INVALID_ATTRIBUTE, "the SSA frame is too small for XFRM {:#x}", plan_.xfrm);
    if (attributes_.secs_attr.flags & SGX_FLAGS_DEBUG)
        plan_.flags |= NSGX_PLAN_DEBUG;
    if (attributes_.secs_attr.flags & SGX_FLAGS_AEX_NOTIFY)
        plan_.flags |= NSGX_PLAN_AEX_NOTIFY;
    if (attributes_.misc_select & NSGX_MISC_EXINFO)
        plan_.flags |= NSGX_PLAN_EXINFO;
    // Keys belong to an address space, so a cell that shares the app's would take them from the app for good.
    if ((plan_.xfrm & SGX_XFRM_PKRU) && !(plan_.flags & NSGX_PLAN_SHARED))
        plan_.flags |= NSGX_PLAN_KEYS;

    sort_runs();
    if (gaps_.empty()) {
        plan_.flags |= NSGX_PLAN_SPARE_HOMES;
        plan_.control_home = nsgx_spare_home(&plan_.area, 0);
    } else {
        plan_.control_home = plan_.image.address + gaps_.front() + NSGX_PAGE_SIZE + NSGX_HOME_SIZE;
    }
    read_notes();
    if (plan_.flags & NSGX_PLAN_COMPARTMENTS)
        check_can_confine(plan_);
}

/// What the enclave has opted in to, if it has a process and a range that are wholly its own.
void Blueprint::read_notes() {
    if (!image_ || (plan_.flags & (NSGX_PLAN_SHARED | NSGX_PLAN_SPARE_HOMES)))
        return;
    if (image_->find_note(NSGX_NOTE_OWNER, NSGX_NOTE_CLONEABLE))
        plan_.flags |= NSGX_PLAN_CLONEABLE;
    if (image_->find_note(NSGX_NOTE_OWNER, NSGX_NOTE_PEER_REGIONS))
        plan_.flags |= NSGX_PLAN_PEER_REGIONS;
}

void Blueprint::read_image() {
    const Image &image = image_.emplace(load_image(content_, true));
    if (image.elrange && image.elrange->image_address != request_.image_address)
        fail(SGX_ERROR_INVALID_PARAMETER, "the enclave must be loaded at {:#x}",
             image.elrange->image_address);
    runs_ = image.runs;
    sigstruct_ = image.metadata.sigstruct;
    if (has_compartments(image))
        plan_.flags |= NSGX_PLAN_COMPARTMENTS;
    sgx_misc_attribute_t offered = platform_attributes();
    if (request_.flags & NSGX_PLAN_NO_PKRU) {
        if (sigstruct_.attributes.xfrm & sigstruct_.attribute_mask.xfrm & SGX_XFRM_PKRU)
            fail(SGX_ERROR_INVALID_ATTRIBUTE,
                 "it demands protection keys, which Occlum is not offered; set `pkru` to 0 or 2");
        offered.secs_attr.xfrm &= ~SGX_XFRM_PKRU;
    }
    attributes_ = launch_attributes(image.metadata, request_.flags & NSGX_PLAN_DEBUG, offered);
    plan_.image = {request_.image_address, image.metadata.enclave_size};
    plan_.range = {request_.image_address - image.image_offset(), image.range_size()};
    plan_.ssa_frame_size = image.metadata.ssa_frame_pages * NSGX_PAGE_SIZE;
}

void Blueprint::read_page_list() {
    const ByteView file = content_;
    const auto list = record_at<nsgx_page_list>(file, 0);
    if (list.run_count > image_limits::run_count || list.image_size > image_limits::added_size)
        fail(SGX_ERROR_OUT_OF_EPC, "the page list is over the monitor's limits");
    if (list.secs.ssa_frame_pages > max_ssa_frame_pages)
        fail(SGX_ERROR_INVALID_PARAMETER, "the SSA frame is over the limit of {} pages", max_ssa_frame_pages);

    const ByteView table = part_of(file, list.runs_offset, list.run_count * sizeof(nsgx_listed_run));
    uint64_t extended_size = 0, content_size = 0;
    for (uint64_t index = 0; index < list.run_count; index++) {
        const auto listed = record_at<nsgx_listed_run>(table, index * sizeof(nsgx_listed_run));
        PageRun &run = runs_.emplace_back(PageRun{listed.offset, listed.size, listed.secinfo_flags});
        run.attributes = NSGX_PAGE_EADD | (listed.extended ? NSGX_PAGE_EEXTEND : 0);
        if (listed.extended && listed.file_offset != 0)
            run.bytes = part_of(file, listed.file_offset, listed.size);

        // Runs that shared their content could make a small list cost any amount of memory.
        extended_size += listed.extended ? std::min(listed.size, image_limits::added_size) : 0;
        content_size += run.bytes.size();
        if (extended_size > image_limits::extended_size || content_size > file.size())
            fail(SGX_ERROR_OUT_OF_EPC, "the page list measures more than the monitor's limit");
    }

    sigstruct_ = list.sigstruct;
    attributes_ = {list.secs.attributes, list.secs.misc_select};
    std::ranges::copy(list.secs.config_id, request_.config_id);
    request_.config_svn = list.secs.config_svn;
    plan_.flags |= NSGX_PLAN_RAW;
    plan_.image = {request_.image_address, list.image_size};
    plan_.range = {list.secs.base, list.secs.size};
    plan_.ssa_frame_size = list.secs.ssa_frame_pages * NSGX_PAGE_SIZE;
}

void Blueprint::check_attributes() const {
    const sgx_misc_attribute_t &platform = platform_attributes();
    const auto [flags, xfrm] = attributes_.secs_attr;
    if (!(flags & SGX_FLAGS_MODE64BIT))
        fail(SGX_ERROR_MODE_INCOMPATIBLE, "the enclave is not a 64-bit one");
    if ((flags & ~platform.secs_attr.flags) || (xfrm & ~platform.secs_attr.xfrm) ||
        (xfrm & SGX_XFRM_LEGACY) != SGX_XFRM_LEGACY)
        fail(SGX_ERROR_INVALID_ATTRIBUTE, "this machine does not offer attributes {:#x} with XFRM {:#x}",
             flags, xfrm);
    if (attributes_.misc_select & ~platform.misc_select)
        fail(SGX_ERROR_INVALID_MISC, "this machine does not offer MISCSELECT {:#x}", attributes_.misc_select);

    const bool configured = request_.config_svn != 0 ||
                            std::ranges::any_of(request_.config_id, [](uint8_t byte) { return byte != 0; });
    if (configured && !(flags & SGX_FLAGS_KSS))
        fail(SGX_ERROR_FEATURE_NOT_SUPPORTED,
             "CONFIGID and CONFIGSVN need an enclave signed with <EnableKSS>");
}

void Blueprint::check_addresses() const {
    const nsgx_range &range = plan_.range, &image = plan_.image;
    if (!std::has_single_bit(range.size) || range.address % range.size != 0 ||
        !fits(range.address, range.size, image_limits::elrange_end) ||
        !whole_pages(image.address | image.size) || image.address < range.address ||
        !fits(image.address - range.address, image.size, range.size))
        fail(SGX_ERROR_INVALID_PARAMETER,
             "the enclave's range is not a power of two at a multiple of its size");
    check_area(plan_);
}

void Blueprint::sort_runs() {
    std::vector<PageRun> added;
    std::ranges::copy_if(runs_, std::back_inserter(added), &PageRun::added);
    std::ranges::sort(added, {}, &PageRun::offset);
    uint64_t end = 0;
    for (const PageRun &run : added) {
        if (!whole_pages(run.offset | run.size) || run.size == 0 || run.offset < end ||
            !fits(run.offset, run.size, plan_.image.size))
            fail(SGX_ERROR_INVALID_ENCLAVE, "the pages at {:#x} are added twice, or outside the enclave",
                 run.offset);
        end = run.end();
    }
    std::ranges::copy_if(added, std::back_inserter(present_runs_), &PageRun::present);
    find_gaps(added);
}

// Both the TCSs and which pages were ever added are measured, so a client cannot steer a gap onto memory
// that the enclave uses.
void Blueprint::find_gaps(const std::vector<PageRun> &added_runs) {
    const uint64_t image_offset = plan_.image.address - plan_.range.address;
    for (const PageRun &run : present_runs_) {
        for (uint64_t page = 0; run.is_tcs() && page < run.size; page += NSGX_PAGE_SIZE) {
            nsgx_tcs tcs{};
            read_content(run, page, {reinterpret_cast<uint8_t *>(&tcs), sizeof tcs});
            const uint64_t gap = tcs.ossa + uint64_t{tcs.nssa} * plan_.ssa_frame_size - image_offset;
            const auto next = std::ranges::upper_bound(added_runs, gap, {}, &PageRun::end);
            if (tcs.nssa == 0 || !whole_pages(gap) || !fits(gap, NSGX_GAP_SIZE, plan_.image.size) ||
                (next != added_runs.end() && next->offset < gap + NSGX_GAP_SIZE) ||
                gaps_.size() == max_slot_count) {
                gaps_.clear();
                return;
            }
            gaps_.push_back(gap);
        }
    }
}

uint64_t Blueprint::measured_size() const {
    uint64_t size = 0;
    for (const PageRun &run : runs_)
        size += run.extended() ? run.size : 0;
    return size;
}

Identity Blueprint::initialise(nsgx_level best_level) const {
    Measurement measurement(plan_.ssa_frame_size / NSGX_PAGE_SIZE, plan_.range.size);
    for (const PageRun &run : runs_)
        measurement.add(run, plan_.image.address - plan_.range.address);
    check_launch(sigstruct_, measurement.finish(), attributes_);
    return claimed_identity(best_level);
}

Identity Blueprint::claimed_identity(nsgx_level best_level) const {
    Identity identity;
    sgx_report_body_t &body = identity.body;
    std::ranges::copy(sigstruct_.enclave_hash, body.mr_enclave.m);
    body.cpu_svn = monitor_cpu_svn;
    body.misc_select = attributes_.misc_select;
    body.attributes = attributes_.secs_attr;
    body.attributes.flags |= SGX_FLAGS_INITTED;
    body.mr_signer = mr_signer(sigstruct_);
    body.isv_prod_id = sigstruct_.isv_prod_id;
    body.isv_svn = sigstruct_.isv_svn;
    body.config_svn = request_.config_svn;
    std::ranges::copy(request_.config_id, body.config_id);
    std::ranges::copy(sigstruct_.isv_family_id, body.isv_family_id);
    std::ranges::copy(sigstruct_.isv_ext_prod_id, body.isv_ext_prod_id);

    identity.debug_launch = (plan_.flags & NSGX_PLAN_DEBUG) != 0;
    // AVX runs here whatever XFRM says, but only what XFRM names survives a fault, and the app can cause one.
    const bool loses_vectors = (platform_attributes().secs_attr.xfrm & SGX_XFRM_AVX512 & ~plan_.xfrm) != 0;
    if (loses_vectors || (plan_.flags & (NSGX_PLAN_DEBUG | NSGX_PLAN_SHARED | NSGX_PLAN_SPARE_HOMES)))
        body.attributes.flags |= SGX_FLAGS_DEBUG;
    else
        identity.level = best_level;
    return identity;
}

} // namespace nsgx
