#include "monitor/root_key.hpp"

#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <fcntl.h>
#include <openssl/sha.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

namespace nsgx {
namespace {

namespace fs = std::filesystem;

constexpr sgx_status_t no_key = SGX_ERROR_SERVICE_UNAVAILABLE;
constexpr char magic[12] = {'N', 'S', 'G', 'X', '-', 'R', 'O', 'O', 'T', 'K', 'E', 'Y'};
constexpr uint32_t format_version = 1;

/// A stored format. The checksum tells a damaged key, which would open nothing, from a whole one.
struct KeyFile {
    char magic[12];
    uint32_t version;
    RootKey key;
    std::array<uint8_t, SHA256_DIGEST_LENGTH> checksum;
};
static_assert(sizeof(KeyFile) == 80);

std::array<uint8_t, SHA256_DIGEST_LENGTH> checksum_of(const KeyFile &file) {
    std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
    SHA256(bytes_of(file).data(), offsetof(KeyFile, checksum), digest.data());
    return digest;
}

RootKey read_key(const std::string &path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0)
        fail_errno(no_key, "open " + path);
    if (!S_ISREG(status.st_mode))
        fail(no_key, "{} is not a file", path);
    if (status.st_uid != geteuid() && status.st_uid != 0)
        fail(no_key, "{} belongs to another user", path);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        fail(no_key, "{} is open to other users; if none has read it, run chmod 600 on it", path);

    const Bytes content = read_file(path, 4096);
    KeyFile file{};
    std::memcpy(&file, content.data(), std::min(content.size(), sizeof file));
    if (std::memcmp(file.magic, magic, sizeof magic) != 0)
        fail(no_key, "{} is not a NestedSGX root key", path);
    if (file.version > format_version)
        fail(no_key, "{} has format version {}, which needs a newer NestedSGX", path, file.version);
    if (content.size() != sizeof file || file.checksum != checksum_of(file))
        fail(no_key, "{} is damaged; restore it from a backup", path);
    return file.key;
}

void sync_folder(const fs::path &folder) {
    const Descriptor directory(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (directory && fsync(directory.get()) != 0 && errno != EINVAL)
        fail_errno(no_key, "write " + folder.string());
}

void make_folders(const fs::path &folder) {
    if (access(folder.c_str(), F_OK) == 0 || !folder.has_relative_path())
        return;
    make_folders(folder.parent_path());
    if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
        fail_errno(no_key, "create " + folder.string());
    sync_folder(folder.parent_path());
}

/// If another monitor gets there first, its key stands.
void create_key(const std::string &folder, const std::string &path) {
    KeyFile file{};
    std::memcpy(file.magic, magic, sizeof magic);
    file.version = format_version;
    fill_random(file.key.data(), file.key.size());
    file.checksum = checksum_of(file);

    make_folders(folder);
    create_file(path, bytes_of(file), 0600);
    sync_folder(folder);
}

} // namespace

std::string root_key_path(const std::string &folder) {
    return folder + "/root.key";
}

RootKey load_root_key(const std::string &folder) {
    if (folder.empty())
        fail(no_key, "this user has no home folder");
    const std::string path = root_key_path(folder);
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0 && errno == ENOENT)
        create_key(folder, path);
    return read_key(path);
}

void fill_random(void *bytes, size_t size) {
    if (getentropy(bytes, size) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "get random bytes");
}

} // namespace nsgx
