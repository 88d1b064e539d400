// sgx_sign: its commands, and the one place where its errors are reported.
#include "image/metadata.hpp"
#include "image/records.hpp"
#include "image/segments.hpp"
#include "image/sign/compartments.hpp"
#include "image/sign/draft.hpp"
#include "image/sign/dump.hpp"
#include "image/sign/key.hpp"
#include "image/sign/options.hpp"
#include "image/sigstruct.hpp"
#include "support/draft.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"
#include "support/text_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace nsgx {
namespace {

constexpr size_t enclave_file_limit = 16ULL << 30;
constexpr size_t small_file_limit = 1 << 20;

void print(std::string_view text) {
    write_all(STDOUT_FILENO, as_bytes(text), "standard output");
}

void report(std::string_view kind, std::string_view text) {
    std::fputs(format("sgx_sign: {}: {}\n", kind, text).c_str(), stderr);
}

/// Runs `step`, and names the file in any error that it throws.
template <typename Step>
auto about_file(const std::string &path, Step step) {
    try {
        return step();
    } catch (const Error &error) {
        fail(error.status(), "{}: {}", path, error.what());
    }
}

/// Today, or SOURCE_DATE_EPOCH, as 0xYYYYMMDD in UTC.
uint32_t signing_date() {
    std::time_t now = std::time(nullptr);
    if (const char *variable = std::getenv("SOURCE_DATE_EPOCH"); variable != nullptr && *variable != '\0') {
        constexpr std::time_t year_10000 = 253402300800;
        const std::string_view text = variable;
        const auto [end, error] = std::from_chars(text.begin(), text.end(), now);
        if (error != std::errc() || end != text.end() || now < 0 || now >= year_10000)
            fail(SGX_ERROR_INVALID_PARAMETER, "SOURCE_DATE_EPOCH is \"{}\", not seconds since 1970", text);
    }
    std::tm date{};
    gmtime_r(&now, &date);
    return std::stoul(format("{}{:02}{:02}", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday), nullptr,
                      16);
}

Config read_config(const std::string &path) {
    if (path.empty())
        return {};
    const Config config = parse_config(read_text_file(path, small_file_limit), path);
    for (const std::string_view tag : unreachable_limits(config))
        report("warning", format("{}: {} cannot be reached unless MiscSelect is 1", path, tag));
    return config;
}

void check_text_relocations(const ElfFile &elf, bool allowed) {
    const std::vector<ElfRelocation> relocations = elf.relocations();
    for (const Elf64_Shdr &section : elf.sections()) {
        if ((section.sh_flags & SHF_EXECINSTR) == 0)
            continue;
        const auto found = std::ranges::find_if(relocations, [&](const ElfRelocation &relocation) {
            return relocation.address - section.sh_addr < section.sh_size;
        });
        if (found == relocations.end())
            continue;
        const std::string cause = format("the code at {:#x} has a text relocation", found->address);
        if (!allowed)
            fail(SGX_ERROR_INVALID_ENCLAVE, "{}; compile with -fPIE, or pass -ignore-rel-error", cause);
        report("warning", cause);
    }
}

MetadataDraft draft_for(ByteView file, const SignOptions &options, uint32_t date) {
    Config config = read_config(options.config);
    return about_file(options.enclave, [&] {
        const ElfFile elf(file);
        if (read_record<uint64_t>(metadata_room(elf)) == NSGX_METADATA_MAGIC && !options.resign)
            fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave is signed already; pass -resign to sign it again");
        check_self_contained(elf);
        if (elf.find_section(".init") && !options.ignore_init_section)
            fail(SGX_ERROR_INVALID_ENCLAVE, "the enclave has an .init section, which would never run; link "
                                            "with -nostartfiles, or pass -ignore-init-sec-error");
        check_text_relocations(elf, options.ignore_text_relocations);
        if (check_compartments(elf, config))
            config.pkru = feature_required;
        return MetadataDraft(elf, config, date);
    });
}

void print_mrenclave(const nsgx_sigstruct &sigstruct, const SignOptions &options) {
    if (options.print_mrenclave)
        print(format("MRENCLAVE {}\n", to_hex(sigstruct.enclave_hash)));
}

/// Writes the files that describe a signed enclave, then the enclave: if it exists, so do they.
void write_outputs(ByteView signed_file, const SignOptions &options) {
    const auto blocks = about_file(options.enclave, [&] {
        auto found = metadata_blocks(metadata_room(ElfFile(signed_file)));
        if (found.empty())
            fail(SGX_ERROR_INVALID_METADATA, "the enclave is not signed");
        return found;
    });
    const nsgx_sigstruct &sigstruct = blocks.front().header().sigstruct;
    const std::string dump = options.dump_file.empty() ? "" : dump_text(blocks);
    std::vector<std::pair<std::string, ByteView>> files = {{options.dump_file, as_bytes(dump)},
                                                           {options.sigstruct_file, bytes_of(sigstruct)},
                                                           {options.out, signed_file}};
    std::erase_if(files, [](const auto &file) { return file.first.empty(); });
    replace_files(files);
    print_mrenclave(sigstruct, options);
}

void sign(ByteView file, const SignOptions &options) {
    const auto key =
        SigningKey::from_private_pem(as_bytes(read_text_file(options.key, small_file_limit)), options.key);
    const MetadataDraft draft = draft_for(file, options, signing_date());
    nsgx_sigstruct sigstruct = draft.sigstruct();
    about_file(options.key, [&] { key.attach(sigstruct, key.sign(signed_material(sigstruct))); });
    write_outputs(draft.signed_file(sigstruct), options);
}

void write_material(ByteView file, const SignOptions &options) {
    const MetadataDraft draft = draft_for(file, options, signing_date());
    replace_file(options.out, signed_material(draft.sigstruct()));
    print_mrenclave(draft.sigstruct(), options);
}

void attach_signature(ByteView file, const SignOptions &options) {
    const auto key =
        SigningKey::from_public_pem(as_bytes(read_text_file(options.key, small_file_limit)), options.key);
    const Bytes signature = read_file(options.signature, small_file_limit);
    const Bytes material = read_file(options.material, small_file_limit);
    if (material.size() != signed_material({}).size())
        fail(SGX_ERROR_INVALID_PARAMETER, "{} has {} bytes, not the {} that gendata writes", options.material,
             material.size(), signed_material({}).size());

    // The signature may come days later, so the date is the one that gendata wrote.
    const uint32_t date = *read_record<uint32_t>(material, offsetof(nsgx_sigstruct, date));
    const MetadataDraft draft = draft_for(file, options, date);
    nsgx_sigstruct sigstruct = draft.sigstruct();
    if (signed_material(sigstruct) != material)
        fail(SGX_ERROR_INVALID_PARAMETER, "{} was made from another enclave or another configuration",
             options.material);
    about_file(options.signature, [&] { key.attach(sigstruct, signature); });
    write_outputs(draft.signed_file(sigstruct), options);
}

void generate_key(const std::string &path) {
    // The first test only saves the time of making a key; the second is the one that holds.
    if (access(path.c_str(), F_OK) == 0 || !create_file(path, SigningKey::generate().private_pem(), 0600))
        fail(SGX_ERROR_INVALID_PARAMETER, "{} exists, and genkey never overwrites a file", path);
}

void run(const SignOptions &options) {
    const Bytes file = options.enclave.empty() ? Bytes() : read_file(options.enclave, enclave_file_limit);
    switch (options.command) {
    case SignCommand::sign:
        return sign(file, options);
    case SignCommand::gendata:
        return write_material(file, options);
    case SignCommand::catsig:
        return attach_signature(file, options);
    case SignCommand::dump:
        return write_outputs(file, options);
    case SignCommand::genkey:
        return generate_key(options.out);
    case SignCommand::help:
        return print(sign_usage);
    case SignCommand::version:
        return print("sgx_sign (NestedSGX) " NSGX_VERSION ", for the format of Intel SGX SDK 2.20.100\n");
    }
}

} // namespace
} // namespace nsgx

int main(int argc, char **argv) {
    try {
        nsgx::run(nsgx::parse_sign_options(std::vector<std::string>(argv + 1, argv + argc)));
        return EXIT_SUCCESS;
    } catch (const std::exception &error) {
        nsgx::report("error", error.what());
        return EXIT_FAILURE;
    }
}
