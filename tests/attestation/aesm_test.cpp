// nsgx-aesm, on sockets in a scratch folder. Requests are encoded here, apart from the shim's own schema.
#include "fixture.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <list>
#include <optional>
#include <random>

namespace nsgx::testing {
namespace {

using ::testing::IsSubstring;

std::string varint(uint64_t value) {
    return value < 0x80 ? std::string(1, char(value)) : char(value | 0x80) + varint(value >> 7);
}

std::string number(int field, uint64_t value) {
    return varint(field << 3) + varint(value);
}

std::string bytes(int field, const std::string &value) {
    return varint(field << 3 | 2) + varint(value.size()) + value;
}

std::string framed(const std::string &message) {
    return raw(uint32_t(message.size())) + message;
}

std::string intel_key_name() {
    const std::string signer = "8c4f5775d796503e96137f77c68a829a0056ac8ded70140b081b094490c57bff";
    sgx_att_key_id_ext_t name{};
    name.base.mrsigner_length = 32;
    name.base.prod_id = 1;
    name.base.algorithm_id = SGX_QL_ALG_ECDSA_P256;
    for (size_t index = 0; index < 32; index++)
        name.base.mrsigner[index] = std::stoi(signer.substr(2 * index, 2), nullptr, 16);
    return raw(name);
}

class Client {
public:
    explicit Client(const std::string &path) {
        sockaddr_un address{AF_UNIX, {}};
        path.copy(address.sun_path, sizeof address.sun_path - 1);
        const timeval patience{30, 0};
        setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        EXPECT_EQ(connect(socket_, reinterpret_cast<sockaddr *>(&address), sizeof address), 0);
    }
    Client(const Client &) = delete;
    ~Client() { close(socket_); }

    void say(const std::string &data) const { send(socket_, data.data(), data.size(), MSG_NOSIGNAL); }

    /// All that comes until the shim hangs up, which it must.
    std::string hear() const {
        std::string heard;
        std::array<char, 4096> buffer{};
        ssize_t count = 0;
        while ((count = recv(socket_, buffer.data(), buffer.size(), 0)) > 0)
            heard.append(buffer.data(), count);
        EXPECT_TRUE(count == 0 || errno == ECONNRESET);
        return heard;
    }

private:
    int socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

class Aesm : public Attesting {
protected:
    void start(const char *timeout = "60") {
        shim.emplace(std::vector<std::string>{aesm_program, "--socket", path, "--timeout", timeout});
        ASSERT_EQ(shim->first_line(), "nsgx-aesm: listening on " + path);
    }

    std::string ask(int call, const std::string &fields) const {
        const Client client(path);
        client.say(framed(bytes(call, fields)));
        return client.hear();
    }

    static std::string refusal(int call, int error) { return framed(bytes(call, number(1, error))); }

    /// As Gramine asks: with Intel's key name and a buffer of 8192 bytes.
    std::string quote_request() const {
        return framed(bytes(17, bytes(1, raw(report())) + bytes(2, intel_key_name()) + number(4, 8192)));
    }

    static void expect_quote(const std::string &answer) {
        ASSERT_GT(answer.size(), NSGX_QUOTE_SIZE);
        const std::string received = answer.substr(answer.size() - NSGX_QUOTE_SIZE);
        EXPECT_EQ(answer, framed(bytes(17, number(1, 0) + bytes(2, received))));
        EXPECT_EQ(judge(received).claims.enclave.level, NSGX_LEVEL_PROCESS);
    }

    const std::string path = scratch / "aesm.socket";
    std::optional<Server> shim;
};

TEST_F(Aesm, AnswersEachEcdsaCall) {
    start();
    sgx_target_info_t monitor{};
    ASSERT_EQ(sgx_qe_get_target_info(&monitor), SGX_QL_SUCCESS);
    const std::string key = bytes(1, intel_key_name());
    EXPECT_EQ(ask(15, key + number(3, 0) + number(9, 15000)),
              framed(bytes(15, number(1, 0) + bytes(2, raw(monitor)) + number(3, 32))));
    EXPECT_EQ(ask(16, key), framed(bytes(16, number(1, 0) + number(2, NSGX_QUOTE_SIZE))));
    EXPECT_EQ(ask(19, bytes(1, raw(sgx_ql_att_key_id_list_header_t{0, 0, 1}) + intel_key_name())),
              framed(bytes(19, number(1, 0) + bytes(2, intel_key_name()))));
    EXPECT_EQ(ask(21, ""), framed(bytes(21, number(1, 0) + number(2, 1))));

    const Client client(path);
    for (const char byte : quote_request())
        client.say(std::string(1, byte));
    expect_quote(client.hear());
}

TEST_F(Aesm, RefusesUnderTheCallsOwnNumber) {
    start();
    for (const int call : {1, 2, 3, 4, 10, 11, 12, 13, 14, 18})
        EXPECT_EQ(ask(call, ""), refusal(call, 30));
    EXPECT_EQ(ask(16, bytes(1, std::string(256, '\0'))), refusal(16, 38));
    EXPECT_EQ(ask(17, bytes(1, raw(sgx_report_t{})) + number(4, 8192)), refusal(17, 47));
    EXPECT_EQ(ask(17, bytes(1, "short") + number(4, 8192)), refusal(17, 3));
    EXPECT_EQ(ask(17, bytes(1, raw(report())) + number(4, 1244)), refusal(17, 3));
    EXPECT_EQ(ask(17, number(4, 8192)), refusal(17, 3));
    EXPECT_EQ(ask(15, number(3, 1) + number(4, 31)), refusal(15, 3));
    EXPECT_EQ(ask(22, number(1, 255)), refusal(22, 3));
    EXPECT_EQ(ask(99, ""), refusal(20, 3));
}

TEST_F(Aesm, ServesOthersAmongAHundredOversizedSlowAndGarbledClients) {
    start();
    const std::string request = quote_request();
    std::mt19937 random(1);
    std::list<Client> slow;
    std::vector<std::jthread> rude;
    for (int index = 0; index < 100; index++) {
        slow.emplace_back(path).say(request.substr(0, index * 7));
        std::string garbled = request;
        for (int change = 0; change < 1 + index % 9; change++)
            garbled[4 + random() % (index % 2 ? 12 : garbled.size() - 4)] = char(random());
        rude.emplace_back([this, garbled, index, &request] {
            const Client oversized(path);
            oversized.say(raw(UINT32_MAX >> index % 15) + std::string(1 << 20, 'x'));
            EXPECT_EQ(oversized.hear(), "");
            const Client confused(path);
            confused.say(garbled);
            EXPECT_NE(confused.hear(), "");
            Client(path).say(request); // and leaves without the answer
        });
    }
    const Client honest(path);
    honest.say(request);
    expect_quote(honest.hear());
    rude.clear();

    size_t sent = 0;
    for (const Client &client : slow) {
        client.say(request.substr(std::exchange(sent, sent + 7)));
        expect_quote(client.hear());
    }
    EXPECT_EQ(shim->stop(SIGTERM), 0);
    EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Aesm, DropsSilentClientsInTimeOrWhenFull) {
    start("1");
    EXPECT_EQ(Client(path).hear(), "");
    shim->stop(SIGINT);

    start();
    std::list<Client> silent;
    for (int index = 0; index < 600; index++)
        silent.emplace_back(path);
    EXPECT_EQ(silent.front().hear(), "");
    EXPECT_EQ(ask(21, ""), framed(bytes(21, number(1, 0) + number(2, 1))));
}

TEST_F(Aesm, ReplacesADeadSocketButNothingElse) {
    start();
    const Outcome second = run({aesm_program, "--socket", path});
    EXPECT_EQ(second.status, 1);
    EXPECT_PRED_FORMAT2(IsSubstring, "already in use", second.errors);
    EXPECT_NE(ask(21, ""), "");
    shim->stop(SIGKILL);
    start();

    const std::string file = scratch.write("file", std::string("kept"));
    EXPECT_PRED_FORMAT2(IsSubstring, "not a socket", run({aesm_program, "--socket", file}).errors);
    EXPECT_EQ(test::read_file(file), "kept");
    EXPECT_EQ(run({aesm_program, "--socket", scratch / std::string(200, 'x')}).status, 2);
}

/// Runs cargo on the project in crates/.
Outcome cargo(const std::string &command, std::vector<std::string> arguments) {
    setenv("CARGO_TARGET_DIR", CARGO_OUTPUT, 1);
    arguments.insert(arguments.begin(),
                     {CARGO_PROGRAM, command, "--quiet", "--locked", "--manifest-path", CARGO_MANIFEST});
    return run(arguments);
}

class Crates : public Aesm {
protected:
    void SetUp() override {
        if (std::string_view(CARGO_PROGRAM).empty())
            GTEST_SKIP() << "this needs a recent cargo when the tests are configured";
        Aesm::SetUp();
    }
};

TEST_F(Crates, FortanixsClientGetsAQuoteThatVerifies) {
    start();
    const sgx_report_t made = report();
    const Outcome client = cargo("run", {path, scratch.write("report", raw(made)), scratch / ""});
    ASSERT_EQ(client.status, 0) << client.errors;

    const Outcome tool =
        run({verify_program, "quote", scratch / "quote", "--allow-simulated", "--mrenclave",
             hex(made.body.mr_enclave), "--report-data", "da", "--minimum-level", "process"});
    EXPECT_EQ(tool.status, 0) << tool.output;
    sgx_target_info_t monitor{};
    sgx_qe_get_target_info(&monitor);
    EXPECT_EQ(test::read_file(scratch / "target"), raw(monitor));
    sgx_report_t receipt{};
    test::read_file(scratch / "receipt").copy(reinterpret_cast<char *>(&receipt), sizeof receipt);
    EXPECT_EQ(enclave_checks(receipt), SGX_SUCCESS);
}

TEST_F(Crates, TheGenuineReportInTheSevCrateVerifies) {
    const Outcome packages = cargo(
        "metadata", {"--format-version=1", "--all-features", "--filter-platform=x86_64-unknown-linux-gnu"});
    const size_t end = packages.output.find("/sev-8.0.0/Cargo.toml");
    ASSERT_NE(end, std::string::npos) << packages.errors;
    const size_t begin = packages.output.rfind('"', end) + 1;
    const std::string data = packages.output.substr(begin, end - begin) + "/sev-8.0.0/tests/certs_data/";
    const Outcome tool =
        run({verify_program, "report", data + "report_milan.hex", "--cert", data + "vcek_milan.der",
             "--chain", data + "cert_chain_milan", "--any-measurement", "--at", "2024-01-01"});
    EXPECT_EQ(tool.status, 0);
    EXPECT_PRED_FORMAT2(IsSubstring, "\nVERIFIED: AMD's hardware", tool.output);
}

} // namespace
} // namespace nsgx::testing
