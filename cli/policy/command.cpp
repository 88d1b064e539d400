// nsgx policy: checks a program's policy, shows the one in an enclave, or makes the source of its note.
#include "abi/entry.h"
#include "abi/posix_policy.h"
#include "cli/commands.hpp"
#include "cli/policy/policy.hpp"
#include "cli/policy/rules.hpp"
#include "image/elf.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <cstdio>
#include <filesystem>
#include <fstream>

namespace nsgx {
namespace {

constexpr size_t enclave_size_limit = size_t{2} << 30;

constexpr const char *usage = R"(usage: nsgx policy FILE [--source OUT.c]

Checks a program's policy and prints it in its normal form. FILE is a policy file, or a program or enclave
that was linked with one. With --source, writes a C file to link into an enclave instead.

example: nsgx policy ./server
)";

bool is_elf(const std::string &path) {
    std::string magic(SELFMAG, '\0');
    return std::filesystem::is_regular_file(path) && std::ifstream(path).read(magic.data(), SELFMAG) &&
           magic == ELFMAG;
}

/// From a segment, since a section need not be loaded, or measured.
Bytes linked_policy(const std::string &path) {
    const Bytes content = read_file(path, enclave_size_limit);
    const ElfFile file(content);
    for (const Elf64_Phdr &segment : file.segments()) {
        const auto offset =
            segment.p_type == PT_NOTE ? file.file_offset(segment.p_vaddr, segment.p_filesz) : std::nullopt;
        if (!offset)
            continue;
        const ByteView notes = ByteView(content).subspan(*offset, segment.p_filesz);
        if (const auto note = find_note(notes, segment.p_align, NSGX_NOTE_OWNER, NSGX_NOTE_POLICY))
            return {note->begin(), note->end()};
    }
    return encode_program_policy({});
}

} // namespace

int run_policy(int argc, char **argv) {
    const std::string first = argc > 1 ? argv[1] : "";
    const bool wants_help = first == "--help" || first == "-h";
    const bool wants_source = argc == 4 && std::string_view(argv[2]) == "--source";
    if (wants_help || (argc != 2 && !wants_source)) {
        std::fputs(usage, wants_help ? stdout : stderr);
        return wants_help ? 0 : 2;
    }
    const Bytes compiled = is_elf(first) ? linked_policy(first) : compile_program_policy(first);
    if (wants_source)
        replace_file(argv[3], as_bytes(program_policy_source(compiled)));
    else
        write_all(fileno(stdout), as_bytes(describe_program_policy(compiled)), "standard output");
    return 0;
}

} // namespace nsgx
