// What the app cannot do to an enclave, nor an enclave to the system.
#include "abi/entry.h"
#include "abi/launch.h"
#include "fixture.hpp"
#include "urts/port.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <filesystem>
#include <fstream>
#include <random>

using test::Enclave;

namespace {

using Isolation = Probe;

nsgx_mailbox *mailbox_above(const void *ocall_argument) {
    return reinterpret_cast<nsgx_mailbox *>(
        (reinterpret_cast<uint64_t>(ocall_argument) | (NSGX_PAGE_SIZE - 1)) + 1 - NSGX_MAILBOX_SIZE);
}

nsgx_mailbox *find_mailbox(sgx_enclave_id_t enclave) {
    nsgx_mailbox *mailbox = nullptr;
    ocalls.on_bytes = [&](const uint8_t *bytes, size_t) { mailbox = mailbox_above(bytes); };
    value_of(send_out, enclave, 1);
    ocalls = {};
    return mailbox;
}

bool can_read(pid_t process, uint64_t address) {
    char byte = 0;
    const iovec local{&byte, 1}, remote{reinterpret_cast<void *>(address), 1};
    const int memory = open(("/proc/" + std::to_string(process) + "/mem").c_str(), O_RDONLY);
    const bool through_proc = pread(memory, &byte, 1, static_cast<off_t>(address)) == 1 && byte == 'a';
    close(memory);
    return through_proc || process_vm_readv(process, &local, 1, &remote, 1, 0) == 1;
}

TEST_F(Isolation, HoldsForAnOrdinaryUserWithNoCapability) {
    // That user may not be able to reach the build folder.
    const test::Scratch sdk;
    std::filesystem::create_directory(sdk / "libexec");
    for (const char *program : {"/libexec/nsgx-monitor", "/libexec/nsgx-cell"})
        std::filesystem::copy(NSGX_SDK + std::string(program), sdk.path() + program);
    std::filesystem::copy(NSGX_ENCLAVE_PROBE, sdk / "probe");
    chmod(sdk.path().c_str(), 0777);
    const test::Variable location("SGX_SDK", sdk.path()), state("NSGX_STATE_DIR", sdk / "state");

    const test::Outcome outcome = test::run_forked([&] {
        constexpr uid_t nobody = 65534;
        if (geteuid() == 0 && (setgroups(0, nullptr) != 0 || setgid(nobody) != 0 || setuid(nobody) != 0))
            return 1;
        const Enclave enclave(sdk / "probe", test::release);
        const uint64_t secret = value_of(secret_address, enclave);
        uint8_t key[16];
        if (can_read(getpid(), secret) || can_read(only_process("nsgx-cell"), secret))
            return 2;
        if (value_of(seal_key, enclave, key) != SGX_SUCCESS || info_of(enclave).level != NSGX_LEVEL_PROCESS)
            return 3;
        return std::ifstream("/proc/" + std::to_string(only_process("nsgx-monitor")) + "/mem") ? 4 : 0;
    });
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
}

TEST_F(Isolation, IsNotClaimedForDebugOrSharedEnclaves) {
    const auto shows_debug = [](const Enclave &enclave) {
        sgx_report_t report{};
        EXPECT_EQ(report_self(enclave, &report), SGX_SUCCESS);
        const bool has_flag = (report.body.attributes.flags & SGX_FLAGS_DEBUG) != 0;
        EXPECT_EQ(info_of(enclave).level, has_flag ? NSGX_LEVEL_NONE : NSGX_LEVEL_PROCESS);
        return has_flag;
    };
    EXPECT_FALSE(shows_debug(Enclave(NSGX_ENCLAVE_PROBE, test::release)));
    EXPECT_TRUE(shows_debug(Enclave(NSGX_ENCLAVE_PROBE, test::debug)));
    const test::Variable mode("NSGX_MODE", "shared");
    const Enclave shared(NSGX_ENCLAVE_PROBE, test::release);
    EXPECT_TRUE(shows_debug(shared));
    EXPECT_TRUE(can_read(getpid(), value_of(secret_address, shared)));
}

TEST_F(Isolation, IsNotClaimedWhenTheAppLeavesAvxOutOfXfrm) {
    if (!__builtin_cpu_supports("avx"))
        GTEST_SKIP() << "this processor has no AVX";
    // The signature does not cover what the metadata asks for.
    std::string image = test::read_file(NSGX_ENCLAVE_PROBE);
    image.at(image.find("\x4c\x0e\x5d\x63\x94\x02\xa8\x86") + 56) = SGX_XFRM_LEGACY;
    const test::Scratch scratch;
    test::write_file(scratch / "narrow", image);
    EXPECT_EQ(info_of(Enclave(scratch / "narrow", test::release)).level, NSGX_LEVEL_NONE);
}

TEST_F(Isolation, KeepsRawSystemCallsFromTheKernel) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    uint64_t instead_of_a_pid = 0;
    EXPECT_EQ(value_of(trapped_system_calls, enclave, &instead_of_a_pid), 0);
    EXPECT_EQ(instead_of_a_pid, 1000039U);
}

TEST_F(Isolation, LeavesNoWritableCellMemoryThatAnArgumentMayPointTo) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    const auto buffer = reinterpret_cast<uint64_t>(find_mailbox(enclave));
    const std::string folder = "/proc/" + std::to_string(only_process("nsgx-cell"));
    std::ifstream maps(folder + "/maps");
    int refused = 0;
    for (std::string line; std::getline(maps, line);) {
        const uint64_t start = std::stoull(line, nullptr, 16),
                       end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
        EXPECT_FALSE(contains(line, "[stack]") || contains(line, "libexec"));
        if (line[line.find(' ') + 2] != 'w' || contains(line, "nsgx-buffer"))
            continue;
        uint64_t total = 0;
        for (const uint64_t address : {start, end - 8}) {
            EXPECT_EQ(fill(enclave, reinterpret_cast<uint8_t *>(address), 8), SGX_ERROR_INVALID_PARAMETER)
                << line;
            EXPECT_EQ(sum(enclave, &total, reinterpret_cast<uint8_t *>(address), 8),
                      SGX_ERROR_INVALID_PARAMETER)
                << line;
        }
        refused++;
    }
    EXPECT_GT(refused, 5);

    const auto base = reinterpret_cast<uint64_t>(info_of(enclave).base);
    EXPECT_EQ(fill(enclave, reinterpret_cast<uint8_t *>(base - 4), 8), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(fill(enclave, reinterpret_cast<uint8_t *>(buffer), SIZE_MAX), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder + "/fd"), {}), 4);
}

TEST_F(Isolation, TurnsAScrambledMailboxIntoAnError) {
    std::mt19937 random(1);
    const auto scramble = [&](nsgx_mailbox *mailbox) {
        std::ranges::generate(std::span(reinterpret_cast<uint8_t *>(mailbox), sizeof *mailbox),
                              std::ref(random));
    };
    for (int round = 0; round < 3; round++) {
        const Enclave idle(NSGX_ENCLAVE_PROBE), in_ocall(NSGX_ENCLAVE_PROBE),
            running(NSGX_ENCLAVE_PROBE_RELEASE_ONLY, test::release);
        scramble(find_mailbox(idle));
        EXPECT_EQ(try_call(idle), SGX_ERROR_UNEXPECTED);
        EXPECT_EQ(try_call(idle), SGX_ERROR_ENCLAVE_LOST);

        ocalls.on_bytes = [&](const uint8_t *bytes, size_t) { scramble(mailbox_above(bytes)); };
        sgx_status_t result{};
        EXPECT_EQ(send_out(in_ocall, &result, 1), SGX_ERROR_UNEXPECTED);

        nsgx_mailbox *mailbox = find_mailbox(running);
        auto call = start_endless(spin, running);
        scramble(mailbox);
        EXPECT_EQ(call.get(), SGX_ERROR_UNEXPECTED);
    }
}

/// As an app that does not go through urts.
nsgx::Message send(nsgx_mailbox *mailbox, const nsgx::Message &request) {
    const uint32_t before = nsgx_bell_number(&mailbox->to_app);
    const nsgx_waiter self{};
    mailbox->kind = request.kind;
    std::ranges::copy(request.values, mailbox->values);
    nsgx_bell_ring(&mailbox->to_cell, before + 1, &self);
    EXPECT_TRUE(test::eventually([&] { return nsgx_bell_number(&mailbox->to_app) != before; }));
    return {mailbox->kind, {mailbox->values[0], mailbox->values[1], mailbox->values[2]}};
}

TEST_F(Isolation, RefusesRequestsThatWouldExposeOrReplaceEnclavePages) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE, test::release);
    const uint64_t secret = value_of(secret_address, enclave), page = secret & ~(NSGX_PAGE_SIZE - 1);
    nsgx_mailbox *mailbox = find_mailbox(enclave);
    const uint64_t stack = reinterpret_cast<uint64_t>(mailbox) - 256;

    mailbox->ranges[0] = {page, NSGX_PAGE_SIZE};
    for (const nsgx::Message &command : std::initializer_list<nsgx::Message>{
             {NSGX_COMMAND_DEBUG_READ, {secret, 8, stack}},
             {NSGX_COMMAND_LEND, {page, NSGX_PAGE_SIZE, 1}},
             {NSGX_COMMAND_LEND, {NSGX_PAGE_SIZE, NSGX_USER_SPACE_END - NSGX_PAGE_SIZE, 1}},
             {NSGX_COMMAND_RECALL, {1}},
             {NSGX_COMMAND_REMOVE_PAGES, {page, NSGX_PAGE_SIZE}},
             {NSGX_COMMAND_START_THREAD, {1, page}},
         }) {
        const nsgx::Message reply = send(mailbox, command);
        EXPECT_EQ(reply.kind, NSGX_REPLY_DONE);
        EXPECT_NE(reply.values[0], 0U) << command.kind;
    }
    for (const nsgx::Message &request :
         std::initializer_list<nsgx::Message>{{NSGX_REQUEST_ENTER, {0, 0, secret}},
                                              {NSGX_REQUEST_ENTER_RAW},
                                              {NSGX_REQUEST_RESUME_RAW},
                                              {NSGX_REQUEST_RETRY}})
        EXPECT_EQ(send(mailbox, request).kind, NSGX_REPLY_REFUSED) << request.kind;
    for (const int64_t entry :
         {NSGX_ENTRY_OCALL_RETURN, NSGX_ENTRY_EXCEPTION, NSGX_ENTRY_INITIALISE, NSGX_ENTRY_THREAD}) {
        const nsgx::Message reply =
            send(mailbox, {NSGX_REQUEST_ENTER, {static_cast<uint64_t>(entry), 0, stack}});
        EXPECT_EQ(reply.kind, NSGX_REPLY_EXIT);
        EXPECT_NE(reply.values[1], SGX_SUCCESS) << entry;
    }
}

TEST_F(Isolation, RefusesEcallsWhileDestructorsRun) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE, test::release);
    nsgx_mailbox *second = nullptr;
    ocalls.on_call = [&](int) {
        second = std::async(std::launch::async, [&] {
                     nsgx_mailbox *mailbox = nullptr;
                     ocalls.on_bytes = [&](const uint8_t *bytes, size_t) { mailbox = mailbox_above(bytes); };
                     value_of(send_out, enclave, 1);
                     return mailbox;
                 }).get();
        return 0;
    };
    value_of(call_back, enclave, 0);
    uint64_t status = 0;
    ocalls.on_event = [&](const std::string &) {
        status = send(second, {NSGX_REQUEST_ENTER, {0, 0, reinterpret_cast<uint64_t>(second)}}).values[1];
    };
    EXPECT_EQ(sgx_destroy_enclave(enclave), SGX_SUCCESS);
    EXPECT_EQ(status, SGX_ERROR_ENCLAVE_CRASHED);
}

TEST_F(Isolation, DoesNotLetASignalPassForAFault) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    const pid_t cell = only_process("nsgx-cell");
    auto *state = static_cast<int *>(nsgx_shared_alloc(enclave, sizeof(int)));
    auto call = std::async(std::launch::async, spin_until, +enclave, state);
    ASSERT_TRUE(test::eventually([&] { return std::atomic_ref(*state) == 1; }));
    for (const auto &task : std::filesystem::directory_iterator("/proc/" + std::to_string(cell) + "/task")) {
        for (const int number : {SIGSEGV, SIGILL, SIGSYS, SIGFPE, SIGTERM, SIGINT, SIGUSR1}) {
            ASSERT_EQ(tgkill(cell, std::stoi(task.path().filename()), number), 0);
            usleep(5000);
        }
    }
    std::atomic_ref<int>(*state).store(2);
    EXPECT_EQ(call.get(), SGX_SUCCESS);
    EXPECT_EQ(try_call(enclave), SGX_SUCCESS);
}

} // namespace
