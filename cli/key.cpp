// nsgx key. It works on the root key's file and asks no monitor, so only the file's owner can use it.
#include "cli/commands.hpp"
#include "monitor/key_export.hpp"
#include "support/encoding.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"
#include "urts/service_client.hpp"

#include <getopt.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

namespace nsgx {
namespace {

constexpr const char *usage = R"(usage: nsgx key export --to PUBLIC.pem > FILE
       nsgx key import FILE --key PRIVATE.pem [--fingerprint HEX]
       nsgx key fingerprint

Copies the root key to another machine, so that the same sealed data opens there. Run it as the key's owner.

  --to, --key        The two halves of the recipient's RSA key, of 3072 bits or more
  --fingerprint HEX  Refuse any other root key. Anyone with the public key can export one of their own to it
  --state-dir PATH   The root key's folder, if not this user's; the service's is /var/lib/nestedsgx

Examples:
  nsgx key export --to public.pem > root.wrapped
  nsgx key import root.wrapped --key private.pem --fingerprint HEX
  nsgx key fingerprint
)";

constexpr sgx_status_t refused = SGX_ERROR_INVALID_PARAMETER;

struct Arguments {
    std::string action, file, public_key, private_key, fingerprint, state_folder;
    bool wants_help = false;
};

/// Nothing for a wrong command line.
std::optional<Arguments> parse(int argc, char **argv) {
    static constexpr option known[] = {{"to", required_argument, nullptr, 't'},
                                       {"key", required_argument, nullptr, 'k'},
                                       {"fingerprint", required_argument, nullptr, 'f'},
                                       {"state-dir", required_argument, nullptr, 's'},
                                       {"help", no_argument, nullptr, 'h'},
                                       {}};
    Arguments given;
    for (int letter = 0; (letter = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
        given.wants_help = letter == 'h';
        if (given.wants_help)
            return given;
        // An empty shell variable must not turn a check off.
        if (letter == '?' || *optarg == '\0')
            return {};
        (letter == 't'   ? given.public_key
         : letter == 'k' ? given.private_key
         : letter == 'f' ? given.fingerprint
                         : given.state_folder) = optarg;
    }
    for (std::string *word : {&given.action, &given.file})
        if (optind < argc)
            *word = argv[optind++];
    const bool exports = given.action == "export", imports = given.action == "import";
    if (optind < argc || (!exports && !imports && given.action != "fingerprint") ||
        exports == given.public_key.empty() || imports == given.private_key.empty() ||
        imports == given.file.empty() || (!imports && !given.fingerprint.empty()))
        return {};
    return given;
}

/// A key that root put in the service's folder would be one that the service cannot read.
void check_owner(const std::string &folder) {
    struct stat status {};
    if (stat(folder.c_str(), &status) == 0 && status.st_uid != geteuid() && status.st_uid != 0)
        fail(refused, "{} belongs to user {}; run this as that user", folder, status.st_uid);
}

void import_key(const Arguments &given, const std::string &folder) {
    const RootKey key = open_exported_key(given.file, given.private_key);
    const std::string fingerprint = fingerprint_of(key), path = root_key_path(folder);
    if (!given.fingerprint.empty() && decode_hex(given.fingerprint) != decode_hex(fingerprint))
        fail(refused, "{} holds the root key {}, not {}", given.file, fingerprint, given.fingerprint);
    if (!store_root_key(folder, key) && read_root_key(folder) != key)
        fail(refused,
             "{} is another root key, and stays. If no data is sealed under it, stop its monitors, move it "
             "away and import again",
             path);
    std::printf("%s is the root key %s\n", path.c_str(), fingerprint.c_str());
}

} // namespace

int run_key(int argc, char **argv) {
    const std::optional<Arguments> given = parse(argc, argv);
    if (!given || given->wants_help) {
        std::fputs(usage, given ? stdout : stderr);
        return given ? 0 : 2;
    }
    prctl(PR_SET_DUMPABLE, 0);
    RootSettings settings = RootSettings::from_environment();
    if (!given->state_folder.empty())
        settings.state_folder = std::filesystem::absolute(given->state_folder);
    else if (!chosen_service().empty())
        std::fputs("nsgx key: apps here use the service, whose key needs --state-dir and its user\n", stderr);
    const std::string &folder = settings.state_folder;
    check_owner(folder);

    if (given->action == "fingerprint") {
        std::puts(fingerprint_of(read_root_key(folder)).c_str());
        return 0;
    }
    check_not_hardware_bound(settings);
    if (given->action == "import") {
        import_key(*given, folder);
        return 0;
    }
    const RootKey key = read_root_key(folder);
    write_all(STDOUT_FILENO, as_bytes(export_root_key(key, given->public_key)), "the exported key");
    std::fprintf(stderr, "exported %s, the root key %s\n", root_key_path(folder).c_str(),
                 fingerprint_of(key).c_str());
    return 0;
}

} // namespace nsgx
