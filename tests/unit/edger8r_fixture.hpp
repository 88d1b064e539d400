#pragma once

#include "edger8r/generate.hpp"

#include <gmock/gmock.h>

#include <filesystem>

namespace nsgx::edl {

/// Runs each test in an empty folder of its own.
class EdlTest : public testing::Test {
protected:
    void SetUp() override {
        std::string folder = testing::TempDir() + "nsgx-edl-XXXXXX";
        ASSERT_NE(mkdtemp(folder.data()), nullptr);
        folder_ = std::filesystem::canonical(folder);
        std::filesystem::current_path(folder_);
        options.files = {"e.edl"};
    }

    void TearDown() override {
        std::filesystem::current_path(start_);
        std::filesystem::remove_all(folder_);
    }

    static void write(const std::string &path, const std::string &text) { write_files({{path, text}}); }

    /// The generated file of that name.
    std::string output(const std::string &path) const {
        for (const OutputFile &file : generate(options).files) {
            if (file.path == path)
                return file.text;
        }
        ADD_FAILURE() << path << " is not generated";
        return "";
    }

    /// The error's message, or "accepted".
    std::string verdict() const {
        try {
            generate(options);
        } catch (const Error &error) {
            return error.what();
        }
        return "accepted";
    }

    std::string verdict(const std::string &source) const {
        write("e.edl", source);
        return verdict();
    }

    const std::filesystem::path &folder() const { return folder_; }

    Options options;

private:
    std::filesystem::path start_ = std::filesystem::current_path();
    std::filesystem::path folder_;
};

} // namespace nsgx::edl
