// The secrets in a monitor's state folder. Each file is 12 bytes that name its kind, a version of 32 bits,
// the content, and the SHA-256 of all that: a damaged key, which would open nothing, must not pass for one.
#pragma once

#include "support/bytes.hpp"

#include <optional>
#include <string>

namespace nsgx {

/// Makes the folder, for this user alone, unless it is there.
void make_state_folder(const std::string &folder);

/// Fills the bytes from the kernel's generator.
void fill_random(void *bytes, size_t size);

struct Secret {
    uint32_t version;
    Bytes content;
};

/// Each function throws Error with the reason.
class SecretFile {
public:
    struct Kind {
        const char *file_name;
        const char *magic; ///< 12 letters
        const char *description;
        uint32_t newest_version;
    };

    SecretFile(const std::string &folder, const Kind &kind);

    const std::string &path() const { return path_; }
    bool exists() const;

    /// Refuses a file that another user could have read or written.
    Secret read() const;
    [[noreturn]] void fail_as_damaged() const;

    /// Returns false, and changes nothing, if there is one already.
    bool create(const Secret &secret) const;

    /// In one step, and only once the file that was there is safe under the new name `backup`.
    void replace(const Secret &secret, const std::string &backup) const;

private:
    Bytes encode(const Secret &secret) const;

    std::string folder_;
    std::string path_;
    Kind kind_;
};

} // namespace nsgx
