// Creation, ECALLs, OCALLs, threads and keys.
#include "fixture.hpp"

#include <elf.h>
#include <sgx_capable.h>
#include <sgx_edger8r.h>
#include <sys/stat.h>

#include <barrier>
#include <filesystem>
#include <list>
#include <thread>

using test::Enclave;

int on_call(int depth) {
    return ocalls.on_call(depth);
}

void on_bytes(const uint8_t *bytes, size_t size) {
    ocalls.on_bytes(bytes, size);
}

void on_event(const char *name) {
    ocalls.on_event(name);
}

namespace {

struct Calls : Probe, testing::WithParamInterface<const char *> {
    const test::Variable mode{"NSGX_MODE", GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Mode, Calls, testing::ValuesIn(test::modes()), [](auto mode) { return mode.param; });

TEST_P(Calls, NestDeeplyOnTheCallingThread) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    ocalls.on_call = [&, caller = gettid()](int depth) {
        EXPECT_EQ(gettid(), caller);
        return depth == 0 ? 0 : value_of(nested, enclave, depth - 1) + 1;
    };
    EXPECT_EQ(value_of(call_back, enclave, 100), 100);
}

TEST_P(Calls, AreRefusedUnlessPublicOrAllowed) {
    const test::Variable log("NSGX_LOG", "1");
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    int result = 0;
    EXPECT_TRUE(
        contains(errors_of([&] { EXPECT_EQ(nested(enclave, &result, 0), SGX_ERROR_ECALL_NOT_ALLOWED); }),
                 "not public"));
    ocalls.on_call = [&](int) { return static_cast<int>(try_call(enclave)); };
    EXPECT_EQ(value_of(call_back, enclave, 0), SGX_ERROR_ECALL_NOT_ALLOWED);
    for (const int index : {1000, -1, -2, -5})
        EXPECT_EQ(sgx_ecall(enclave, index, nullptr, nullptr), SGX_ERROR_INVALID_FUNCTION);
    EXPECT_EQ(try_call(enclave + 1000), SGX_ERROR_INVALID_ENCLAVE_ID);
    EXPECT_EQ(try_call(enclave), SGX_SUCCESS);
}

TEST_P(Calls, CarryLargeBuffers) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    std::vector<uint8_t> bytes(40 << 20);
    ASSERT_EQ(fill(enclave, bytes.data(), bytes.size()), SGX_SUCCESS);
    EXPECT_EQ(value_of(sum, enclave, bytes.data(), bytes.size()), 0x5aULL * bytes.size());
    size_t received = 0;
    ocalls.on_bytes = [&](const uint8_t *data, size_t size) { received = data[size - 1] == 7 ? size : 0; };
    EXPECT_EQ(value_of(send_out, enclave, bytes.size()), SGX_SUCCESS);
    EXPECT_EQ(received, bytes.size());
}

TEST_P(Calls, ComeFromManyThreadsIntoManyEnclaves) {
    std::list<Enclave> enclaves;
    for (int count = 0; count < 6; count++)
        enclaves.emplace_back(NSGX_ENCLAVE_PROBE);
    ocalls.on_call = [&](int depth) { return depth % 2 ? depth : value_of(add, enclaves.front(), depth, 0); };
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < 8; thread++)
        threads.emplace_back([&, thread] {
            const Enclave own(NSGX_ENCLAVE_PROBE_BOUND);
            for (int round = 0; round < 100; round++) {
                for (auto enclave = std::next(enclaves.begin()); enclave != enclaves.end(); ++enclave)
                    ASSERT_EQ(value_of(call_back, *enclave, 1000 * thread + round), 1000 * thread + round);
                ASSERT_EQ(try_call(own), SGX_SUCCESS);
            }
        });
}

TEST_P(Calls, RunConstructorsOnceAndDestructorsAtTheEnd) {
    std::vector<std::string> events;
    ocalls.on_event = [&](const std::string &name) { events.push_back(name); };
    {
        const Enclave enclave(NSGX_ENCLAVE_PROBE);
        [[maybe_unused]] const auto other =
            std::async(std::launch::async, [&] { EXPECT_EQ(value_of(constructions, enclave), 1); });
        EXPECT_EQ(value_of(constructions, enclave), 1);
    }
    EXPECT_EQ(events, (std::vector<std::string>{"constructor", "destructor"}));
}

TEST_P(Calls, ReachLeavesBySyscallToo) {
    EXPECT_EQ(value_of(leaves_by_syscall, Enclave(NSGX_ENCLAVE_PROBE)), 0);
}

TEST_P(Calls, EndWhenTheEnclaveIsDestroyedDuringAnOcall) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    ocalls.on_bytes = [&](const uint8_t *bytes, size_t size) {
        EXPECT_EQ(sgx_destroy_enclave(enclave), SGX_SUCCESS);
        EXPECT_EQ(bytes[size - 1], 7);
    };
    sgx_status_t result{};
    EXPECT_EQ(send_out(enclave, &result, 100), SGX_ERROR_ENCLAVE_LOST);
    EXPECT_EQ(try_call(enclave), SGX_ERROR_INVALID_ENCLAVE_ID);
    EXPECT_EQ(sgx_destroy_enclave(enclave), SGX_ERROR_INVALID_ENCLAVE_ID);
}

using Destruction = Probe;

TEST_F(Destruction, WaitsForRunningCallsAndSaysSoButNotForSleepers) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    auto sleeper = start_endless(sleep_forever, enclave);
    auto *state = static_cast<int *>(nsgx_shared_alloc(enclave, sizeof(int)));
    auto runner = std::async(std::launch::async, spin_until, +enclave, state);
    ASSERT_TRUE(test::eventually([&] { return std::atomic_ref(*state) == 1; }));

    const std::string errors = errors_of([&] {
        auto destroyer = std::async(std::launch::async, sgx_destroy_enclave, +enclave);
        EXPECT_EQ(destroyer.wait_for(std::chrono::seconds(3)), std::future_status::timeout);
        std::atomic_ref<int>(*state).store(2);
        EXPECT_EQ(destroyer.get(), SGX_SUCCESS);
    });
    EXPECT_TRUE(contains(errors, "sgx_destroy_enclave is waiting for thread"));
    EXPECT_EQ(runner.get(), SGX_SUCCESS);
    EXPECT_EQ(sleeper.get(), SGX_ERROR_ENCLAVE_LOST);
    EXPECT_EQ(nsgx_shared_free(state), SGX_SUCCESS);
}

using Threads = Probe;

TEST_F(Threads, SleepDuringALongEcallUnlessToldToStayBusy) {
    for (const std::string setting : {"sleep", "busy"}) {
        const test::Variable wait("NSGX_WAIT", setting);
        const Enclave enclave(NSGX_ENCLAVE_PROBE);
        auto *state = static_cast<int *>(nsgx_shared_alloc(enclave, sizeof(int)));
        std::atomic<pid_t> caller = 0;
        const std::jthread thread([&] {
            caller = gettid();
            EXPECT_EQ(spin_until(enclave, state), SGX_SUCCESS);
        });
        const auto holds_state = [&](const char *letter) {
            for (int look = 0; look < 20; look++, usleep(1000))
                if (!contains(test::read_file("/proc/self/task/" + std::to_string(caller) + "/stat"), letter))
                    return false;
            return true;
        };
        EXPECT_TRUE(test::eventually([&] {
            return std::atomic_ref(*state) == 1 && holds_state(setting == "busy" ? ") R " : ") S ");
        }));
        std::atomic_ref<int>(*state).store(2);
    }
}

TEST_F(Threads, PolicyOneResetsTlsAndPolicyZeroKeepsIt) {
    const Enclave unbound(NSGX_ENCLAVE_PROBE), bound(NSGX_ENCLAVE_PROBE_BOUND);
    for (int round = 1; round <= 3; round++) {
        EXPECT_EQ(value_of(count_in_tls, unbound), 101);
        EXPECT_EQ(value_of(count_in_tls, bound), 100 + round);
    }
    std::jthread([&] { EXPECT_EQ(value_of(count_in_tls, bound), 101); }).join();
    EXPECT_EQ(value_of(count_in_tls, bound), 104);
}

TEST_F(Threads, ABoundTcsIsFreedWhenItsThreadExits) {
    const test::Variable log("NSGX_LOG", "1");
    const Enclave enclave(NSGX_ENCLAVE_PROBE_BOUND);
    ASSERT_EQ(try_call(enclave), SGX_SUCCESS);
    const auto from_new_thread = [&] { return std::async(std::launch::async, try_call, +enclave).get(); };
    std::jthread([&] {
        ASSERT_EQ(try_call(enclave), SGX_SUCCESS);
        const std::string errors = errors_of([&] { EXPECT_EQ(from_new_thread(), SGX_ERROR_OUT_OF_TCS); });
        EXPECT_TRUE(contains(errors, "raise <TCSNum>, now 2"));
        EXPECT_TRUE(contains(errors, "thread " + std::to_string(gettid()) + ": idle, but bound"));
    }).join();
    EXPECT_EQ(from_new_thread(), SGX_SUCCESS);
}

TEST_F(Threads, ThatExitInAnOcallOrAreCancelledLeaveTheOthersAlone) {
    const Enclave enclave(NSGX_ENCLAVE_PROBE);
    ocalls.on_call = [](int) -> int { pthread_exit(nullptr); };
    std::thread([&] { value_of(call_back, enclave, 0); }).join();
    EXPECT_EQ(try_call(enclave), SGX_SUCCESS);

    auto *state = static_cast<int *>(nsgx_shared_alloc(enclave, sizeof(int)));
    sgx_status_t status = SGX_ERROR_UNEXPECTED;
    std::thread cancelled([&] { status = spin_until(enclave, state); });
    EXPECT_TRUE(test::eventually([&] { return std::atomic_ref(*state) == 1; }));
    pthread_cancel(cancelled.native_handle());
    usleep(300000); // long enough for the waiter to check on its cell
    std::atomic_ref<int>(*state).store(2);
    cancelled.join();
    EXPECT_EQ(status, SGX_SUCCESS);
}

TEST_F(Threads, AreMadeOnDemandUpToTheMaximum) {
    constexpr int most = 6;
    const Enclave enclave(NSGX_ENCLAVE_PROBE_DYNAMIC);
    std::barrier all_inside(
        most, [&]() noexcept { std::jthread([&] { EXPECT_EQ(try_call(enclave), SGX_ERROR_OUT_OF_TCS); }); });
    ocalls.on_call = [&](int depth) {
        all_inside.arrive_and_wait();
        return depth;
    };
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < most; thread++)
        threads.emplace_back([&, thread] {
            EXPECT_EQ(value_of(call_back, enclave, thread), thread);
            EXPECT_EQ(value_of(check_dynamic_heap_and_stack, enclave), 0);
        });
}

struct Creation : Probe {
    sgx_status_t create(std::string file) {
        sgx_enclave_id_t id = 0;
        sgx_status_t status{};
        errors = errors_of([&] {
            status = sgx_create_enclave_from_buffer_ex(reinterpret_cast<uint8_t *>(file.data()), file.size(),
                                                       1, &id, nullptr, 0, nullptr);
        });
        if (status == SGX_SUCCESS) {
            status = try_call(id);
            sgx_destroy_enclave(id);
        }
        return status;
    }

    void expect_refusal(const std::string &file, sgx_status_t status, const char *cause) {
        EXPECT_EQ(create(file), status) << cause;
        EXPECT_TRUE(contains(errors, cause));
        EXPECT_EQ(std::ranges::count(errors, '\n'), 1) << errors;
    }

    std::string changed_at(size_t offset) const {
        std::string copy = image;
        copy.at(offset) ^= 1;
        return copy;
    }

    const std::string image = test::read_file(NSGX_ENCLAVE_PROBE);
    std::string errors;
};

TEST_F(Creation, RefusesOneChangedByteOfImageOrSignature) {
    EXPECT_EQ(create(image), SGX_SUCCESS);
    EXPECT_EQ(errors, "");
    const auto *header = reinterpret_cast<const Elf64_Ehdr *>(image.data());
    const auto *segments = reinterpret_cast<const Elf64_Phdr *>(image.data() + header->e_phoff);
    for (const Elf64_Phdr &segment : std::span(segments, header->e_phnum)) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
            EXPECT_NE(create(changed_at(segment.p_offset + segment.p_filesz / 2)), SGX_SUCCESS);
            EXPECT_TRUE(contains(errors, "measure"));
        }
    }
    EXPECT_NE(create(changed_at(image.find("a secret of the enclave's"))), SGX_SUCCESS);

    const size_t sigstruct = image.find("\x4c\x0e\x5d\x63\x94\x02\xa8\x86") + 64;
    for (size_t offset = 0; offset < 1808; offset += 13)
        EXPECT_NE(create(changed_at(sigstruct + offset)), SGX_SUCCESS) << offset;
    expect_refusal(changed_at(sigstruct + 600), SGX_ERROR_INVALID_SIGNATURE, "signature");
}

TEST_F(Creation, RefusesAChangedImageInSharedModeThoughItsCellHasStarted) {
    const test::Variable mode("NSGX_MODE", "shared");
    ocalls.on_event = [](const std::string &name) { ADD_FAILURE() << "the enclave ran: " << name; };
    const std::string changed = changed_at(image.find("a secret of the enclave's"));
    for (int attempt = 0; attempt < 20; attempt++)
        expect_refusal(changed, SGX_ERROR_INVALID_SIGNATURE, "changed after signing");
    EXPECT_TRUE(test::descendants(getpid(), "nsgx-cell").empty());
    ocalls = {};
    EXPECT_EQ(create(image), SGX_SUCCESS);
}

TEST_F(Creation, SaysWhatIsWrongWithAFile) {
    const std::string signed_path = NSGX_ENCLAVE_PROBE;
    expect_refusal(test::read_file(signed_path.substr(0, signed_path.rfind(".signed")) + ".so"),
                   SGX_ERROR_INVALID_METADATA, "signed");
    expect_refusal(image.substr(0, image.size() / 2), SGX_ERROR_INVALID_ENCLAVE, "truncated");
    expect_refusal("#!/bin/sh\n" + std::string(100, '#'), SGX_ERROR_INVALID_ENCLAVE, "ELF");
    std::string narrow = image;
    narrow[EI_CLASS] = ELFCLASS32;
    expect_refusal(narrow, SGX_ERROR_INVALID_ENCLAVE, "32-bit");
    std::string simulated = image;
    simulated.replace(simulated.find("g_peak_rsrv_mem_committed"), sizeof "g_global_data_sim",
                      "g_global_data_sim", sizeof "g_global_data_sim");
    expect_refusal(simulated, SGX_ERROR_MODE_INCOMPATIBLE, "simulat");
    expect_refusal(test::read_file(NSGX_ENCLAVE_PROBE_RELEASE_ONLY), SGX_ERROR_NDEBUG_ENCLAVE,
                   "DisableDebug");

    sgx_enclave_id_t id = 0;
    for (const char *path : {"/no/such/file", "/"})
        EXPECT_TRUE(contains(errors_of([&] {
                                 EXPECT_EQ(sgx_create_enclave(path, 1, nullptr, nullptr, &id, nullptr),
                                           SGX_ERROR_ENCLAVE_FILE_ACCESS);
                             }),
                             path));
}

TEST_F(Creation, HonoursKssAndElrange) {
    const sgx_kss_config_t configuration{{1, 2, 3}, 9};
    const void *features[MAX_EX_FEATURES_COUNT] = {nullptr, nullptr, &configuration};
    sgx_enclave_id_t id = 0;
    const auto create_configured = [&](const char *path, uint32_t mask) {
        return sgx_create_enclave_ex(path, 0, nullptr, nullptr, &id, nullptr, mask, features);
    };
    EXPECT_EQ(create_configured(NSGX_ENCLAVE_PROBE, SGX_CREATE_ENCLAVE_EX_KSS),
              SGX_ERROR_FEATURE_NOT_SUPPORTED);
    EXPECT_EQ(create_configured(NSGX_ENCLAVE_PROBE_RANGED, 0), SGX_ERROR_INVALID_PARAMETER);
    ASSERT_EQ(create_configured(NSGX_ENCLAVE_PROBE_RANGED, SGX_CREATE_ENCLAVE_EX_KSS), SGX_SUCCESS);

    sgx_report_t report{};
    ASSERT_EQ(report_self(id, &report), SGX_SUCCESS);
    EXPECT_EQ(report.body.config_id[2], 3);
    EXPECT_EQ(report.body.config_svn, 9);
    EXPECT_EQ(value_of(secret_address, id) >> 32, 0x2100U);
    EXPECT_FALSE(value_of(is_outside, id, 0x200000000000, 1));
    EXPECT_TRUE(value_of(is_outside, id, 0x200000000000 - 1, 1));

    const sgx_enclave_id_t first = id;
    EXPECT_EQ(create_configured(NSGX_ENCLAVE_PROBE_RANGED, SGX_CREATE_ENCLAVE_EX_KSS),
              SGX_ERROR_MEMORY_MAP_CONFLICT);
    EXPECT_EQ(sgx_destroy_enclave(first), SGX_SUCCESS);
}

TEST_F(Creation, IsPossibleSaysLibsgxCapable) {
    int capable = 0;
    sgx_device_status_t status = SGX_DISABLED;
    EXPECT_EQ(sgx_is_capable(&capable), SGX_SUCCESS);
    EXPECT_EQ(sgx_cap_get_status(&status), SGX_SUCCESS);
    EXPECT_TRUE(capable == 1 && status == SGX_ENABLED);
}

struct RootKey : Probe {
    static std::string key_under(const std::string &folder, test::Launch launch = test::release) {
        const test::Variable state("NSGX_STATE_DIR", folder.empty() ? nullptr : folder.c_str());
        uint8_t key[16];
        const sgx_status_t status = value_of(seal_key, Enclave(NSGX_ENCLAVE_PROBE, launch), key);
        return status == SGX_SUCCESS ? std::string(key, key + sizeof key) : "refused";
    }

    const test::Scratch scratch;
};

TEST_F(RootKey, IsMadeOncePrivatelyEvenWhenMonitorsRace) {
    const std::string folder = scratch / "new/state";
    std::vector<std::future<test::Outcome>> racers;
    for (int count = 0; count < 4; count++)
        racers.push_back(std::async(std::launch::async, [&] {
            return test::run({"env", "NSGX_STATE_DIR=" + folder, NSGX_SDK "/bin/nsgx", "info"});
        }));
    const std::string key = key_under(folder);
    for (auto &racer : racers)
        EXPECT_TRUE(contains(racer.get().output, "Root key         " + folder + "/root.key\n"));

    struct stat status {};
    ASSERT_EQ(stat((folder + "/root.key").c_str(), &status), 0);
    EXPECT_EQ(status.st_mode & 0777, 0600U);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 1);
    EXPECT_NE(key_under(scratch / "other"), key);
    EXPECT_EQ(key_under(folder), key);
    EXPECT_NE(key_under(folder, test::debug), key);
}

TEST_F(RootKey, LivesUnderTheXdgStateFolder) {
    const test::Variable home("HOME", scratch / "home"), state("XDG_STATE_HOME", nullptr);
    EXPECT_NE(key_under(""), "refused");
    EXPECT_TRUE(std::filesystem::exists(scratch / "home/.local/state/nestedsgx/root.key"));
    const test::Variable chosen("XDG_STATE_HOME", scratch / "xdg");
    EXPECT_NE(key_under(""), "refused");
    EXPECT_TRUE(std::filesystem::exists(scratch / "xdg/nestedsgx/root.key"));
}

TEST_F(RootKey, ThatCannotLastRefusesSealingAndIsNeverReplaced) {
    test::write_file(scratch / "file", "");
    EXPECT_TRUE(contains(errors_of([&] { EXPECT_EQ(key_under(scratch / "file/state"), "refused"); }),
                         "Not a directory"));

    ASSERT_NE(key_under(scratch / "a"), "refused");
    std::string damaged = test::read_file(scratch / "a/root.key");
    damaged[20] ^= 1;
    std::filesystem::copy(scratch / "a", scratch / "b");
    test::write_file(scratch / "b/root.key", damaged);
    EXPECT_TRUE(contains(errors_of([&] { EXPECT_EQ(key_under(scratch / "b"), "refused"); }), "damaged"));
    EXPECT_EQ(test::read_file(scratch / "b/root.key"), damaged);

    chmod((scratch / "a/root.key").c_str(), 0644);
    EXPECT_TRUE(contains(errors_of([&] { EXPECT_EQ(key_under(scratch / "a"), "refused"); }), "chmod 600"));
}

} // namespace
