// Reads an x86-64 ELF shared object that nobody vouches for.
#pragma once

#include "support/bytes.hpp"

#include <elf.h>

#include <optional>
#include <string_view>
#include <vector>

namespace nsgx {

struct ElfSymbol {
    std::string_view name;
    uint64_t address = 0;
    uint64_t size = 0;
    bool defined = false;
    bool weak = false;
};

struct ElfRelocation {
    uint64_t address = 0;
    uint32_t type = 0;
    uint64_t addend = 0;
};

/// A view of a file: the bytes must outlive it and not change. Every method throws Error at a fault in the
/// part that it reads.
class ElfFile {
public:
    static constexpr size_t max_segments = 256;

    /// Checks the header, that every segment lies in the file, and that no two loaded ones share a page.
    explicit ElfFile(ByteView file);

    ByteView bytes() const { return file_; }
    const Elf64_Ehdr &header() const { return header_; }
    const std::vector<Elf64_Phdr> &segments() const { return segments_; }

    /// The first segment of that type.
    std::optional<Elf64_Phdr> find_segment(uint32_t type) const;
    std::optional<Elf64_Shdr> find_section(std::string_view name) const;
    const std::vector<Elf64_Shdr> &sections() const { return sections_; }
    std::optional<uint64_t> dynamic_entry(int64_t tag) const;

    /// The end of the highest loaded segment.
    uint64_t loaded_size() const;

    /// Where the file holds what is loaded at [address, address + size), if it holds all of that.
    std::optional<uint64_t> file_offset(uint64_t address, uint64_t size) const;

    std::vector<ElfSymbol> dynamic_symbols() const;
    /// Local ones too. None if the file is stripped.
    std::vector<ElfSymbol> all_symbols() const;
    /// A defined dynamic symbol. Section headers locate the table, and nothing measures them.
    std::optional<ElfSymbol> find_symbol(std::string_view name) const;

    /// The dynamic relocations, the PLT's included.
    std::vector<ElfRelocation> relocations() const;

private:
    void read_segments();
    void read_sections();
    std::optional<std::vector<ElfSymbol>> read_symbols(uint32_t table_type) const;
    ByteView section_bytes(const Elf64_Shdr &section) const;

    ByteView file_;
    Elf64_Ehdr header_{};
    std::vector<Elf64_Phdr> segments_;
    std::vector<Elf64_Shdr> sections_;
};

/// The descriptor of the first such note among `notes`, the bytes of a note segment or section.
std::optional<ByteView> find_note(ByteView notes, uint64_t alignment, std::string_view owner, uint32_t type);

} // namespace nsgx
