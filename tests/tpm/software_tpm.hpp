#pragma once

#include "attestation/server.hpp"

#include <filesystem>
#include <optional>

namespace test {

/// swtpm, on a socket in a folder of its own.
class SoftwareTpm {
public:
    /// A new TPM, or the one whose lasting state is in that file.
    explicit SoftwareTpm(const std::string &state = "") {
        if (!state.empty())
            write_file(folder_ / "tpm2-00.permall", read_file(state));
        reboot();
    }

    const std::string &name() const { return name_; }

    /// Turns the machine off and on, and measures what its firmware would.
    void reboot() {
        const std::string socket = folder_ / "socket";
        if (server_)
            server_->stop(SIGTERM);
        server_.emplace(std::vector<std::string>{
            "/usr/bin/env", "swtpm", "socket", "--tpm2", "--tpmstate", "dir=" + folder_.path(), "--server",
            "type=unixio,path=" + socket, "--ctrl", "type=unixio,path=" + socket + ".ctrl", "--flags",
            "not-need-init,startup-clear"});
        if (!eventually([&] { return extend(7); }))
            throw std::runtime_error("swtpm does not answer: " + server_->output());
    }

    bool extend(int pcr) const {
        return tool({"tpm2_pcrextend", std::to_string(pcr) + ":sha256=" + std::string(64, '7')}).status == 0;
    }

    /// One of tpm2-tools, on this TPM.
    Outcome tool(std::vector<std::string> command) const {
        command.insert(command.begin() + 1, {"--tcti", name_});
        return run(command);
    }

private:
    Scratch folder_;
    std::string name_ = "swtpm:path=" + folder_ / "socket";
    std::optional<nsgx::testing::Server> server_;
};

} // namespace test
