// From a file to its page runs, for good files and hostile ones.
#include "image/image.hpp"
#include "support/text.hpp"
#include "tests/unit/image/samples.hpp"

#include <algorithm>
#include <random>

namespace nsgx {
namespace {

constexpr uint64_t page = NSGX_PAGE_SIZE;

const PageRun &run_at(const Image &image, uint64_t offset) {
    for (const PageRun &run : image.runs)
        if (offset - run.offset < run.size)
            return run;
    throw std::out_of_range("no run at that offset");
}

const PageRun &first_run(const Image &image, uint16_t layout_id) {
    for (const PageRun &run : image.runs)
        if (run.layout_id == layout_id)
            return run;
    throw std::out_of_range("no run with that id");
}

testing::AssertionResult refused(const Bytes &file, sgx_status_t status, std::string_view words) {
    return fails_with(status, words, [&] { load_image(file, true); });
}

size_t layout_offset(const Bytes &file, uint16_t id) {
    const size_t block = block_offset(file);
    size_t offset = block + read_record<nsgx_metadata>(file, block)->layout.offset;
    while (read_record<nsgx_layout_entry>(file, offset).value().id != id)
        offset += sizeof(nsgx_layout);
    return offset;
}

size_t segment_offset(const Bytes &file, uint32_t type, uint32_t flags) {
    size_t offset = ElfFile(file).header().e_phoff;
    while (read_record<Elf64_Phdr>(file, offset).value().p_type != type ||
           read_record<Elf64_Phdr>(file, offset)->p_flags != flags)
        offset += sizeof(Elf64_Phdr);
    return offset;
}

/// The file with one record changed.
template <typename Record>
Bytes changed(Bytes file, size_t offset, const std::function<void(Record &)> &change) {
    edit(file, offset, change);
    return file;
}

TEST(LoadImage, TakesTheDynamicBlockOnlyWithEdmm) {
    const Bytes file = signed_sample();
    const Image dynamic = load_image(file, true);
    EXPECT_EQ(dynamic.metadata.version, NSGX_METADATA_DYNAMIC);
    EXPECT_EQ(dynamic.sdk_version, NSGX_SDK_VERSION_3_0);
    EXPECT_TRUE(dynamic.uses_edmm);
    EXPECT_EQ(std::ranges::count(dynamic.threads, false, &ThreadSlot::dynamic), 2);
    EXPECT_EQ(std::ranges::count(dynamic.threads, true, &ThreadSlot::dynamic), 5);

    const Image fixed = load_image(file, false);
    EXPECT_EQ(fixed.metadata.version, NSGX_METADATA_STATIC);
    EXPECT_EQ(fixed.sdk_version, NSGX_SDK_VERSION_1_5);
    EXPECT_FALSE(fixed.uses_edmm);
    EXPECT_EQ(fixed.threads.size(), 4);

    const Bytes needs_edmm = with_metadata(file, "MiscSelect=1");
    EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_METADATA, "needs dynamic memory",
                           [&] { load_image(needs_edmm, false); }));
}

TEST(LoadImage, PassesOverRetiredAndFutureVersions) {
    const auto with_version = [](const Bytes &file, uint64_t version) {
        return changed<nsgx_metadata>(file, block_offset(file),
                                      [&](auto &block) { block.version = version; });
    };
    for (const uint64_t version : {NSGX_METADATA_VERSION(2, 4), NSGX_METADATA_VERSION(4, 0)}) {
        const Bytes file = with_version(signed_sample(), version);
        EXPECT_EQ(load_image(file, true).metadata.version, NSGX_METADATA_STATIC);
    }
    EXPECT_TRUE(refused(with_version(with_metadata(signed_sample(), ""), NSGX_METADATA_VERSION(4, 0)),
                        SGX_ERROR_INVALID_METADATA, "version 4.0"));
}

TEST(LoadImage, PadsSegmentsForVersionOneThree) {
    Bytes file = with_metadata(signed_sample(), "");
    edit<Elf64_Phdr>(file, segment_offset(file, PT_LOAD, PF_R | PF_W),
                     [](auto &data) { data.p_memsz = 0x3100; });
    EXPECT_THROW(run_at(load_image(file, true), 0x7000), std::out_of_range);
    edit<nsgx_metadata>(file, block_offset(file),
                        [](auto &block) { block.version = NSGX_METADATA_VERSION(1, 3); });
    EXPECT_TRUE(run_at(load_image(file, true), 0x7000).extended());
}

TEST(LoadImage, PatchesACopyOfTheGlobalData) {
    const Bytes file = signed_sample();
    const Image image = load_image(file, true);
    const uint64_t address = image.elf.find_symbol("g_global_data").value().address;
    const auto data =
        read_record<nsgx_global_data>(image.read_measured(address, sizeof(nsgx_global_data)).value());
    EXPECT_EQ(data->heap_offset, first_run(image, NSGX_LAYOUT_HEAP_MIN).offset);
    EXPECT_EQ(data->heap_size, 0x10000);
    EXPECT_EQ(data->elrange.size, image.metadata.enclave_size);
    EXPECT_EQ(as_text(image.read_measured(address + sizeof *data, 15).value()), "after the patch");
    EXPECT_EQ(file, signed_sample());
    EXPECT_FALSE(image.elf.find_symbol("g_global").has_value());
}

TEST(LoadImage, RelocatesEachTcsWithinTheElrange) {
    const Bytes file =
        with_metadata(signed_sample(), "TCSNum=3 ELRangeSize=0x40000000 EnclaveImageAddress=0x5000");
    const Image image = load_image(file, true);
    EXPECT_EQ(image.range_size(), 0x40000000);
    ASSERT_EQ(image.image_offset(), 0x5000);
    ASSERT_EQ(image.threads.size(), 3);
    for (const ThreadSlot &thread : image.threads) {
        EXPECT_EQ(thread.tcs.oentry - 0x5000, image.elf.header().e_entry);
        EXPECT_EQ(thread.tcs.ossa - 0x5000, thread.offset + page);
        EXPECT_EQ(run_at(image, thread.tcs.ogs_base - 0x5000).layout_id, NSGX_LAYOUT_TD);
        EXPECT_TRUE(std::ranges::equal(image.read_measured(thread.offset, sizeof(nsgx_tcs)).value(),
                                       bytes_of(thread.tcs)));
    }
}

TEST(LoadImage, DescribesHeapAndStackWithoutHoldingThem) {
    const Bytes file = with_metadata(signed_sample(), "HeapMaxSize=0x100000000");
    const Image image = load_image(file, true);
    const PageRun &heap = first_run(image, NSGX_LAYOUT_HEAP_INIT);
    EXPECT_EQ(heap.size, (4ULL << 30) - page);
    EXPECT_TRUE(heap.present() && heap.is_zero());
    EXPECT_FALSE(image.read_measured(heap.offset, 1).has_value());
    EXPECT_EQ(image.read_measured(first_run(image, NSGX_LAYOUT_STACK_MIN).offset + 1, 3), Bytes(3, 0xcc));
    EXPECT_EQ(image.storage.size(), 3) << "the ELF header, the global data and one TCS";
}

TEST(LoadImage, GivesNoContentToPagesThatAreNotMeasured) {
    Bytes file = signed_sample();
    edit<nsgx_layout_entry>(file, layout_offset(file, NSGX_LAYOUT_HEAP_MIN),
                            [](auto &heap) { heap.content_size = 7; });
    EXPECT_EQ(first_run(load_image(file, true), NSGX_LAYOUT_HEAP_MIN).fill, 0);
}

TEST(LoadImage, MakesRelocatedCodeWritableUntilInitialised) {
    const Bytes file = with_metadata(read_whole(variant_path("TEXT_RELOCATION")), "");
    const Image image = load_image(file, true);
    const uint64_t code = image.elf.find_symbol("enclave_entry").value().address;
    for (uint64_t index = 0; index < 4; index++)
        EXPECT_EQ((run_at(image, code + index * page).secinfo_flags & NSGX_SECINFO_W) != 0,
                  index == 1 || index == 2);

    const auto restored = std::ranges::find(image.protections, code, &Protection::offset);
    ASSERT_NE(restored, image.protections.end());
    EXPECT_EQ(restored->size, 4 * page);
    EXPECT_EQ(restored->permissions, NSGX_SECINFO_R | NSGX_SECINFO_X);
}

TEST(LoadImage, ProtectsRelro) {
    const Bytes file = signed_sample();
    const Image image = load_image(file, true);
    ASSERT_EQ(image.protections.size(), 1);
    EXPECT_EQ(image.protections[0].offset, 0x3000);
    EXPECT_EQ(image.protections[0].size, page);
    EXPECT_EQ(image.protections[0].permissions, NSGX_SECINFO_R);
}

TEST(LoadImage, ReadsNotesAsTheyAreMeasured) {
    Bytes file = signed_sample();
    EXPECT_EQ(as_text(load_image(file, true).find_note("Tiny", 7).value()), "measured");
    EXPECT_FALSE(load_image(file, true).find_note("Tiny", 8).has_value());
    EXPECT_FALSE(load_image(file, true).find_note("Tin", 7).has_value());

    // A patch that lands on the note decides what it says, whatever the file holds there.
    const size_t block = block_offset(file);
    const uint32_t last_patch =
        read_record<nsgx_metadata>(file, block)->patches.offset + 3 * sizeof(nsgx_patch);
    edit<nsgx_patch>(file, block + last_patch,
                     [&](auto &patch) { patch.file_offset = as_text(file).find("measured"); });
    EXPECT_EQ(as_text(load_image(file, true).find_note("Tiny", 7).value()),
              std::string_view("\0\0asured", 8));
}

TEST(LoadImage, AddsAnEmbeddedObjectAfterTheSegments) {
    constexpr uint64_t place = 0x1800000;
    Bytes file = with_metadata(signed_sample(), "TCSNum=2");
    const Bytes object = signed_sample();
    const EmbeddedObject where = {file.size(), place, object.size(), 0};
    std::ranges::copy(object, std::back_inserter(file));

    // Version 1.5 has two more directories where 1.4 starts the TCS template, so that moves to the end.
    const size_t block = block_offset(file);
    const nsgx_metadata header = *read_record<nsgx_metadata>(file, block);
    struct Tail {
        uint32_t extension[4];
        EmbeddedObject object;
        nsgx_tcs tcs;
    };
    const uint32_t tail = header.size;
    edit<Tail>(file, block + tail, [&](Tail &added) {
        added = {
            {0x1002, sizeof where, tail + 16, 0}, where, *read_record<nsgx_tcs>(file, block + sizeof header)};
    });
    edit<nsgx_layout_entry>(file, layout_offset(file, NSGX_LAYOUT_TCS),
                            [&](auto &tcs) { tcs.content_offset = tail + offsetof(Tail, tcs); });
    edit<nsgx_directory>(file, block + sizeof header + 8, [&](auto &directory) { directory = {tail, 16}; });
    edit<nsgx_metadata>(file, block, [](auto &edited) {
        edited.version = NSGX_METADATA_VERSION(1, 5);
        edited.size += sizeof(Tail);
    });

    const Image image = load_image(file, true);
    EXPECT_EQ(as_text(image.read_measured(place, SELFMAG).value()), ELFMAG);
    EXPECT_EQ(run_at(image, place + page).secinfo_flags, NSGX_SECINFO_REG | NSGX_SECINFO_R | NSGX_SECINFO_X);
    EXPECT_LT(&run_at(image, place), &first_run(image, NSGX_LAYOUT_HEAP_MIN));
}

TEST(LoadImage, SaysWhatKindOfFileItCannotLoad) {
    const Bytes good = signed_sample();
    const auto with_header = [&](const std::function<void(Elf64_Ehdr &)> &change) {
        return changed(good, 0, change);
    };
    EXPECT_TRUE(refused({}, SGX_ERROR_INVALID_ENCLAVE, "empty"));
    EXPECT_TRUE(refused(Bytes(5000, '#'), SGX_ERROR_INVALID_ENCLAVE, "not an ELF file"));
    EXPECT_TRUE(refused(with_header([](auto &elf) { elf.e_ident[EI_CLASS] = ELFCLASS32; }),
                        SGX_ERROR_INVALID_ENCLAVE, "32-bit"));
    EXPECT_TRUE(refused(with_header([](auto &elf) { elf.e_machine = EM_AARCH64; }),
                        SGX_ERROR_MODE_INCOMPATIBLE, "not x86-64"));
    EXPECT_TRUE(refused(read_whole(variant_path("PLAIN")), SGX_ERROR_INVALID_METADATA, "not signed"));
    EXPECT_TRUE(refused(with_metadata(read_whole(variant_path("SIMULATOR")), ""), SGX_ERROR_MODE_INCOMPATIBLE,
                        "Intel's simulator"));
    EXPECT_TRUE(refused(read_whole(variant_path("UNDEFINED_SYMBOL")), SGX_ERROR_UNDEFINED_SYMBOL,
                        "missing_function"));
    EXPECT_TRUE(refused(read_file(SGX_SIGN, 1 << 30), SGX_ERROR_INVALID_ENCLAVE, "not an enclave"));
    for (size_t size = SELFMAG; size < good.size(); size += 37)
        ASSERT_TRUE(refused({good.begin(), good.begin() + size}, SGX_ERROR_INVALID_ENCLAVE, "truncated"));
}

TEST(LoadImage, RefusesImpossibleLayouts) {
    const Bytes good = signed_sample();
    using Change = std::function<void(nsgx_layout &)>;
    const std::tuple<uint16_t, Change, const char *> cases[] = {
        {NSGX_LAYOUT_HEAP_MIN, [](auto &item) { item.entry.offset = 0; }, "overlap"},
        {NSGX_LAYOUT_HEAP_MIN, [](auto &item) { item.entry.offset += 8; }, "unaligned"},
        {NSGX_LAYOUT_HEAP_MIN, [](auto &item) { item.entry.offset = -page; }, "outside the enclave"},
        {NSGX_LAYOUT_HEAP_MIN, [](auto &item) { item.entry.page_count = UINT32_MAX; },
         "past the enclave's end"},
        {NSGX_LAYOUT_HEAP_MIN, [](auto &item) { item.entry.secinfo_flags &= ~NSGX_SECINFO_R; },
         "impossible flags"},
        {NSGX_LAYOUT_TCS, [](auto &item) { item.entry.content_offset = UINT32_MAX; }, "outside its block"},
        {NSGX_LAYOUT_TCS, [](auto &item) { item.entry.content_offset = 8; }, "a TCS has an offset"},
        {NSGX_LAYOUT_TCS, [](auto &item) { item.entry.attributes = NSGX_PAGE_EADD; }, "72-byte template"},
        {NSGX_LAYOUT_THREAD_GROUP, [](auto &item) { item.group.entry_count = 500; }, "do not exist"},
        {NSGX_LAYOUT_THREAD_GROUP, [](auto &item) { item.group.repeat_count = UINT32_MAX; },
         "too many threads"},
        {NSGX_LAYOUT_THREAD_GROUP, [](auto &item) { item.group.step = -page; }, "impossible step"},
        {NSGX_LAYOUT_THREAD_GROUP_DYN, [](auto &item) { item.group.entry_count++; }, "another group"},
    };
    for (const auto &[id, change, words] : cases)
        EXPECT_TRUE(
            refused(changed(good, layout_offset(good, id), change), SGX_ERROR_INVALID_METADATA, words));
}

TEST(LoadImage, RefusesAnImageThatStartsAboveItsBase) {
    Bytes file = signed_sample();
    edit<Elf64_Phdr>(file, segment_offset(file, PT_LOAD, PF_R), [](auto &first) { first.p_type = PT_NULL; });
    EXPECT_TRUE(fails_with(SGX_ERROR_INVALID_ENCLAVE, "no segment at address 0", [&] {
        const ElfFile elf(file);
        lay_out_image(elf, metadata_room(elf));
    }));
}

TEST(LoadImage, BoundsTheWorkOfMeasuring) {
    Bytes file = with_metadata(signed_sample(), "");
    edit<nsgx_metadata>(file, block_offset(file), [](auto &block) { block.enclave_size = 1ULL << 44; });
    edit<nsgx_layout_entry>(file, layout_offset(file, NSGX_LAYOUT_STACK_MAX), [](auto &stack) {
        stack.offset = 1ULL << 40;
        stack.page_count = image_limits::extended_size / page;
    });
    EXPECT_TRUE(refused(file, SGX_ERROR_OUT_OF_EPC, "the limits are"));
}

/// What the monitor relies on when it maps and fills an image that loaded.
void check_invariants(const Image &image) {
    std::vector<PageRun> runs = image.runs;
    std::ranges::sort(runs, {}, &PageRun::offset);
    uint64_t end = 0;
    for (const PageRun &run : runs) {
        ASSERT_TRUE(run.offset >= end && fits(run.offset, run.size, image.metadata.enclave_size));
        ASSERT_EQ((run.offset | run.size) % page, 0);
        ASSERT_TRUE(fits(run.bytes_offset, run.bytes.size(), run.size));
        ASSERT_TRUE(run.extended() || (run.bytes.empty() && run.fill == 0));
        end = run.end();
    }
    for (const Protection &protection : image.protections)
        ASSERT_TRUE(fits(protection.offset, protection.size, image.metadata.enclave_size));
    ASSERT_TRUE(fits(image.image_offset(), image.metadata.enclave_size, image.range_size()));
}

TEST(LoadImage, SurvivesMutatedFiles) {
    const Bytes good =
        with_metadata(signed_sample(), "TCSNum=4 MiscSelect=1 MiscMask=0 ELRangeSize=0x40000000");
    const size_t block = block_offset(good);
    const nsgx_metadata header = *read_record<nsgx_metadata>(good, block);
    const size_t sections = ElfFile(good).header().e_shoff;
    const std::pair<size_t, size_t> targets[] = {
        {0, 0x370},
        {ElfFile(good).find_segment(PT_DYNAMIC)->p_offset, 0x100},
        {block - 25, 25 + offsetof(nsgx_metadata, sigstruct)},
        {block + offsetof(nsgx_metadata, patches), 120},
        {block + header.patches.offset, header.patches.size + header.layout.size},
        {sections, good.size() - sections - 8}};

    std::mt19937_64 random(1);
    size_t loaded = 0;
    constexpr size_t rounds = 20000;
    for (size_t round = 0; round < rounds && !HasFailure(); round++) {
        Bytes file = good;
        for (size_t count = 1 + random() % 3; count > 0; count--) {
            const auto [start, size] = targets[random() % std::size(targets)];
            const uint64_t values[] = {0, UINT64_MAX, random(), 1ULL << random() % 64,
                                       -(random() % 2 * page)};
            const size_t width = 1 << random() % 4;
            std::memcpy(&file[start + align_down(random() % size, width)], &values[random() % 5], width);
        }
        try {
            const Image image = load_image(file, round % 4 != 0);
            check_invariants(image);
            image.find_note("Tiny", 7);
            loaded++;
        } catch (const Error &error) {
            ASSERT_EQ(std::string_view(error.what()).find('\n'), std::string_view::npos);
        }
    }
    EXPECT_GT(loaded, rounds / 10);
    EXPECT_LT(loaded, rounds - rounds / 10);
}

} // namespace
} // namespace nsgx
