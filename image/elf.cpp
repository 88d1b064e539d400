#include "image/elf.hpp"

#include "abi/sgx.h"
#include "image/records.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace nsgx {
namespace {

/// Keeps every sum of a few addresses far from overflow.
constexpr uint64_t address_limit = 1ULL << 47;

/// Longer names are cut, so that a table with no terminator costs linear time.
constexpr size_t name_limit = 1024;

ByteView file_part(ByteView file, uint64_t offset, uint64_t size, std::string_view what) {
    const auto part = slice(file, offset, size);
    if (!part)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file is truncated: {} lies beyond its {} bytes", what,
             file.size());
    return *part;
}

std::string_view name_at(ByteView table, uint64_t offset) {
    if (offset >= table.size())
        fail(SGX_ERROR_INVALID_ENCLAVE, "an ELF name lies outside its string table");
    const std::string_view rest = as_text(table).substr(offset, name_limit);
    return rest.substr(0, rest.find('\0'));
}

Elf64_Ehdr read_header(ByteView file) {
    if (!as_text(file).starts_with(ELFMAG))
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file is {}", file.empty() ? "empty" : "not an ELF file");
    if (file.size() > EI_CLASS && file[EI_CLASS] == ELFCLASS32)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file is 32-bit; only 64-bit enclaves are supported");

    const auto header = *read_record<Elf64_Ehdr>(file_part(file, 0, sizeof(Elf64_Ehdr), "the ELF header"));
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_ident[EI_VERSION] != EV_CURRENT || header.e_phentsize != sizeof(Elf64_Phdr))
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file is not a linked, 64-bit, little-endian ELF file");
    if (header.e_type != ET_DYN)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file is not position-independent; link it with -pie or -shared");
    if (header.e_machine != EM_X86_64)
        fail(SGX_ERROR_MODE_INCOMPATIBLE, "the file is for ELF machine {}, not x86-64", header.e_machine);
    return header;
}

void check_loadable(const Elf64_Phdr &segment) {
    if (!fits(segment.p_vaddr, segment.p_memsz, address_limit) || segment.p_filesz > segment.p_memsz)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the segment at {:#x} has an impossible size", segment.p_vaddr);
    if (segment.p_align % NSGX_PAGE_SIZE != 0)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the segment at {:#x} is not aligned to pages", segment.p_vaddr);
    if ((segment.p_flags & (PF_R | PF_W | PF_X)) == 0)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the segment at {:#x} has no permissions", segment.p_vaddr);
}

bool share_a_page(const Elf64_Phdr &a, const Elf64_Phdr &b) {
    const auto starts_before_end_of = [](const Elf64_Phdr &one, const Elf64_Phdr &other) {
        return align_down(one.p_vaddr, NSGX_PAGE_SIZE) < other.p_vaddr + other.p_memsz;
    };
    return a.p_memsz != 0 && b.p_memsz != 0 && starts_before_end_of(a, b) && starts_before_end_of(b, a);
}

} // namespace

ElfFile::ElfFile(ByteView file) : file_(file), header_(read_header(file)) {
    read_segments();
    read_sections();
}

void ElfFile::read_segments() {
    if (header_.e_phnum > max_segments)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file has {} segments; the limit is {}", header_.e_phnum,
             max_segments);
    segments_ = read_records<Elf64_Phdr>(
        file_part(file_, header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr), "the segment table"));

    for (auto segment = segments_.begin(); segment != segments_.end(); ++segment) {
        file_part(file_, segment->p_offset, segment->p_filesz, "a segment");
        if (segment->p_type != PT_LOAD)
            continue;
        check_loadable(*segment);
        for (auto earlier = segments_.begin(); earlier != segment; ++earlier)
            if (earlier->p_type == PT_LOAD && share_a_page(*earlier, *segment))
                fail(SGX_ERROR_INVALID_ENCLAVE, "the segments at {:#x} and {:#x} share a page",
                     earlier->p_vaddr, segment->p_vaddr);
    }
}

void ElfFile::read_sections() {
    if (header_.e_shentsize != sizeof(Elf64_Shdr) || header_.e_shstrndx >= header_.e_shnum)
        fail(SGX_ERROR_INVALID_ENCLAVE, "the file has no usable section table");
    sections_ = read_records<Elf64_Shdr>(
        file_part(file_, header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr), "the section table"));
}

ByteView ElfFile::section_bytes(const Elf64_Shdr &section) const {
    return file_part(file_, section.sh_offset, section.sh_size, "a section");
}

std::optional<Elf64_Phdr> ElfFile::find_segment(uint32_t type) const {
    const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
    return found == segments_.end() ? std::nullopt : std::optional(*found);
}

std::optional<Elf64_Shdr> ElfFile::find_section(std::string_view name) const {
    const ByteView names = section_bytes(sections_[header_.e_shstrndx]);
    for (const Elf64_Shdr &section : sections_)
        if (name_at(names, section.sh_name) == name)
            return section;
    return std::nullopt;
}

std::optional<uint64_t> ElfFile::dynamic_entry(int64_t tag) const {
    const auto segment = find_segment(PT_DYNAMIC);
    if (!segment)
        return std::nullopt;
    for (const auto &entry : read_records<Elf64_Dyn>(file_.subspan(segment->p_offset, segment->p_filesz))) {
        if (entry.d_tag == DT_NULL)
            break;
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    }
    return std::nullopt;
}

uint64_t ElfFile::loaded_size() const {
    uint64_t size = 0;
    for (const Elf64_Phdr &segment : segments_)
        if (segment.p_type == PT_LOAD)
            size = std::max(size, segment.p_vaddr + segment.p_memsz);
    return size;
}

std::optional<uint64_t> ElfFile::file_offset(uint64_t address, uint64_t size) const {
    for (const Elf64_Phdr &segment : segments_)
        if (segment.p_type == PT_LOAD && address >= segment.p_vaddr &&
            fits(address - segment.p_vaddr, size, segment.p_filesz))
            return segment.p_offset + (address - segment.p_vaddr);
    return std::nullopt;
}

std::vector<ElfSymbol> ElfFile::dynamic_symbols() const {
    if (auto symbols = read_symbols(SHT_DYNSYM))
        return std::move(*symbols);
    fail(SGX_ERROR_UNDEFINED_SYMBOL, "the file has no dynamic symbol table");
}

std::vector<ElfSymbol> ElfFile::all_symbols() const {
    return read_symbols(SHT_SYMTAB).value_or(std::vector<ElfSymbol>{});
}

std::optional<std::vector<ElfSymbol>> ElfFile::read_symbols(uint32_t table_type) const {
    const auto table = std::ranges::find(sections_, table_type, &Elf64_Shdr::sh_type);
    if (table == sections_.end() || table->sh_link >= sections_.size())
        return std::nullopt;
    const ByteView names = section_bytes(sections_[table->sh_link]);

    std::vector<ElfSymbol> symbols;
    for (const auto &symbol : read_records<Elf64_Sym>(section_bytes(*table)))
        if (symbol.st_name != 0)
            symbols.push_back({.name = name_at(names, symbol.st_name),
                               .address = symbol.st_value,
                               .size = symbol.st_size,
                               .defined = symbol.st_shndx != SHN_UNDEF,
                               .weak = ELF64_ST_BIND(symbol.st_info) == STB_WEAK});
    return symbols;
}

std::optional<ElfSymbol> ElfFile::find_symbol(std::string_view name) const {
    for (const ElfSymbol &symbol : dynamic_symbols())
        if (symbol.defined && symbol.name == name)
            return symbol;
    return std::nullopt;
}

std::vector<ElfRelocation> ElfFile::relocations() const {
    std::vector<ElfRelocation> relocations;
    for (const auto &[address_tag, size_tag] : {std::pair{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}}) {
        const uint64_t size = dynamic_entry(size_tag).value_or(0);
        if (size == 0)
            continue;
        const auto offset = file_offset(dynamic_entry(address_tag).value_or(address_limit), size);
        if (!offset)
            fail(SGX_ERROR_INVALID_ENCLAVE, "a relocation table lies outside the loaded segments");
        // A large library has tens of thousands, and each copy of them would slow every start.
        const ByteView table = file_.subspan(*offset, size);
        relocations.reserve(relocations.size() + size / sizeof(Elf64_Rela));
        for (uint64_t at = 0; const auto record = read_record<Elf64_Rela>(table, at); at += sizeof *record)
            relocations.push_back({record->r_offset, static_cast<uint32_t>(ELF64_R_TYPE(record->r_info)),
                                   static_cast<uint64_t>(record->r_addend)});
    }
    return relocations;
}

std::optional<ByteView> find_note(ByteView notes, uint64_t alignment, std::string_view owner, uint32_t type) {
    alignment = alignment == 8 ? 8 : 4;
    uint64_t offset = 0;
    while (const auto note = read_record<Elf64_Nhdr>(notes, offset)) {
        const uint64_t name_offset = offset + sizeof *note;
        const uint64_t descriptor_offset = align_up(name_offset + note->n_namesz, alignment);
        const auto descriptor = slice(notes, descriptor_offset, note->n_descsz);
        if (!descriptor)
            break;
        const std::string_view name = as_text(notes.subspan(name_offset, note->n_namesz));
        if (note->n_type == type && name.substr(0, name.find('\0')) == owner)
            return descriptor;
        offset = align_up(descriptor_offset + note->n_descsz, alignment);
    }
    return std::nullopt;
}

} // namespace nsgx
