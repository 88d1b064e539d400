#include "monitor/quoting/secret_file.hpp"

#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

#include <fcntl.h>
#include <openssl/sha.h>
#include <sys/random.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

namespace nsgx {
namespace {

namespace fs = std::filesystem;

constexpr sgx_status_t no_key = SGX_ERROR_SERVICE_UNAVAILABLE;
constexpr size_t size_limit = 4096;

struct Header {
    char magic[12];
    uint32_t version;
};

using Checksum = std::array<uint8_t, SHA256_DIGEST_LENGTH>;

Checksum checksum_of(ByteView bytes) {
    Checksum digest{};
    SHA256(bytes.data(), bytes.size(), digest.data());
    return digest;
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

} // namespace

void make_state_folder(const std::string &folder) {
    if (folder.empty())
        fail(no_key, "this user has no home folder");
    make_folders(folder);
}

void fill_random(void *bytes, size_t size) {
    if (getentropy(bytes, size) != 0)
        fail_errno(SGX_ERROR_UNEXPECTED, "get random bytes");
}

SecretFile::SecretFile(const std::string &folder, const Kind &kind)
    : folder_(folder), path_(folder + "/" + kind.file_name), kind_(kind) {}

bool SecretFile::exists() const {
    struct stat status {};
    return !folder_.empty() && (lstat(path_.c_str(), &status) == 0 || errno != ENOENT);
}

Secret SecretFile::read() const {
    struct stat status {};
    if (stat(path_.c_str(), &status) != 0)
        fail_errno(no_key, "open " + path_);
    if (!S_ISREG(status.st_mode))
        fail(no_key, "{} is not a file", path_);
    if (status.st_uid != geteuid() && status.st_uid != 0)
        fail(no_key, "{} belongs to another user", path_);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        fail(no_key, "{} is open to other users; if none has read it, run chmod 600 on it", path_);

    const Bytes bytes = read_file(path_, size_limit);
    Header header{};
    std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof header), reinterpret_cast<uint8_t *>(&header));
    if (std::memcmp(header.magic, kind_.magic, sizeof header.magic) != 0)
        fail(no_key, "{} is not a NestedSGX {}", path_, kind_.description);
    if (header.version > kind_.newest_version)
        fail(no_key, "{} has format version {}, which needs a newer NestedSGX", path_, header.version);
    if (bytes.size() < sizeof header + sizeof(Checksum))
        fail_as_damaged();
    const ByteView covered = ByteView(bytes).first(bytes.size() - sizeof(Checksum));
    if (!std::ranges::equal(checksum_of(covered), ByteView(bytes).last(sizeof(Checksum))))
        fail_as_damaged();
    return {header.version, {covered.begin() + sizeof header, covered.end()}};
}

void SecretFile::fail_as_damaged() const {
    fail(no_key, "{} is damaged; restore it from a backup", path_);
}

Bytes SecretFile::encode(const Secret &secret) const {
    Header header{{}, secret.version};
    std::memcpy(header.magic, kind_.magic, sizeof header.magic);
    Bytes bytes(sizeof header + secret.content.size() + sizeof(Checksum));
    const auto end =
        std::ranges::copy(secret.content, std::ranges::copy(bytes_of(header), bytes.begin()).out).out;
    std::ranges::copy(checksum_of({bytes.begin(), end}), end);
    return bytes;
}

bool SecretFile::create(const Secret &secret) const {
    make_state_folder(folder_);
    const bool created = create_file(path_, encode(secret), 0600);
    sync_folder(folder_);
    return created;
}

void SecretFile::replace(const Secret &secret, const std::string &backup) const {
    if (!create_file(backup, read_file(path_, size_limit), 0600))
        fail(no_key, "{} exists; name a new file for the backup", backup);
    sync_folder(fs::absolute(backup).parent_path());
    replace_file_durably(path_, encode(secret), 0600);
    sync_folder(folder_);
}

} // namespace nsgx
