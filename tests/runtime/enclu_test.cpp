// SGX's own instruction and rules, as enclaves from Intel's SDK meet them.
#include "abi/desk.h"
#include "abi/entry.h"
#include "abi/leaves.h"
#include "bare.h"
#include "fixture.hpp"

#include <openssl/evp.h>
#include <sgx_edger8r.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <set>

namespace {

constexpr uint64_t page = NSGX_PAGE_SIZE, read_write = NSGX_SECINFO_R | NSGX_SECINFO_W;
constexpr uint64_t regular = NSGX_SECINFO_REG | read_write, added = regular | NSGX_SECINFO_PENDING;
constexpr uint32_t general_protection = NSGX_EXITINFO_VALID | NSGX_EXITINFO_HARDWARE | NSGX_VECTOR_GP;
constexpr uint32_t page_fault = NSGX_EXITINFO_VALID | NSGX_EXITINFO_HARDWARE | NSGX_VECTOR_PF;

uint64_t address_of(const void *pointer) {
    return reinterpret_cast<uint64_t>(pointer);
}

using Key = std::array<uint8_t, 16>;

struct BareEnclave {
    bare_command run(bare_action action, std::array<uint64_t, 4> arguments = {}, bool notify = false) const {
        bare_command command{};
        command.action = action;
        command.notify = notify;
        std::ranges::copy(arguments, command.arguments);
        EXPECT_EQ(sgx_ecall(enclave, BARE_COMMAND, nullptr, &command), SGX_SUCCESS);
        return command;
    }

    /// Both return EXITINFO.
    template <typename Value>
    uint32_t write(uint64_t address, const Value &value) const {
        return run(BARE_COPY, {address, address_of(&value), sizeof value}).exit_info;
    }
    template <typename Value>
    uint32_t read(uint64_t address, Value &value) const {
        return run(BARE_COPY, {address_of(&value), address, sizeof value}).exit_info;
    }

    bare_command page_leaf(uint64_t leaf, uint64_t flags, uint64_t address, uint64_t source = 0) const {
        write(scratch, nsgx_secinfo{flags, {}});
        return run(BARE_ENCLU, {leaf, scratch, address, source});
    }

    bool accept(uint64_t flags, uint64_t address) const {
        const bare_command done = page_leaf(NSGX_LEAF_EACCEPT, flags, address);
        EXPECT_EQ(done.exit_info, 0U);
        EXPECT_EQ(done.result, done.zero_flag ? NSGX_LEAF_PAGE_MISMATCH : NSGX_LEAF_OK);
        return !done.zero_flag;
    }

    bool modify(uint64_t address, uint32_t from, uint32_t to) const {
        nsgx_pages_ocall request{-1, address, page, from, to};
        run(BARE_OCALL, {static_cast<uint64_t>(NSGX_EXIT_PAGES_MODIFY), address_of(&request)});
        return request.result == 0;
    }

    bare_command get_key(const sgx_key_request_t &request) const {
        write(scratch, request);
        return run(BARE_ENCLU, {NSGX_LEAF_EGETKEY, scratch, scratch + 512});
    }

    Key key_for(const sgx_key_request_t &request) const {
        Key key{};
        EXPECT_EQ(get_key(request).result, NSGX_LEAF_OK);
        read(scratch + 512, key);
        return key;
    }

    const test::Enclave enclave{BARE_ENCLAVE, test::release};
    const uint64_t scratch = run(BARE_SCRATCH).result;
    const uint64_t spare = address_of(info_of(enclave).base) + (2 << 20); ///< in the user region
};

struct Enclu : testing::Test, BareEnclave {};

TEST_F(Enclu, AReportVerifiesUnderTheTargetsReportKey) {
    sgx_target_info_t self{};
    ASSERT_EQ(sgx_get_target_info(enclave, &self), SGX_SUCCESS);
    const auto verifies = [&](const sgx_target_info_t &target) {
        write(scratch, target);
        write(scratch + 512, sgx_report_data_t{{9}});
        EXPECT_EQ(run(BARE_ENCLU, {NSGX_LEAF_EREPORT, scratch, scratch + 512, scratch + 1024}).exit_info, 0U);
        sgx_report_t report{};
        read(scratch + 1024, report);
        EXPECT_EQ(std::memcmp(&report.body.mr_enclave, &self.mr_enclave, sizeof self.mr_enclave), 0);
        EXPECT_EQ(report.body.report_data.d[0], 9);

        sgx_key_request_t request{};
        request.key_name = SGX_KEYSELECT_REPORT;
        request.key_id = report.key_id;
        EXPECT_EQ(get_key(request).result, 0U);
        uint8_t key[16] = {}, mac[16] = {};
        read(scratch + 512, key);
        EVP_Q_mac(nullptr, "CMAC", nullptr, "AES-128-CBC", nullptr, key, sizeof key,
                  reinterpret_cast<uint8_t *>(&report.body), sizeof report.body, mac, sizeof mac, nullptr);
        return std::memcmp(mac, report.mac, sizeof mac) == 0;
    };
    EXPECT_TRUE(verifies(self));
    sgx_target_info_t other = self;
    other.mr_enclave.m[0] ^= 1;
    EXPECT_FALSE(verifies(other));
    EXPECT_TRUE(verifies(self));
    EXPECT_TRUE(verifies(self));
}

TEST_F(Enclu, EgetkeyKeepsSgxRules) {
    const auto status_with = [&](const std::function<void(sgx_key_request_t &)> &change) {
        sgx_key_request_t request{};
        request.key_name = SGX_KEYSELECT_SEAL;
        change(request);
        const bare_command done = get_key(request);
        EXPECT_TRUE(done.exit_info != 0 || done.zero_flag == (done.result != 0));
        return done.exit_info ? done.exit_info : done.result;
    };
    EXPECT_EQ(status_with([](auto &) {}), NSGX_LEAF_OK);
    EXPECT_EQ(status_with([](auto &request) { request.isv_svn = 1; }), NSGX_LEAF_INVALID_ISVSVN);
    EXPECT_EQ(status_with([](auto &request) { request.cpu_svn.svn[5] = 1; }), NSGX_LEAF_INVALID_CPUSVN);
    EXPECT_EQ(status_with([](auto &request) { request.key_name = 5; }), NSGX_LEAF_INVALID_KEYNAME);
    EXPECT_EQ(status_with([](auto &request) { request.key_name = SGX_KEYSELECT_PROVISION; }),
              NSGX_LEAF_INVALID_ATTRIBUTE);
    EXPECT_EQ(status_with([](auto &request) { request.key_name = SGX_KEYSELECT_EINITTOKEN; }),
              NSGX_LEAF_INVALID_ATTRIBUTE);
    EXPECT_EQ(status_with([](auto &request) { request.key_policy = SGX_KEYPOLICY_CONFIGID; }),
              general_protection);
    // The first request's base key is known by now, and must serve none of these.
    EXPECT_EQ(status_with([](auto &request) { request.reserved1 = 1; }), general_protection);
    EXPECT_EQ(status_with([](auto &request) { request.config_svn = 1; }), general_protection);
    for (const size_t place : {0, 9, 433})
        EXPECT_EQ(status_with([&](auto &request) { request.reserved2[place] = 1; }), general_protection);
}

// A new enclave gets its first key from the monitor, so it tells what an old one's cell must derive.
TEST_F(Enclu, AKeyFromAKeptBaseIsTheMonitors) {
    const std::function<void(sgx_key_request_t &)> policies[] = {
        [](auto &) {},
        [](auto &request) { request.key_name = SGX_KEYSELECT_REPORT; },
        [](auto &request) { request.key_policy = SGX_KEYPOLICY_MRSIGNER; },
        [](auto &request) { request.key_policy = SGX_KEYPOLICY_MRENCLAVE; },
        [](auto &request) { request.attribute_mask.flags = 1ULL << 63; },
        [](auto &request) { request.attribute_mask.xfrm = 1ULL << 63; },
        [](auto &request) { request.misc_mask = 1; },
        [](auto &request) { request.misc_mask = 2; },
        [](auto &request) { request.misc_mask = 1U << 30; },
        [](auto &request) { request.misc_mask = 1U << 31; },
    };
    std::set<Key> keys;
    uint8_t serial = 0;
    // Twice through more policies than a cell keeps.
    for (size_t turn = 0; turn < 2 * std::size(policies); turn++) {
        sgx_key_request_t request{};
        request.key_name = SGX_KEYSELECT_SEAL;
        policies[turn % std::size(policies)](request);
        for (const size_t place : {0, 15, 31}) {
            request.key_id.id[place] = ++serial;
            const Key key = key_for(request);
            EXPECT_EQ(key, BareEnclave().key_for(request)) << turn;
            EXPECT_TRUE(keys.insert(key).second);
        }
    }
}

TEST_F(Enclu, OnlyTheFirstKeyOfAPolicyNeedsTheMonitor) {
    if (!__builtin_cpu_supports("aes"))
        GTEST_SKIP() << "this processor has no AES instructions";
    const std::vector<pid_t> monitors = test::descendants(getpid(), "nsgx-monitor");
    ASSERT_EQ(monitors.size(), 1U);
    for (const uint16_t name : {SGX_KEYSELECT_SEAL, SGX_KEYSELECT_REPORT}) {
        sgx_key_request_t request{};
        request.key_name = name;
        const Key first = key_for(request);
        request.key_id.id[7] = 1;

        EXPECT_TRUE(test::suspend(monitors[0]));
        std::future<Key> second = std::async(std::launch::async, [&] { return key_for(request); });
        EXPECT_EQ(second.wait_for(std::chrono::seconds(20)), std::future_status::ready);
        kill(monitors[0], SIGCONT);
        EXPECT_NE(second.get(), first);
    }
}

TEST(Reports, ThreadsInBurstsEachGetTheirOwn) {
    for (const char *mode : test::modes()) {
        const test::Variable chosen("NSGX_MODE", mode);
        const test::Enclave enclave(NSGX_ENCLAVE_PROBE);
        std::vector<std::future<int>> failed_lines;
        for (uint32_t thread = 0; thread < 3; thread++)
            failed_lines.push_back(std::async(std::launch::async, [&, thread] {
                int line = 0;
                for (uint32_t burst = 0; burst < 10 && line == 0; burst++, usleep(1000))
                    line = value_of(check_reports, enclave, thread << 24 | burst << 16, 200);
                return line;
            }));
        for (std::future<int> &line : failed_lines)
            EXPECT_EQ(line.get(), 0) << mode;
    }
}

// In shared mode the app can do to the desk what an enclave that took over its cell could.
TEST(Reports, AScrambledDeskHarmsNoOtherEnclave) {
    const test::Variable chosen("NSGX_MODE", "shared");
    const test::Enclave scrambled(NSGX_ENCLAVE_PROBE);
    nsgx_desk *desk = nullptr;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);)
        if (contains(line, "rw-s") && contains(line, "nsgx-epcm"))
            desk = reinterpret_cast<nsgx_desk *>(std::stoull(line, nullptr, 16));
    ASSERT_NE(desk, nullptr);

    // The monitor closes the desk soon after a burst, so the app may have to try again.
    int answered = 0;
    for (int attempt = 0; attempt < 2000 && answered < 50; attempt++) {
        ASSERT_EQ(value_of(check_reports, scrambled, 0, 4), 0);
        std::memset(&desk->request, 0x80 | attempt, sizeof desk->request);
        if (!nsgx_desk_change(desk, NSGX_DESK_OPEN, 1000 + attempt))
            continue;
        ASSERT_TRUE(test::eventually(
            [&] { return __atomic_load_n(&desk->state, __ATOMIC_ACQUIRE) <= NSGX_DESK_OPEN; }));
        EXPECT_EQ(desk->reply.status, NSGX_LEAF_BAD_OPERAND);
        answered++;
    }
    EXPECT_EQ(value_of(check_reports, test::Enclave(NSGX_ENCLAVE_PROBE), 0, 20), 0);
    if (answered == 0)
        GTEST_SKIP() << "the machine is too busy for the desk to stay open";
}

TEST_F(Enclu, BadOperandsFault) {
    alignas(512) static const sgx_key_request_t in_app{};
    EXPECT_EQ(run(BARE_ENCLU, {NSGX_LEAF_EGETKEY, scratch + 8, scratch + 1024}).exit_info,
              general_protection);
    EXPECT_EQ(run(BARE_ENCLU, {NSGX_LEAF_EGETKEY, address_of(&in_app), scratch}).exit_info,
              general_protection);
    for (const uint64_t leaf : {NSGX_LEAF_EENTER, NSGX_LEAF_EDECCSSA, NSGX_LEAF_SET_PAGES})
        EXPECT_EQ(run(BARE_ENCLU, {leaf}).exit_info, general_protection) << leaf;
    const bare_command missing = run(BARE_ENCLU, {NSGX_LEAF_EGETKEY, spare, scratch});
    EXPECT_EQ(missing.exit_info, page_fault);
    EXPECT_EQ(missing.fault_address, spare);
}

TEST_F(Enclu, APageIsUsableFromAcceptanceUntilItIsTrimmed) {
    const bare_command early = run(BARE_COPY, {spare + 5, scratch, 1});
    EXPECT_EQ(early.exit_info, page_fault);
    EXPECT_EQ(early.fault_address, spare + 5);
    EXPECT_EQ(early.error_code & 0x8003, NSGX_FAULT_SGX | NSGX_FAULT_WRITE | NSGX_FAULT_PRESENT);

    uint64_t word = 7;
    ASSERT_TRUE(accept(added, spare));
    EXPECT_EQ(write(spare, word), 0U);
    EXPECT_FALSE(accept(added, spare)) << "a second EACCEPT would hide a replaced page";

    constexpr uint32_t trimmed = NSGX_SECINFO_TRIM | read_write;
    ASSERT_TRUE(modify(spare, regular, trimmed));
    EXPECT_EQ(read(spare, word), page_fault);
    EXPECT_FALSE(modify(spare, trimmed, trimmed)) << "removal needs the enclave's consent";
    ASSERT_TRUE(accept(NSGX_SECINFO_TRIM | NSGX_SECINFO_MODIFIED, spare));
    ASSERT_TRUE(modify(spare, trimmed, trimmed));

    ASSERT_TRUE(accept(added, spare));
    EXPECT_EQ(read(spare, word), 0U);
    EXPECT_EQ(word, 0U);
}

TEST_F(Enclu, TheAppRestrictsPermissionsAndOnlyTheEnclaveExtendsThem) {
    const uint8_t code[] = {0xb8, 42, 0, 0, 0, 0xc3};
    constexpr uint64_t executable = NSGX_SECINFO_REG | NSGX_SECINFO_R | NSGX_SECINFO_X;
    ASSERT_TRUE(accept(added, spare));
    write(spare, code);
    ASSERT_TRUE(modify(spare, regular, executable));
    EXPECT_EQ(write(spare, code), page_fault);
    EXPECT_EQ(run(BARE_CALL, {spare}).exit_info, page_fault);
    EXPECT_FALSE(accept(executable | NSGX_SECINFO_PR, spare));
    EXPECT_EQ(page_leaf(NSGX_LEAF_EMODPE, executable, spare).exit_info, 0U);
    EXPECT_TRUE(accept(executable | NSGX_SECINFO_PR, spare));
    EXPECT_EQ(run(BARE_CALL, {spare}).result, 42U);

    EXPECT_EQ(page_leaf(NSGX_LEAF_EACCEPTCOPY, executable, spare + page, spare).result, NSGX_LEAF_OK);
    EXPECT_EQ(run(BARE_CALL, {spare + page}).result, 42U);
    EXPECT_EQ(write(spare + page, code), page_fault);
    EXPECT_EQ(page_leaf(NSGX_LEAF_EACCEPTCOPY, regular, spare + page, scratch).result,
              NSGX_LEAF_PAGE_MISMATCH);
}

TEST_F(Enclu, APageBecomesATcs) {
    ASSERT_TRUE(accept(added, spare));
    ASSERT_TRUE(modify(spare, regular, NSGX_SECINFO_TCS | read_write));
    EXPECT_TRUE(accept(NSGX_SECINFO_TCS | NSGX_SECINFO_MODIFIED, spare));
    EXPECT_EQ(write(spare, 1), page_fault);
    EXPECT_FALSE(modify(spare + page, regular, NSGX_SECINFO_TCS | read_write));
    EXPECT_FALSE(modify(page, regular, NSGX_SECINFO_REG));
}

TEST_F(Enclu, AppMemoryIsNeverExecutable) {
    const bare_command done = run(BARE_CALL, {reinterpret_cast<uint64_t>(&getpid)});
    EXPECT_EQ(done.exit_info, page_fault);
    EXPECT_TRUE(done.error_code & NSGX_FAULT_FETCH);
}

TEST_F(Enclu, AexNotifyResumesThroughEdeccssa) {
    for (int round = 0; round < 3; round++) {
        const bare_command done = run(BARE_COPY, {spare, scratch, 1}, true);
        EXPECT_EQ(done.exit_info, page_fault);
        EXPECT_EQ(done.notices, 1U);
    }
}

} // namespace
