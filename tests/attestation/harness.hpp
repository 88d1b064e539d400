// Scratch files for the attestation tests, here and in unit/.
#pragma once

#include "../support/process.hpp"
#include "../support/scratch.hpp"

namespace nsgx::testing {

using test::Outcome;
using test::run;

struct Scratch : test::Scratch {
    /// Takes a string or bytes, and returns the file's path.
    template <typename Content>
    std::string write(const std::string &name, const Content &content) const {
        test::write_file(*this / name, std::string(content.begin(), content.end()));
        return *this / name;
    }
};

} // namespace nsgx::testing
