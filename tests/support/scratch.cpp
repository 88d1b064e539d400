#include "support/scratch.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

namespace test {

Scratch::Scratch() : path_(std::filesystem::temp_directory_path() / "nsgx-test-XXXXXX") {
    if (!mkdtemp(path_.data()))
        throw std::runtime_error("cannot make " + path_);
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

Variable::Variable(const char *name, const char *value) : name_(name) {
    if (const char *before = getenv(name))
        before_ = before;
    value ? setenv(name, value, 1) : unsetenv(name);
}

Variable::~Variable() {
    before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_);
}

std::string read_file(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot read " + path);
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

void write_file(const std::string &path, const std::string &content) {
    if (!(std::ofstream(path, std::ios::binary) << content << std::flush))
        throw std::runtime_error("cannot write " + path);
}

} // namespace test
