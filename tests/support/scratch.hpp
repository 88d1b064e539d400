// Things that a test changes and puts back: files and environment variables.
#pragma once

#include <optional>
#include <string>

namespace test {

/// A temporary folder, removed with all that is in it.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch &) = delete;
    ~Scratch();

    const std::string &path() const { return path_; }
    std::string operator/(const std::string &name) const { return path_ + "/" + name; }

private:
    std::string path_;
};

/// Sets an environment variable for a scope, or unsets it given null. urts reads them at each creation.
class Variable {
public:
    Variable(const char *name, const char *value);
    Variable(const char *name, const std::string &value) : Variable(name, value.c_str()) {}
    Variable(const Variable &) = delete;
    ~Variable();

private:
    const char *name_;
    std::optional<std::string> before_;
};

/// Both throw on failure.
std::string read_file(const std::string &path);
void write_file(const std::string &path, const std::string &content);

} // namespace test
