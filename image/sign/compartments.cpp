#include "image/sign/compartments.hpp"

#include "abi/compartments.h"
#include "abi/entry.h"
#include "image/key_instructions.hpp"
#include "image/records.hpp"
#include "image/segments.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cstring>
#include <set>

namespace nsgx {
namespace {

constexpr uint64_t max_code_span = 1ULL << 30;
constexpr size_t max_strays_named = 10;

struct Note {
    ByteView bytes;
    uint64_t address;

    /// What the field at that offset points to.
    uint64_t place(size_t offset) const { return address + offset + *read_record<int32_t>(bytes, offset); }
};

std::optional<Note> find_compartments_note(const ElfFile &elf) {
    for (const Elf64_Phdr &segment : elf.segments()) {
        if (segment.p_type != PT_NOTE)
            continue;
        const ByteView notes = elf.bytes().subspan(segment.p_offset, segment.p_filesz);
        if (const auto note = find_note(notes, segment.p_align, NSGX_NOTE_OWNER, NSGX_NOTE_COMPARTMENTS))
            return Note{*note, segment.p_vaddr + (note->data() - notes.data())};
    }
    return std::nullopt;
}

bool is_code(const Elf64_Phdr &segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
}

/// As it lies in memory, from address 0, so that an instruction that spans two segments is found too.
Bytes code_of(const ElfFile &elf, const std::string &owner) {
    if (elf.dynamic_entry(DT_TEXTREL))
        fail(SGX_ERROR_INVALID_ENCLAVE,
             "{} has text relocations, which would change its code; compile with -fPIE", owner);
    Bytes code;
    for (const Elf64_Phdr &segment : elf.segments()) {
        if (!is_code(segment))
            continue;
        if ((segment.p_flags & PF_W) != 0 || !fits(segment.p_vaddr, segment.p_filesz, max_code_span))
            fail(SGX_ERROR_INVALID_ENCLAVE, "the code of {} at {:#x} is writable, or lies beyond 1 GiB",
                 owner, segment.p_vaddr);
        code.resize(std::max<size_t>(code.size(), segment.p_vaddr + segment.p_filesz));
        std::ranges::copy(elf.bytes().subspan(segment.p_offset, segment.p_filesz),
                          code.data() + segment.p_vaddr);
    }
    return code;
}

std::string symbol_at(const ElfFile &elf, uint64_t address) {
    for (const ElfSymbol &symbol : elf.all_symbols())
        if (symbol.defined && address - symbol.address < symbol.size)
            return format(" ({}+{:#x})", printable(symbol.name), address - symbol.address);
    return "";
}

void list_strays(std::vector<std::string> &strays, const ElfFile &elf, const std::string &owner,
                 const std::set<uint64_t> &guarded) {
    for (const auto &[address, name] : find_key_instructions(code_of(elf, owner)))
        if (!guarded.contains(address) && strays.size() < max_strays_named)
            strays.push_back(format("{} at {:#x}{} in {}", name, address, symbol_at(elf, address), owner));
}

ElfFile file_of(const ElfFile &elf, const Note &note, size_t listing, const std::string &owner) {
    const uint64_t start = note.place(listing + offsetof(nsgx_compartment_listing, file));
    const uint64_t size = note.place(listing + offsetof(nsgx_compartment_listing, file_end)) - start;
    const auto offset = elf.file_offset(start, size);
    if (!offset)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file of {} lies outside the enclave", owner);
    try {
        ElfFile file(elf.bytes().subspan(*offset, size));
        if (file.find_segment(PT_TLS).value_or(Elf64_Phdr{}).p_align > NSGX_PAGE_SIZE)
            fail(SGX_ERROR_INVALID_ENCLAVE, "its thread-local storage is aligned to more than a page");
        if (file.dynamic_entry(DT_NEEDED))
            fail(SGX_ERROR_INVALID_ENCLAVE, "it needs a shared library");
        return file;
    } catch (const Error &error) {
        fail(error.status(), "{}: {}", owner, error.what());
    }
}

void check_no_later_code(const ElfFile &elf, const Config &config) {
    if (config.reserved.max != 0 && config.reserved_executable != 0)
        fail(SGX_ERROR_INVALID_ENCLAVE,
             "a compartment could jump to reserved memory; set ReservedMemExecutable to 0");
    // The loader fills it in after this check.
    const auto patched = elf.find_symbol("g_global_data");
    for (const Elf64_Phdr &segment : elf.segments())
        if (patched && is_code(segment) && patched->address - segment.p_vaddr < segment.p_memsz)
            fail(SGX_ERROR_INVALID_ENCLAVE,
                 "a compartment could jump to the enclave's data; link with -z separate-code");
}

} // namespace

bool check_compartments(const ElfFile &elf, const Config &config) {
    const std::optional<Note> note = find_compartments_note(elf);
    if (!note)
        return false;
    const auto header = read_record<nsgx_compartments_note>(note->bytes);
    if (!header || header->version != NSGX_COMPARTMENTS_VERSION)
        fail(SGX_ERROR_INVALID_VERSION,
             "the enclave's compartments are of a later SDK; sign it with that one");
    check_no_later_code(elf, config);

    std::set<uint64_t> guarded;
    for (size_t index = 0; index < std::size(header->guarded); index++)
        guarded.insert(note->place(offsetof(nsgx_compartments_note, guarded) + index * sizeof(int32_t)));
    std::vector<std::string> strays;
    list_strays(strays, elf, "the core", guarded);
    for (size_t offset = sizeof *header;
         const auto listing = read_record<nsgx_compartment_listing>(note->bytes, offset);
         offset += sizeof *listing) {
        const std::string owner =
            "compartment " + printable({listing->name, strnlen(listing->name, sizeof listing->name)});
        list_strays(strays, file_of(elf, *note, offset, owner), owner, {});
    }
    if (strays.empty())
        return true;

    std::string cause = "a compartment could jump to these bytes and change its rights:";
    for (const std::string &stray : strays)
        cause += "\n  " + stray;
    fail(SGX_ERROR_INVALID_ENCLAVE,
         "{}\nIf they are part of another instruction, a change of compiler options or of "
         "the order of linking may remove them",
         cause);
}

} // namespace nsgx
