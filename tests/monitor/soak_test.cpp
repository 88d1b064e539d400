// Threads that create, call, crash, fork and kill at random. Between rounds all is at rest, and what the app
// and the monitor hold is counted. NSGX_SOAK_SECONDS says how long each test goes on.
#include "fixture.hpp"

#include <dirent.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <malloc.h>
#include <random>
#include <thread>

namespace {

using namespace std::chrono_literals;
using Random = std::minstd_rand;

constexpr int thread_count = 12;

/// What the threads of one round share.
struct Round {
    std::string path;
    sgx_enclave_id_t common = 0;
    bool has_kills = false;
    std::atomic<bool> is_over = false;

    /// Whether the status is the wanted one. Nothing but a kill excuses another.
    bool gives(sgx_status_t status, sgx_status_t wanted = SGX_SUCCESS) const {
        EXPECT_TRUE(status == wanted || (has_kills && status == SGX_ERROR_ENCLAVE_LOST))
            << std::hex << status << " in place of " << wanted;
        return status == wanted;
    }

    bool with_new_enclave(const std::function<bool(sgx_enclave_id_t)> &body) const {
        sgx_enclave_id_t enclave = 0;
        if (!gives(sgx_create_enclave(path.c_str(), 0, nullptr, nullptr, &enclave, nullptr)))
            return false;
        const bool result = body(enclave);
        EXPECT_EQ(sgx_destroy_enclave(enclave), SGX_SUCCESS);
        return result;
    }
};

// Each action returns whether it ran to its end.

bool call_in_every_way(const Round &round, Random &random) {
    return round.with_new_enclave([&](sgx_enclave_id_t enclave) {
        const int number = static_cast<int>(random() % 50);
        std::vector<char> lent(4096 * 8);
        Blob blob{};
        sgx_status_t sealed{};
        int sum = 0, opened = 0;
        if (!round.gives(sum_of_doubles(enclave, &sum, number)) || !round.gives(wait_in_app(enclave)) ||
            !round.gives(touch(enclave, lent.data(), lent.size())) ||
            !round.gives(seal(enclave, &sealed, number, blob.data())) ||
            !round.gives(unseal(enclave, &opened, blob.data())))
            return false;
        EXPECT_EQ(sum, number * (number + 1));
        EXPECT_EQ(std::ranges::count(lent, 1), 8);
        EXPECT_EQ(opened, number);
        return true;
    });
}

bool compete_for_threads(const Round &round, Random &) {
    for (int count = 0; count < 20; count++)
        if (const sgx_status_t status = wait_in_app(round.common);
            status != SGX_ERROR_OUT_OF_TCS && !round.gives(status))
            return false;
    return true;
}

bool crash(const Round &round, Random &) {
    return round.with_new_enclave([&](sgx_enclave_id_t enclave) {
        return round.gives(touch(enclave, nullptr, 1), SGX_ERROR_ENCLAVE_CRASHED) &&
               round.gives(try_call(enclave), SGX_ERROR_ENCLAVE_CRASHED);
    });
}

bool destroy_under_a_caller(const Round &round, Random &random) {
    std::jthread caller;
    return round.with_new_enclave([&](sgx_enclave_id_t enclave) {
        caller = std::jthread([enclave] {
            sgx_status_t status = SGX_SUCCESS;
            for (int sum = 0; status == SGX_SUCCESS; usleep(100))
                status = sum_of_doubles(enclave, &sum, 10);
            EXPECT_TRUE(status == SGX_ERROR_ENCLAVE_LOST || status == SGX_ERROR_INVALID_ENCLAVE_ID) << status;
        });
        usleep(random() % 2000);
        return true;
    });
}

bool fork_an_app(const Round &round, Random &random, bool is_killed) {
    const pid_t child = fork();
    if (child == 0) {
        const bool worked =
            try_call(round.common) == SGX_ERROR_ENCLAVE_LOST && call_in_every_way(round, random);
        _exit(worked ? 0 : 1);
    }
    if (child < 0) {
        ADD_FAILURE() << "cannot fork";
        return false;
    }
    if (is_killed) {
        usleep(random() % 10000);
        kill(child, SIGKILL);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_TRUE(status == 0 || (is_killed && status == SIGKILL) || (round.has_kills && status == 1 << 8))
        << status;
    return status == (is_killed ? SIGKILL : 0);
}

const struct Action {
    const char *name;
    bool (*run)(const Round &, Random &);
} actions[] = {
    {"call", call_in_every_way},
    {"compete", compete_for_threads},
    {"crash", crash},
    {"destroy", destroy_under_a_caller},
    {"fork", [](const Round &round, Random &random) { return fork_an_app(round, random, false); }},
    {"fork-and-kill", [](const Round &round, Random &random) { return fork_an_app(round, random, true); }},
};

struct Holdings {
    long descriptors = 0, threads = 0, mappings = 0, private_kib = 0;
};

long entries_in(const std::string &folder) {
    DIR *listing = opendir(folder.c_str());
    long count = -2;
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

/// Only root may list the descriptors and mappings of a monitor.
Holdings holdings_of(pid_t process) {
    const std::string folder = "/proc/" + std::to_string(process),
                      status = test::read_file(folder + "/status");
    Holdings holdings{.threads = entries_in(folder + "/task"),
                      .private_kib = std::stol(status.substr(status.find("RssAnon:") + 8))};
    if (process == getpid() || geteuid() == 0) {
        holdings.descriptors = entries_in(folder + "/fd");
        holdings.mappings = std::ranges::count(test::read_file(folder + "/maps"), '\n');
    }
    return holdings;
}

/// The C library keeps some stacks and arenas for reuse, so those two counts settle only within a margin.
void expect_no_growth(const char *name, pid_t process, const Holdings &before) {
    Holdings now;
    EXPECT_TRUE(test::eventually([&] {
        now = holdings_of(process);
        return now.descriptors <= before.descriptors && now.threads <= before.threads &&
               now.mappings <= before.mappings + 64 && now.private_kib <= before.private_kib + 4096;
    })) << name;
    printf("%s: descriptors %ld -> %ld, threads %ld -> %ld, mappings %ld -> %ld, private KiB %ld -> %ld\n",
           name, before.descriptors, now.descriptors, before.threads, now.threads, before.mappings,
           now.mappings, before.private_kib, now.private_kib);
}

class Soak {
public:
    /// `service` is 0 for a monitor on demand.
    Soak(std::string path, pid_t service) : path_(std::move(path)), service_(service) {}

    void run() {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        when_waiting = [] { usleep(100); };
        const char *setting = getenv("NSGX_SOAK_SECONDS");
        const int ticks = setting ? std::stoi(setting) * 1s / tick : 0;
        const int rounds = std::max(ticks / longest_round, 8);
        ticks_in_round_ = std::max(ticks / rounds, 3);

        // One monitor lives through the second half, or its deaths would hide its leaks.
        Holdings app, monitor;
        for (int index = 0; index < rounds && !testing::Test::HasFailure(); index++) {
            const bool spares_monitor = service_ || index >= rounds / 2 || index % 2 == 0;
            run_round(index % 4 == 0 ? nullptr : spares_monitor ? "nsgx-cell" : "nsgx-monitor");
            if (index == rounds / 8)
                app = holdings_of(getpid());
            if (index == rounds * 5 / 8)
                monitor = holdings_of(come_to_rest());
        }
        expect_no_growth("monitor", come_to_rest(), monitor);
        expect_no_growth("app", getpid(), app);
        printf("%d rounds, %d kills\n", rounds, kills_);
        for (size_t index = 0; index < std::size(actions); index++) {
            printf("%s: %d\n", actions[index].name, finished_[index].load());
            EXPECT_TRUE(finished_[index] > 0 || !setting) << actions[index].name;
        }
    }

private:
    static constexpr auto tick = 50ms;
    static constexpr int longest_round = 5s / tick;

    void work(const Round &round, unsigned seed, std::atomic<const char *> &doing) {
        Random random(seed);
        do {
            const size_t choice = random() % std::size(actions);
            doing = actions[choice].name;
            finished_[choice] += actions[choice].run(round, random);
            usleep(random() % pause_limit_);
        } while (!round.is_over);
        doing = nullptr;
    }

    void run_round(const char *victims) {
        {
            const Enclave common(path_, test::release);
            Round round{path_, common, victims != nullptr};
            std::atomic<const char *> doing[thread_count];
            std::vector<std::jthread> threads;
            for (auto &activity : doing) {
                activity = "starting";
                threads.emplace_back(&Soak::work, this, std::cref(round), random_(), std::ref(activity));
            }
            for (int count = 0; count < ticks_in_round_; count++) {
                std::this_thread::sleep_for(tick);
                if (victims && count % 2 == 0)
                    kill_one(victims);
            }
            round.is_over = true;
            for (const auto &activity : doing)
                await_end(activity);
        }
        come_to_rest();
    }

    void kill_one(const char *name) {
        const std::vector<pid_t> found = test::descendants(getpid(), name);
        if (!found.empty())
            kills_ += kill(found[random_() % found.size()], SIGKILL) == 0;
    }

    /// In ticks, not by the clock, so that a stopped or suspended machine is no hang.
    static void await_end(const std::atomic<const char *> &activity) {
        for (int count = 0; const char *name = activity; count++) {
            if (count == 60s / 5ms) {
                fprintf(stderr, "a thread hangs in '%s'\n", name);
                abort();
            }
            std::this_thread::sleep_for(5ms);
        }
    }

    /// Expects that only the monitor is left, with its keeper, and returns it.
    pid_t come_to_rest() const {
        EXPECT_EQ(try_call(Enclave(path_, test::release)), SGX_SUCCESS);
        EXPECT_TRUE(test::eventually([&] {
            // Killed apps leave their keepers to this process.
            while (waitpid(-1, nullptr, WNOHANG) > 0)
                continue;
            return test::descendants(getpid()).size() == (service_ ? 1 : 2);
        })) << test::run({"ps", "-o", "pid,ppid,stat,wchan,comm", "-C", "nsgx-cell,nsgx-keeper,nsgx-monitor"})
                   .output;
        const pid_t monitor = service_ ? service_ : test::descendants(getpid(), "nsgx-monitor").at(0);
        EXPECT_TRUE(
            test::eventually([&] { return test::zombies_of(monitor) + test::zombies_of(getpid()) == 0; }));
        malloc_trim(0);
        return monitor;
    }

    const std::string path_;
    const pid_t service_;
    const unsigned pause_limit_ = getenv("NSGX_SOAK_SECONDS") ? 400'000 : 20'000;
    Random random_{static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed())};
    int ticks_in_round_ = 0;
    int kills_ = 0;
    std::atomic<int> finished_[std::size(actions)] = {};
};

void soak(const char *mode, const std::string &path, pid_t service) {
    const test::Variable chosen("NSGX_MODE", mode), silence("NSGX_LOG", "0");
    Soak(path, service).run();
}

TEST(Soak, Isolated) {
    soak("isolated", NSGX_ENCLAVE_TENANT, 0);
}

TEST(Soak, Shared) {
    soak("shared", NSGX_ENCLAVE_TENANT, 0);
}

TEST_F(Service, Soak) {
    start();
    soak("isolated", tenant, service->pid());
}

} // namespace
