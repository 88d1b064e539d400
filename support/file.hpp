#pragma once

#include "support/bytes.hpp"

#include <sys/types.h>

#include <string>

namespace nsgx {

/// The whole of a file or pipe. Throws Error, naming the path, if it is unreadable or over `size_limit`.
Bytes read_file(const std::string &path, size_t size_limit);

/// Writes all of `content` at the descriptor's position. `name` is for the error.
void write_all(int descriptor, ByteView content, const std::string &name);

/// Replaces the file at `path` in one step, so that a failure leaves the old one, or none.
/// A path that is not a regular file, such as /dev/stdout, is written in place.
void replace_file(const std::string &path, ByteView content, mode_t mode = 0666);

/// The same for a regular file that must not be found empty after a crash. Its folder is the caller's to
/// sync.
void replace_file_durably(const std::string &path, ByteView content, mode_t mode);

/// Makes a whole file at `path` in one step. Returns false, and changes nothing, if the name is taken.
bool create_file(const std::string &path, ByteView content, mode_t mode);

} // namespace nsgx
