// sgx_sign's command line. Its long options take one dash, as Intel's do.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace nsgx {

enum class SignCommand {
    sign,
    gendata,
    catsig,
    dump,
    genkey,
    help,
    version
};

/// A path that was not given is empty.
struct SignOptions {
    SignCommand command = SignCommand::help;

    std::string enclave;
    std::string config;
    std::string key;
    std::string signature;
    std::string material;

    std::string out;
    std::string dump_file;
    std::string sigstruct_file;

    bool ignore_text_relocations = false;
    bool ignore_init_section = false;
    bool resign = false;
    bool print_mrenclave = false;
};

extern const std::string_view sign_usage;

/// `arguments` are those after the program's name. Throws Error with the cause.
SignOptions parse_sign_options(std::span<const std::string> arguments);

} // namespace nsgx
