// Running out of descriptors, processes, memory or disk. Each limit is raised step by step, so that every
// step of an enclave's life is the first to fail once. Each must give an error with its cause, and no harm.
#include "fixture.hpp"

#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <filesystem>
#include <regex>

namespace {

/// Creates, calls, lends, seals and destroys. Returns the first failure.
sgx_status_t live(const std::string &path) {
    sgx_enclave_id_t enclave = 0;
    sgx_status_t status = sgx_create_enclave(path.c_str(), 0, nullptr, nullptr, &enclave, nullptr);
    if (status != SGX_SUCCESS)
        return status;
    static char lent[4096 * 4];
    Blob blob{};
    sgx_status_t sealed = SGX_SUCCESS;
    lent[0] = 0;
    status = touch(enclave, lent, sizeof lent);
    if (status == SGX_SUCCESS) {
        EXPECT_EQ(lent[0], 1);
        status = seal(enclave, &sealed, 1, blob.data());
    }
    EXPECT_EQ(sgx_destroy_enclave(enclave), SGX_SUCCESS);
    return status == SGX_SUCCESS ? sealed : status;
}

struct Shortage {
    const char *name;
    int resource;
    rlim_t step;
    const char *cause; ///< a regular expression
};

void PrintTo(const Shortage &shortage, std::ostream *stream) {
    *stream << shortage.name;
}

/// The fixture only provides files that another user can reach, since root's processes are not limited.
class Exhaustion : public Service, public testing::WithParamInterface<std::tuple<Shortage, const char *>> {
protected:
    /// In a new app. Returns whether the limit was enough.
    bool live_under(rlim_t limit, bool has_monitor) const {
        const Shortage &shortage = std::get<0>(GetParam());
        const std::string output = as_user(carol, [&] {
            if (has_monitor) {
                ASSERT_EQ(live(tenant), SGX_SUCCESS);
            }
            rlimit before{};
            getrlimit(shortage.resource, &before);
            const rlimit lower{limit + in_use(shortage.resource), before.rlim_max};
            testing::internal::CaptureStderr();
            ASSERT_EQ(setrlimit(shortage.resource, &lower), 0);
            const sgx_status_t status = live(tenant);
            setrlimit(shortage.resource, &before);

            const std::string log = testing::internal::GetCapturedStderr();
            EXPECT_TRUE(status == SGX_SUCCESS || std::regex_search(log, std::regex(shortage.cause)))
                << "at " << limit << ", status " << std::hex << status << ": " << log;
            EXPECT_EQ(live(tenant), SGX_SUCCESS) << "after a limit of " << limit;
            EXPECT_TRUE(test::eventually([] { return test::descendants(getpid(), "nsgx-cell").empty(); }));
            printf("%s", status == SGX_SUCCESS ? "enough" : "");
        });
        // Until they are reaped, the app's orphans count as its user's processes.
        while (waitpid(-1, nullptr, __WALL) > 0)
            continue;
        return output.ends_with("enough");
    }

    static rlim_t in_use(int resource) {
        return resource == RLIMIT_AS ? std::stoul(test::read_file("/proc/self/statm")) * 4096 : 0;
    }

    /// A user for this test alone, whose processes no other test adds to.
    const uid_t carol = 1'000'000 + getpid();
};

TEST_P(Exhaustion, GivesAnErrorThatNamesIt) {
    const auto &[shortage, mode] = GetParam();
    const test::Variable monitor_choice("NSGX_MONITOR", "on-demand"), mode_choice("NSGX_MODE", mode),
        keys("NSGX_STATE_DIR", home_of(carol)), verbose("NSGX_LOG", "1");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    for (const bool has_monitor : {false, true}) {
        // The other limits start a new monitor when they change.
        if (has_monitor && shortage.resource != RLIMIT_NOFILE)
            break;
        int steps = 1;
        while (!live_under(steps * shortage.step, has_monitor))
            ASSERT_LT(++steps, 64) << "no limit is enough";
        EXPECT_GT(steps, 1);
    }
}

INSTANTIATE_TEST_SUITE_P(
    Of, Exhaustion,
    testing::Combine(
        testing::Values(Shortage{"descriptors", RLIMIT_NOFILE, 1, "Too many open files|descriptors"},
                        Shortage{"processes", RLIMIT_NPROC, 1, "temporarily unavailable"},
                        Shortage{"addresses", RLIMIT_AS, 48 << 20, "allocate memory|out of memory"},
                        Shortage{"data", RLIMIT_DATA, 8 << 20, "allocate memory|of memory"}),
        testing::Values("isolated", "shared")),
    [](auto test) { return std::get<0>(test.param).name + std::string("_") + std::get<1>(test.param); });

TEST(FullDisk, RefusesSealingRatherThanUseAKeyThatWasNotStored) {
    constexpr int no_namespace = 77;
    const test::Scratch disk;
    const test::Variable keys("NSGX_STATE_DIR", disk / "state"), verbose("NSGX_LOG", "1");
    const test::Outcome outcome = test::run_forked([&] {
        if (unshare(CLONE_NEWNS) != 0 || mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
            mount("small", disk.path().c_str(), "tmpfs", 0, "size=4k,mode=700") != 0)
            return no_namespace;
        test::write_file(disk / "ballast", std::string(4096, 'x'));
        EXPECT_EQ(live(NSGX_ENCLAVE_TENANT), SGX_ERROR_SERVICE_UNAVAILABLE);
        EXPECT_TRUE(std::filesystem::is_empty(disk / "state"));

        std::filesystem::remove(disk / "ballast");
        EXPECT_EQ(test::run_forked([] { return live(NSGX_ENCLAVE_TENANT) != SGX_SUCCESS; }).status, 0);
        return testing::Test::HasFailure() ? 1 : 0;
    });
    if (outcome.status == no_namespace)
        GTEST_SKIP() << "this user cannot mount a small disk";
    EXPECT_EQ(outcome.status, 0) << outcome.output;
    EXPECT_PRED_FORMAT2(IsSubstring, "No space left on device", outcome.errors);
}

} // namespace
