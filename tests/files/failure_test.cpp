// What is left when the app dies, or the disk fails, at each write in turn.
#include "fixture.hpp"
#include "support/process.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

files_test::Disk files_test::disk;

// The linker sends libsgx_uprotected_fs here. A short write makes it come back for each page, as a kernel
// may stop between any two.
extern "C" ssize_t __real_pwrite(int descriptor, const void *bytes, size_t size, off_t offset);
extern "C" ssize_t __wrap_pwrite(int descriptor, const void *bytes, size_t size, off_t offset) {
    using files_test::disk;
    if (!disk.before_write)
        return __real_pwrite(descriptor, bytes, size, offset);
    int error = disk.before_write();
    ssize_t written = 0;
    if (!error || disk.lands_anyway)
        written = __real_pwrite(descriptor, bytes, std::min(size, files_test::node_size), offset);
    if (!error)
        return written;
    errno = error;
    return -1;
}

namespace files_test {
namespace {

struct Step {
    size_t offset;
    std::string data;
    bool flush;
};

/// Each kind of commit: the header alone, new nodes alone, both new and old, and one that the cache forces.
const std::vector<Step> steps = {
    {0, random_bytes(1000, 1), true},
    {1000, random_bytes(9000, 2), true},
    {2000, random_bytes(15000, 3), true},
    {17000, random_bytes(50 * node_size, 4), true},
    {500, random_bytes(51 * node_size, 5), false},
    {8000, random_bytes(100, 6), true},
};

/// The content before each step, and after the last.
std::vector<std::string> make_versions() {
    std::vector<std::string> all(1);
    for (const Step &step : steps)
        all.push_back(std::string(all.back()).replace(step.offset, step.data.size(), step.data));
    return all;
}
const std::vector<std::string> versions = make_versions();

/// Whether the content is what the first `flushed` steps made, then some unbroken part of the rest.
bool keeps_steps(const std::string &content, size_t flushed) {
    for (size_t step = flushed; step < steps.size(); step++) {
        const std::string &before = versions[step], &after = versions[step + 1];
        size_t cut =
            std::mismatch(content.begin(), content.end(), after.begin(), after.end()).first - content.begin();
        if (content == after.substr(0, cut) + before.substr(std::min(cut, before.size())))
            return true;
    }
    return content == versions.back();
}

/// Runs `work` in a new process with its own enclave, and kills that at its nth write. False if it finished.
bool kill_at_write(int number, const std::function<void(const Enclave &)> &work) {
    test::Outcome outcome = test::run_forked([&] {
        disk.before_write = [&] { return number-- == 0 ? raise(SIGKILL) : 0; };
        work(Enclave());
        return 0;
    });
    bool killed = outcome.status == 128 + SIGKILL;
    EXPECT_TRUE(killed || outcome.status == 0) << outcome.errors;
    return killed;
}

bool needs_recovery(const std::string &path) {
    std::string raw = raw_bytes(path);
    return raw.size() >= node_size && raw[recovery_mark_offset] == 1;
}

TEST_F(Files, KeepAllThatWasFlushedWhenTheAppIsKilled) {
    auto *flushed = static_cast<size_t *>(
        mmap(nullptr, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    auto work = [&](const Enclave &own) {
        Stream stream(own, path, "w+");
        for (size_t i = 0; i < steps.size(); i++) {
            stream.seek(static_cast<int64_t>(steps[i].offset));
            stream.write(steps[i].data);
            if (steps[i].flush && stream.flush() == 0)
                *flushed = i + 1;
        }
    };

    ASSERT_TRUE(kill_at_write(0, work));
    EXPECT_EQ(try_load().error, ENOENT) << "it died before there was a file";
    int recoveries = 0;
    for (int number = 1; *flushed = 0, kill_at_write(number, work); number++) {
        recoveries += needs_recovery(path);
        ASSERT_TRUE(keeps_steps(load(), *flushed)) << "killed at write " << number;

        // What the dead writer left behind must not get in the next one's way.
        std::string expected = load() + steps[1].data;
        Stream(enclave, path, "a").write(steps[1].data);
        ASSERT_TRUE(load() == expected) << "killed at write " << number;
    }
    EXPECT_EQ(*flushed, steps.size());
    EXPECT_GT(recoveries, 48);
    munmap(flushed, sizeof *flushed);
}

TEST_F(Files, KeepMostOfWhatWasNeverFlushed) {
    for (uint64_t size : {250000, 7000000}) {
        test::run_forked([&] {
            Enclave own;
            Stream stream(own, path, "w");
            stream.call(write_indices, size / 8);
            return raise(SIGKILL);
        });
        uint64_t kept = 8 * Stream(enclave, path, "r").call(read_indices);
        EXPECT_LT(size - kept, std::min<uint64_t>(size / 2, (2 << 20) + 48 * node_size)) << size;
    }
}

/// A file whose writer died with all nodes replaced, just before the new header.
class InterruptedFiles : public Files {
protected:
    void SetUp() override {
        store(content);
        std::string stored, stored_journal;
        disk.before_write = [&] {
            stored = raw_bytes(path);
            stored_journal = raw_bytes(journal);
            return 0;
        };
        Stream(enclave, path, "r+").write(random_bytes(content.size(), 2));
        disk = {};
        file_bytes = stored;
        journal_bytes = stored_journal;
        restore();
        ASSERT_TRUE(needs_recovery(path));
    }

    void restore() {
        set_raw_bytes(path, file_bytes);
        set_raw_bytes(journal, journal_bytes);
    }

    const std::string content = random_bytes(20000);
    std::string file_bytes, journal_bytes;
};

TEST_F(InterruptedFiles, SurviveDeathDuringRecovery) {
    int number = 0;
    while (kill_at_write(number, [&](const Enclave &own) { Stream(own, path, "r").close(); })) {
        ASSERT_TRUE(load() == content) << "killed at write " << number;
        EXPECT_FALSE(std::filesystem::exists(journal));
        restore();
        number++;
    }
    EXPECT_EQ(number, 7) << "five data nodes, a branch and the header";
}

TEST_F(InterruptedFiles, AreLeftAloneUnlessTheJournalIsWhole) {
    std::string misdirected = journal_bytes;
    misdirected[3] = 1;
    for (const std::string &broken : {std::string(), journal_bytes.substr(0, 8 + node_size),
                                      journal_bytes.substr(0, journal_bytes.size() - 1), misdirected}) {
        set_raw_bytes(journal, broken);
        EXPECT_EQ(Stream(enclave, path, "a").open_error(), SGX_ERROR_FILE_RECOVERY_NEEDED);
        EXPECT_TRUE(raw_bytes(path) == file_bytes && raw_bytes(journal) == broken);
    }
    std::filesystem::remove(journal);
    EXPECT_EQ(try_load().error, SGX_ERROR_FILE_RECOVERY_NEEDED);
    restore();
    EXPECT_TRUE(load() == content);
}

TEST_F(InterruptedFiles, AreNotTrustedToAnAlteredJournal) {
    journal_bytes[100] ^= 1;
    restore();
    EXPECT_EQ(try_load().error, SGX_ERROR_MAC_MISMATCH);
}

/// The parameter says whether the write that is reported as failed reaches the disk all the same.
class FailingDisk : public Files, public testing::WithParamInterface<bool> {
protected:
    /// Lets that many writes pass, and fails the rest.
    void fill_after(int count) {
        disk = {[count]() mutable { return count-- > 0 ? 0 : ENOSPC; }, GetParam()};
    }

    /// Runs the steps, calling `on_error` at each failure. It stops there unless that gives true.
    void run_steps(Stream &stream, const std::function<bool()> &on_error) {
        flushed = 0;
        for (size_t i = 0; i < steps.size(); i++) {
            stream.seek(static_cast<int64_t>(steps[i].offset));
            std::string_view left = steps[i].data;
            while (left.remove_prefix(stream.write(left)), !left.empty()) {
                if (!on_error())
                    return;
            }
            if (steps[i].flush && stream.flush() != 0 && !on_error())
                return;
            flushed = steps[i].flush ? i + 1 : flushed;
        }
    }

    size_t flushed = 0;
};

TEST_P(FailingDisk, LosesNothingOnceThereIsRoomAgain) {
    int number = 0;
    for (bool failed = true; failed; number++) {
        SCOPED_TRACE(number);
        failed = false;
        disk = {};
        Stream stream(enclave, path, "w+");
        fill_after(number);
        run_steps(stream, [&] {
            int error = stream.error();
            EXPECT_TRUE(error == ENOSPC || error == SGX_ERROR_FILE_CANT_WRITE_RECOVERY_FILE) << error;
            EXPECT_EQ(stream.write("refused"), 0U);
            stream.clear_error();
            EXPECT_NE(stream.error(), 0) << "the disk is still full";
            disk = {};
            stream.clear_error();
            failed = true;
            return stream.error() == 0;
        });
        ASSERT_EQ(stream.close(), 0);
        ASSERT_TRUE(load() == versions.back());
    }
    EXPECT_GT(number, 150);
}

TEST_P(FailingDisk, KeepsAllThatWasFlushedIfItNeverRecovers) {
    for (int number = 0; flushed < steps.size(); number++) {
        Stream stream(enclave, path, "w+");
        fill_after(number);
        run_steps(stream, [] { return false; });
        // Closing tries once more, gets a little further, and must do no harm either.
        fill_after(number % 3);
        stream.close();
        disk = {};
        ASSERT_TRUE(keeps_steps(load(), flushed)) << number;
    }
}

TEST_P(FailingDisk, FailsCreation) {
    fill_after(0);
    EXPECT_EQ(Stream(enclave, path, "w").open_error(), ENOSPC);
    disk = {};
    EXPECT_EQ(Stream(enclave, path, "a").write("text"), 4U);
    EXPECT_EQ(load(), "text");
}

INSTANTIATE_TEST_SUITE_P(WriteLands, FailingDisk, testing::Bool());

} // namespace
} // namespace files_test
