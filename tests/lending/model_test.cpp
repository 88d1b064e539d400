// Random programs, run at once on memory that app and enclave both use and on a model in plain memory.
//
// A seed fixes what each thread does, though not how they interleave. No outcome depends on that, because
// each byte has one owner, or is only ever counted up. --gtest_random_seed=N tries other programs.
#include "fixtures.hpp"

#include <algorithm>
#include <deque>
#include <random>

namespace {

// Neighbouring bytes of the common pages belong to different lanes, whose number is prime to a word's size.
constexpr size_t worker_count = 4;
constexpr size_t bystander_lane = worker_count;    // an app thread that never makes a call
constexpr size_t resident_lane = worker_count + 1; // an enclave thread that never leaves
constexpr size_t counted_lane = worker_count + 2;  // every worker, but only from inside the enclave
constexpr size_t lane_count = worker_count + 3;

/// Each worker also has pages of its own to remap. They adjoin the next one's, which lending reads ahead
/// into.
constexpr size_t own_page_count = 24;

struct Scale {
    size_t common_page_count;
    size_t batch_count; ///< for each worker
    bool sweeps;        ///< whether each batch begins by writing to every common page
};

class World {
public:
    explicit World(const Scale &size)
        : scale(size), real_(scale.common_page_count + worker_count * own_page_count),
          model_(real_.size() / page_size) {}

    uint8_t *common() const { return real_.bytes(); }
    size_t common_size() const { return scale.common_page_count * page_size; }
    uint8_t *own_pages(size_t worker) const {
        return common() + common_size() + worker * own_page_count * page_size;
    }
    uint8_t *model_of(const uint8_t *real) const { return model_.bytes() + (real - real_.bytes()); }

    uint64_t perform_on_model(access_run run) const {
        run.first = model_of(run.first);
        return access_perform(run);
    }

    void perform_in_app(const access_run &run) const {
        EXPECT_EQ(access_perform(run), perform_on_model(run)) << "the app read something wrong";
    }

    void expect_as_model(const uint8_t *start, size_t size) const {
        if (memcmp(start, model_of(start), size) == 0)
            return;
        const size_t offset = std::mismatch(start, start + size, model_of(start)).first - common();
        ADD_FAILURE() << "the byte at offset " << offset << " is wrong; lane " << offset % lane_count;
    }

    access_run whole_lane(size_t lane, uint64_t scattered, uint64_t seed) const {
        return {common() + lane, lane_count, common_size() / lane_count, scattered, seed, ACCESS_UPDATE};
    }

    const Scale scale;
    const test::Enclave enclave{enclave_file};

private:
    Pages real_, model_;
};

class Worker {
public:
    Worker(const World &world, size_t index, uint64_t seed)
        : world_(world), index_(index), random_(seed), batches_left_(world.scale.batch_count) {}

    void run() {
        while (has_work()) {
            call();
            act_in_app();
        }
    }

    /// The OCALL.
    access_batch take_report(uint64_t hash) {
        EXPECT_EQ(hash, expected_hash_) << "the enclave read something wrong, " << batches_left_
                                        << " batches before the end of worker " << index_;
        act_in_app();
        if (one_in(30))
            std::this_thread::sleep_for(std::chrono::microseconds(below(2000)));
        if (depth_ < 4 && one_in(5))
            call();
        return one_in(3) ? access_batch{} : plan_batch();
    }

    void check_own_pages() {
        for (size_t page = 0; page < own_page_count; page++)
            if (states_[page] >= read_only)
                world_.expect_as_model(own_page(page), page_size);
    }

private:
    enum State {
        inaccessible,
        read_only,
        writable
    };

    uint64_t below(uint64_t limit) { return random_() % limit; }
    bool one_in(uint64_t count) { return below(count) == 0; }
    bool has_work() const { return batches_left_ > 0 && !testing::Test::HasFailure(); }
    uint8_t *own_page(size_t page) const { return world_.own_pages(index_) + page * page_size; }

    void call() {
        access_batch batch = plan_batch();
        depth_++;
        EXPECT_EQ(converse(world_.enclave, this, &batch), SGX_SUCCESS);
        depth_--;
    }

    access_batch plan_batch() {
        if (!has_work())
            return {};
        batches_left_--;
        access_batch batch{1 + below(ACCESS_BATCH_SIZE), {}};
        expected_hash_ = 0;
        for (size_t index = 0; index < batch.count; index++) {
            batch.runs[index] = index == 0 && world_.scale.sweeps ? plan_sweep() : plan_run(true);
            expected_hash_ += world_.perform_on_model(batch.runs[index]);
        }
        return batch;
    }

    access_run plan_sweep() {
        const size_t stride = page_size / lane_count * lane_count;
        return {world_.common() + index_, stride, world_.common_size() / stride, 0, random_(), ACCESS_UPDATE};
    }

    /// A stretch of those bytes: often a few near the start, whose page thus stays hot.
    access_run plan_within(uint8_t *first, uint64_t stride, uint64_t count, access_kind kind) {
        const uint64_t start = below(one_in(2) ? std::min<uint64_t>(count, 1000) : count);
        const uint64_t length = 1 + below(std::min<uint64_t>(count - start, one_in(2) ? 16 : 30000));
        return {first + start * stride, stride, length, one_in(2) ? 1 + below(20) : 0, random_(), kind};
    }

    access_run plan_run(bool for_enclave) {
        const auto kind = static_cast<access_kind>(below(ACCESS_COUNT));
        const State needed = kind == ACCESS_READ ? read_only : writable;
        const size_t first = below(one_in(2) ? 3 : own_page_count);
        if (one_in(2) && states_[first] >= needed) {
            size_t end = first + 1;
            while (end < own_page_count && states_[end] >= needed)
                end++;
            return plan_within(own_page(first), 1, (end - first) * page_size, kind);
        }
        const bool counts = for_enclave && one_in(4);
        return plan_within(world_.common() + (counts ? counted_lane : index_), lane_count,
                           world_.common_size() / lane_count, counts ? ACCESS_COUNT : kind);
    }

    void act_in_app() {
        while (one_in(2))
            world_.perform_in_app(plan_run(false));
        if (one_in(3))
            change_page(below(one_in(2) ? 3 : own_page_count));
    }

    void change_page(size_t page) {
        uint8_t *start = own_page(page);
        const State state = one_in(2) ? writable : one_in(3) ? inaccessible : read_only;
        const int protection = state == writable    ? PROT_READ | PROT_WRITE
                               : state == read_only ? PROT_READ
                                                    : PROT_NONE;
        if (one_in(2)) {
            ASSERT_EQ(mprotect(start, page_size, protection), 0);
        } else {
            // A real hole could be taken by another thread's mmap, so the old page is unmapped by replacing
            // it.
            const int sharing = one_in(3) ? MAP_SHARED : MAP_PRIVATE;
            ASSERT_EQ(mmap(start, page_size, protection, sharing | MAP_ANONYMOUS | MAP_FIXED, -1, 0), start);
            memset(world_.model_of(start), 0, page_size);
        }
        states_[page] = state;
    }

    const World &world_;
    size_t index_;
    std::mt19937_64 random_;
    size_t batches_left_;
    std::vector<State> states_ = std::vector(own_page_count, writable);
    uint64_t expected_hash_ = 0;
    int depth_ = 0;
};

void reside(const World &world, uint64_t seed, const uint64_t *stop) {
    access_run run = world.whole_lane(resident_lane, 8, seed);
    run.count = std::min<uint64_t>(run.count, 32 * page_size / lane_count);
    uint64_t hash = 0, rounds = 0;
    ASSERT_EQ(repeat_until(world.enclave, &hash, run, stop, &rounds), SGX_SUCCESS);
    for (; rounds > 0; rounds--, run.seed++)
        hash -= world.perform_on_model(run);
    EXPECT_EQ(hash, 0U) << "the resident thread read something wrong";
}

void stand_by(const World &world, uint64_t seed, const uint64_t *stop) {
    for (; read_word(stop) == 0 && !testing::Test::HasFailure(); seed++) {
        access_run run = world.whole_lane(bystander_lane, 2000, seed);
        if (seed % 2 == 0)
            run.count = page_size / lane_count;
        world.perform_in_app(run);
        std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
}

void check_program(const Scale &scale, uint64_t seed) {
    seed += 1000 * testing::GTEST_FLAG(random_seed);
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Log log;
    const World world(scale);
    std::mt19937_64 seeds(seed);

    uint64_t stop = 0;
    std::jthread resident(reside, std::cref(world), seeds(), &stop);
    std::jthread bystander(stand_by, std::cref(world), seeds(), &stop);
    std::deque<Worker> workers;
    std::vector<std::jthread> threads;
    for (size_t index = 0; index < worker_count; index++)
        threads.emplace_back(&Worker::run, &workers.emplace_back(world, index, seeds()));
    threads.clear();
    write_word(&stop, 1);
    resident.join();
    bystander.join();

    world.expect_as_model(world.common(), world.common_size());
    for (Worker &worker : workers)
        worker.check_own_pages();
    // Lanes share words, so on a machine that stalls for a second they look like a lock. That is said once.
    std::string text = log.text();
    if (text.starts_with("nsgx: app and enclave keep writing to the word"))
        text.erase(0, text.find('\n') + 1);
    EXPECT_EQ(text, "") << "no write was lost, and none clashed";
}

class LendingModel : public testing::TestWithParam<const char *> {
    test::Variable mode_{"NSGX_MODE", GetParam()};
};

TEST_P(LendingModel, CrowdedPages) {
    check_program({2, 400, false}, 1);
}

TEST_P(LendingModel, MorePagesThanStayHot) {
    check_program({200, 150, false}, 2);
}

TEST_P(LendingModel, MorePagesThanMayBeLent) {
    check_program({20000, 2, true}, 3);
}

INSTANTIATE_TEST_SUITE_P(, LendingModel, testing::Values("isolated", "shared"),
                         [](const auto &info) { return info.param; });

} // namespace

void report_batch(void *worker, uint64_t hash, access_batch *next) {
    *next = static_cast<Worker *>(worker)->take_report(hash);
}
