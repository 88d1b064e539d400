// What a snapshot holds, and what it costs in memory and in reading.
#include "fixture.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <list>
#include <random>
#include <regex>
#include <utility>

namespace {

struct Snapshots : testing::Test {
    std::optional<Enclave> original{std::in_place, NSGX_ENCLAVE_SHEEP, test::release};
    const std::string cell = "/proc/" + std::to_string(test::descendants(getpid(), "nsgx-cell").at(0));
};

/// What all snapshots take, or nothing if the monitor's descriptors are hidden from this user.
std::optional<uint64_t> size_of_snapshots() {
    const pid_t monitor = test::descendants(getpid(), "nsgx-monitor").at(0);
    std::error_code error;
    uint64_t size = 0;
    for (const auto &entry :
         std::filesystem::directory_iterator("/proc/" + std::to_string(monitor) + "/fd", error)) {
        std::error_code closed;
        struct stat status {};
        if (read_symlink(entry, closed).string().find("nsgx-snapshot") != std::string::npos &&
            stat(entry.path().c_str(), &status) == 0)
            size += status.st_blocks * uint64_t{512};
    }
    return error ? std::nullopt : std::optional(size);
}

uint64_t number_after(const std::string &label, const std::string &path) {
    const std::string text = test::read_file(path);
    return std::stoull(text.substr(text.find(label) + label.size()));
}

TEST_F(Snapshots, CopiesOfCopiesFollowAModelThroughLayersAndNewBases) {
    constexpr size_t size = 40 * mebibyte;
    struct Change {
        size_t first, count, step;
        uint8_t value;
    };
    // A few pieces, none, more pieces than a layer may have, most of the table to zero, and back.
    const Change changes[] = {{5, 3, 100000, 7},       {0, 0, 1, 0},
                              {9, 300, 128 << 10, 3},  {70000, 1, 1, 9},
                              {0, size - 77777, 1, 0}, {12345, 4, mebibyte, 5}};
    std::vector<uint8_t> model(size, 1);
    uint64_t sum = size;
    ASSERT_EQ(make_table(*original, size, 1), SGX_SUCCESS);
    std::list<Copy> line;
    line.emplace_back(*original);
    original.reset();
    for (const auto [first, count, step, value] : changes) {
        ASSERT_EQ(set_bytes(line.back(), first, count, step, value), SGX_SUCCESS);
        uint8_t *bytes = model.data();
        for (size_t index = first, end = first + count * step; index < end; index += step) {
            sum += value - bytes[index];
            bytes[index] = value;
        }
        line.emplace_back(+line.back());
        EXPECT_EQ(value_of(sum_table, line.front()), sum);
        line.pop_front();
        EXPECT_EQ(value_of(sum_table, line.back()), sum);
    }
}

TEST_F(Snapshots, StoreOnlyWhatChangedAndEndWithTheirLastUser) {
    if (!size_of_snapshots())
        GTEST_SKIP() << "looking into the monitor needs CAP_SYS_PTRACE";
    ASSERT_EQ(make_table(*original, 32 * mebibyte, 1), SGX_SUCCESS);
    {
        const Copy first(*original);
        const uint64_t base = size_of_snapshots().value_or(0);
        EXPECT_GE(base, 32 * mebibyte);
        const Copy second(*original);
        EXPECT_EQ(size_of_snapshots(), base);
        ASSERT_EQ(set_bytes(*original, 0, 2, mebibyte, 2), SGX_SUCCESS);
        const Copy third(*original);
        EXPECT_GT(size_of_snapshots(), base);
        EXPECT_LT(size_of_snapshots(), base + mebibyte);
    }
    original.reset();
    EXPECT_EQ(size_of_snapshots(), 0U);
}

TEST_F(Snapshots, OfOneOriginalFollowAModelThroughWritesAndFreeing) {
    std::mt19937 chance(1);
    std::vector<uint8_t> model;
    uint64_t sum = 0;
    std::list<std::pair<Copy, uint64_t>> copies;
    for (int step = 0; step < 60; step++) {
        // The heap gives a large table's pages back when it is freed, and calloc relies on their being zero.
        if (step % 5 == 0) {
            model.assign((1 + chance() % 40) * mebibyte, step % 2 == 0 ? 3 : 0);
            ASSERT_EQ(make_table(*original, model.size(), model[0]), SGX_SUCCESS);
            sum = model.size() * model[0];
        } else {
            const size_t first = chance() % (model.size() / 2), count = chance() % 8, gap = model.size() / 16;
            const auto value = static_cast<uint8_t>(chance() % 4);
            ASSERT_EQ(set_bytes(*original, first, count, gap, value), SGX_SUCCESS);
            for (size_t index = 0; index < count; index++)
                sum += value - std::exchange(model[first + index * gap], value);
        }
        if (step < 6 || chance() % 3 == 0)
            continue;
        copies.emplace_back(+*original, sum);
        if (copies.size() == 3) {
            EXPECT_EQ(value_of(sum_table, copies.front().first), copies.front().second) << step;
            copies.pop_front();
        }
    }
    EXPECT_EQ(value_of(sum_table, *original), sum);
}

TEST_F(Snapshots, NeitherReadNorWriteAHeapThatHasNotChanged) {
    if (!size_of_snapshots())
        GTEST_SKIP() << "looking into a cell needs CAP_SYS_PTRACE";
    ASSERT_EQ(make_table(*original, 64 * mebibyte, 1), SGX_SUCCESS);
    { const Copy first(*original); }
    EXPECT_LT(number_after("wchar:", cell + "/io"), 16 * mebibyte);
    ASSERT_EQ(set_bytes(*original, 0, 2, mebibyte, 2), SGX_SUCCESS);
    const Copy later(*original);
    EXPECT_LT(number_after("rchar:", cell + "/io"), 32 * mebibyte);
    EXPECT_EQ(value_of(sum_table, later), 64 * mebibyte + 2);
}

TEST_F(Snapshots, KeepNothingThatWasFreedAndCannotBeWrittenByTheOriginal) {
    if (!size_of_snapshots())
        GTEST_SKIP() << "looking into a cell needs CAP_SYS_PTRACE";
    ASSERT_EQ(make_table(*original, 100 * mebibyte, 1), SGX_SUCCESS);
    EXPECT_GE(size_of_snapshots(), 100 * mebibyte);
    ASSERT_EQ(make_table(*original, 100, 1), SGX_SUCCESS);
    EXPECT_LT(size_of_snapshots(), 8 * mebibyte);

    const auto maps_it_shared = [&] {
        return std::regex_search(test::read_file(cell + "/maps"), std::regex(" [-rwx]{3}s .*nsgx-snapshot"));
    };
    EXPECT_TRUE(maps_it_shared());
    const Copy copy(*original);
    EXPECT_EQ(value_of(sum_table, *original), 100U);
    EXPECT_FALSE(maps_it_shared());
}

} // namespace
