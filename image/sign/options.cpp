#include "image/sign/options.hpp"

#include "support/error.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

namespace nsgx {

const std::string_view sign_usage = R"(sgx_sign lays out, measures and signs an SGX enclave.

Usage:
  sgx_sign sign    -enclave FILE [-config XML] -key PRIVATE.pem -out FILE
  sgx_sign gendata -enclave FILE [-config XML] -out MATERIAL
  sgx_sign catsig  -enclave FILE [-config XML] -key PUBLIC.pem -unsigned MATERIAL -sig SIGNATURE -out FILE
  sgx_sign dump    -enclave FILE -dumpfile FILE
  sgx_sign genkey  -out PRIVATE.pem

gendata and catsig sign in two steps, with a key that is kept elsewhere.
genkey makes a key (RSA-3072, exponent 3) and never overwrites a file.

Options:
  -dumpfile FILE          write the metadata as text (sign, catsig, dump)
  -cssfile FILE           write the binary SIGSTRUCT (sign, catsig, dump)
  -print-mrenclave        print "MRENCLAVE <hex>" (sign, gendata, catsig, dump)
  -resign                 accept an enclave that is signed already
  -ignore-rel-error       accept text relocations; the code they touch is loaded writable
  -ignore-init-sec-error  accept an .init section, which never runs
  --help, --version

SOURCE_DATE_EPOCH, if set, gives the date in the signature.

Examples:
  sgx_sign genkey -out key.pem
  sgx_sign sign -enclave enclave.so -key key.pem -out enclave.signed.so -print-mrenclave
  sgx_sign gendata -enclave enclave.so -out material
  sgx_sign catsig -enclave enclave.so -key public.pem -unsigned material -sig signature -out enclave.signed.so
  sgx_sign dump -enclave enclave.signed.so -dumpfile metadata.txt
)";

namespace {

constexpr sgx_status_t bad_usage = SGX_ERROR_INVALID_PARAMETER;
constexpr std::string_view command_names[] = {"sign", "gendata", "catsig", "dump", "genkey"};

/// Sets of commands, in the order of their names.
enum : unsigned {
    in_sign = 1,
    in_gendata = 2,
    in_catsig = 4,
    in_dump = 8,
    in_genkey = 16,
    in_measuring = in_sign | in_gendata | in_catsig,
    in_reading = in_measuring | in_dump,
};

struct Option {
    std::string_view name;
    unsigned allowed;
    unsigned required = 0;
    std::string SignOptions::*path = nullptr;
    bool is_output = false;
    bool SignOptions::*flag = nullptr;
};

constexpr Option known_options[] = {
    {"-enclave", in_reading, in_reading, &SignOptions::enclave},
    {"-config", in_measuring, 0, &SignOptions::config},
    {"-key", in_sign | in_catsig, in_sign | in_catsig, &SignOptions::key},
    {"-sig", in_catsig, in_catsig, &SignOptions::signature},
    {"-unsigned", in_catsig, in_catsig, &SignOptions::material},
    {"-out", in_measuring | in_genkey, in_measuring | in_genkey, &SignOptions::out, true},
    {"-dumpfile", in_reading & ~in_gendata, in_dump, &SignOptions::dump_file, true},
    {"-cssfile", in_reading & ~in_gendata, 0, &SignOptions::sigstruct_file, true},
    {.name = "-resign", .allowed = in_measuring, .flag = &SignOptions::resign},
    {.name = "-ignore-rel-error", .allowed = in_reading, .flag = &SignOptions::ignore_text_relocations},
    {.name = "-ignore-init-sec-error", .allowed = in_reading, .flag = &SignOptions::ignore_init_section},
    {.name = "-print-mrenclave", .allowed = in_reading, .flag = &SignOptions::print_mrenclave},
};

std::string_view with_one_dash(std::string_view argument) {
    return argument.starts_with("--") ? argument.substr(1) : argument;
}

bool is_same_file(const std::string &first, const std::string &second) {
    namespace fs = std::filesystem;
    std::error_code error;
    if (fs::exists(first, error))
        return fs::is_regular_file(first, error) && fs::equivalent(first, second, error);
    return fs::absolute(first, error).lexically_normal() == fs::absolute(second, error).lexically_normal();
}

/// A slip must not cost anybody a key or an input.
void check_outputs_are_distinct(const SignOptions &options, const std::vector<const Option *> &given) {
    for (const Option *output : given)
        for (const Option *other : given)
            if (output->is_output && other != output && other->path != nullptr &&
                is_same_file(options.*output->path, options.*other->path))
                fail(bad_usage, "{} and {} name the same file", output->name, other->name);
}

} // namespace

SignOptions parse_sign_options(std::span<const std::string> arguments) {
    SignOptions options;
    for (const std::string &argument : arguments) {
        if (with_one_dash(argument) == "-help" || argument == "-h")
            return options;
        if (with_one_dash(argument) == "-version") {
            options.command = SignCommand::version;
            return options;
        }
    }

    if (arguments.empty())
        fail(bad_usage, "no command given; see sgx_sign --help");
    const std::string &command = arguments.front();
    const size_t number = std::ranges::find(command_names, command) - std::begin(command_names);
    if (number == std::size(command_names))
        fail(bad_usage, "unknown command \"{}\"; see sgx_sign --help", command);
    options.command = static_cast<SignCommand>(number);
    const unsigned in_command = 1U << number;

    std::vector<const Option *> given;
    for (auto argument = arguments.begin() + 1; argument != arguments.end(); ++argument) {
        const Option *option = std::ranges::find(known_options, with_one_dash(*argument), &Option::name);
        if (option == std::end(known_options))
            fail(bad_usage, "unknown option \"{}\"; see sgx_sign --help", *argument);
        if ((option->allowed & in_command) == 0)
            fail(bad_usage, "{} does not take {}", command, option->name);
        if (std::ranges::count(given, option) != 0)
            fail(bad_usage, "{} is given twice", option->name);
        given.push_back(option);

        if (option->flag != nullptr)
            options.*option->flag = true;
        else if (++argument == arguments.end() || argument->empty() || argument->starts_with('-'))
            fail(bad_usage, "{} needs a file name", option->name);
        else
            options.*option->path = *argument;
    }

    for (const Option &option : known_options)
        if ((option.required & in_command) != 0 && std::ranges::count(given, &option) == 0)
            fail(bad_usage, "{} needs {}", command, option.name);
    check_outputs_are_distinct(options, given);
    return options;
}

} // namespace nsgx
