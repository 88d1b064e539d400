// The functions of sgx_tprotected_fs.h, one behaviour at a time and then against a plain file.
#include "fixture.hpp"
#include "support/process.hpp"

#include <sys/stat.h>

#include <map>
#include <thread>

namespace files_test {
namespace {

TEST_F(Files, KeepEverySizeAroundANodeBoundary) {
    for (size_t boundary : {size_t{1}, inline_size, inline_size + node_size, inline_size + 96 * node_size}) {
        for (size_t size = boundary - 1; size <= boundary + 1; size++) {
            std::string content = random_bytes(size, size);
            store(content);
            EXPECT_TRUE(load() == content) << size;
        }
    }
    EXPECT_FALSE(std::filesystem::exists(journal));
}

TEST_F(Files, HideTheirContent) {
    store(std::string(20000, 'a'));
    EXPECT_EQ(raw_bytes(path).find("aaaaaaaa"), std::string::npos);
    std::string raw = raw_bytes(path);
    EXPECT_NE(raw.substr(2 * node_size, 16), raw.substr(3 * node_size, 16)) << "two nodes share a key";
}

TEST_F(Files, RefuseBadArguments) {
    for (const char *mode : {"", "b", "+", "rw", "r++", "rbb", "x", "rt"})
        EXPECT_EQ(Stream(enclave, path, mode).open_error(), EINVAL) << mode;
    for (uint64_t cache_size : {47 * node_size, 48 * node_size + 1, size_t{1} << 60})
        EXPECT_EQ(Stream(enclave, path, "w", &user_key, cache_size).open_error(), EINVAL) << cache_size;
    EXPECT_EQ(Stream(enclave, "", "w").open_error(), EINVAL);
    EXPECT_EQ(Stream(enclave, folder + "/", "w").open_error(), EINVAL);
    EXPECT_EQ(Stream(enclave, folder + "/" + std::string(300, 'n'), "w").open_error(), ENAMETOOLONG);
    EXPECT_TRUE(std::filesystem::is_empty(folder));

    const uint64_t null = 0;
    EXPECT_EQ(enclave.call(tell_stream, null), -1);
    EXPECT_EQ(enclave.call(seek_stream, null, 0, SEEK_SET), -1);
    EXPECT_EQ(enclave.call(stream_error, null), -1);
    EXPECT_NE(enclave.call(flush_stream, null), 0);
    EXPECT_EQ(enclave.call(write_stream, null, "x", 1, 1), 0U);
}

TEST_F(Files, SayWhyTheyCannotBeOpened) {
    EXPECT_EQ(try_load().error, ENOENT);
    EXPECT_EQ(Stream(enclave, path, "r+").open_error(), ENOENT);
    EXPECT_EQ(Stream(enclave, path + "/below", "w").open_error(), ENOENT);
    EXPECT_EQ(Stream(enclave, folder, "r").open_error(), EISDIR);
    ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
    EXPECT_EQ(try_load().error, EINVAL);

    for (size_t size : {size_t{10}, node_size}) {
        set_raw_bytes(path, std::string(size, 't'));
        EXPECT_EQ(Stream(enclave, path, "a").open_error(), SGX_ERROR_FILE_NOT_SGX_FILE);
        EXPECT_EQ(raw_bytes(path), std::string(size, 't'));
    }
}

TEST_F(Files, MayChangeFolderButNotName) {
    store("text");
    std::filesystem::create_directory(folder + "/elsewhere");
    std::filesystem::copy(path, folder + "/elsewhere/file");
    std::filesystem::copy(path, folder + "/renamed");
    EXPECT_EQ(Stream(enclave, folder + "/elsewhere/file", "r").read_rest(), "text");
    EXPECT_EQ(Stream(enclave, folder + "/renamed", "r").open_error(), SGX_ERROR_FILE_NAME_MISMATCH);
}

TEST_F(Files, FollowTheirMode) {
    Stream(enclave, path, "ab").write("one");
    Stream reader(enclave, path, "rb");
    EXPECT_EQ(reader.write("x"), 0U);
    EXPECT_EQ(reader.error(), EACCES);
    EXPECT_EQ(reader.close(), 0);

    Stream appender(enclave, path, "a");
    EXPECT_EQ(appender.tell(), 3);
    EXPECT_EQ(appender.read(1), "");
    EXPECT_EQ(appender.error(), EACCES);
    appender.close();

    Stream both(enclave, path, "a+");
    EXPECT_EQ(both.read(1), "o");
    EXPECT_EQ(both.write("two"), 3U);
    both.close();
    EXPECT_EQ(load(), "onetwo");

    EXPECT_EQ(Stream(enclave, path, "w+b").read_rest(), "");
    EXPECT_EQ(load(), "");
}

TEST_F(Files, CountWholeItemsAndMarkTheEnd) {
    store("0123456789");
    Stream stream(enclave, path, "r");
    char items[12];
    EXPECT_EQ(stream.call(read_stream, items, 5, 2), 2U);
    EXPECT_FALSE(stream.at_end());
    EXPECT_EQ(stream.seek(0), 0);
    EXPECT_EQ(stream.call(read_stream, items, 4, 3), 2U);
    EXPECT_TRUE(stream.at_end());
    EXPECT_EQ(stream.error(), 0);
    stream.clear_error();
    EXPECT_FALSE(stream.at_end());
}

TEST_F(Files, RefusePositionsOutsideThem) {
    store("0123456789");
    Stream stream(enclave, path, "r+");
    EXPECT_EQ(stream.seek(-4, SEEK_END), 0);
    for (int origin : {SEEK_SET, SEEK_CUR, SEEK_END}) {
        for (int64_t offset : {int64_t{11}, int64_t{-11}, INT64_MAX, INT64_MIN})
            EXPECT_EQ(stream.seek(offset, origin), -1) << offset << " from " << origin;
    }
    EXPECT_EQ(stream.seek(0, 3), -1);
    EXPECT_EQ(stream.error(), EINVAL);
    EXPECT_EQ(stream.read_rest(), "6789");
}

TEST_F(Files, NeverDecryptIntoAppMemory) {
    store("secret");
    Stream stream(enclave, path, "r");
    std::string outside = "------";
    EXPECT_EQ(stream.call(read_unchecked, outside.data(), 1, outside.size()), 0U);
    EXPECT_EQ(outside, "------");
    EXPECT_EQ(stream.call(read_unchecked, nullptr, (size_t{1} << 63) + 1, 2), 0U) << "the size wraps to 2";
    EXPECT_EQ(stream.error(), EINVAL);
    EXPECT_EQ(stream.tell(), 0);
}

TEST_F(Files, HaveOneWriterOrManyReaders) {
    store("text");
    {
        Stream first(enclave, path, "r"), second(enclave, path, "r");
        EXPECT_EQ(second.open_error(), 0);
        EXPECT_EQ(Stream(enclave, path, "r+").open_error(), EWOULDBLOCK);
    }
    Stream writer(enclave, path, "a");
    EXPECT_EQ(writer.open_error(), 0);
    EXPECT_EQ(try_load().error, EWOULDBLOCK);
}

TEST_F(Files, CanBeRemoved) {
    store("text");
    EXPECT_EQ(enclave.call(remove_file, path.c_str()), 0);
    EXPECT_EQ(enclave.call(remove_file, path.c_str()), ENOENT);
}

TEST_F(Files, OpenOnlyUnderTheirKey) {
    Key wrong = user_key;
    wrong[15] ^= 1;
    store("text");
    EXPECT_EQ(try_load(&wrong).error, SGX_ERROR_MAC_MISMATCH);
    EXPECT_EQ(try_load(sealing_key).error, EINVAL);
    EXPECT_EQ(enclave.call(export_key, path.c_str(), wrong.data()), EINVAL);
    store("text", sealing_key);
    EXPECT_EQ(try_load(&user_key).error, EINVAL);
    EXPECT_EQ(Stream(Enclave(), path, "r", sealing_key).read_rest(), "text");
}

TEST_F(Files, FollowAnUpgradeButNotBack) {
    store("old", sealing_key);
    Enclave newer(NEWER_ENCLAVE);
    Stream stream(newer, path, "a+", sealing_key);
    EXPECT_EQ(stream.read_rest(), "old");
    stream.write("new");
    EXPECT_EQ(stream.close(), 0);
    EXPECT_EQ(try_load(sealing_key).error, SGX_ERROR_INVALID_ISVSVN);
}

TEST_F(Files, MoveToAnotherProductByExportAndImport) {
    std::string content = random_bytes(10000);
    store(content, sealing_key);
    Enclave other(OTHER_ENCLAVE);
    EXPECT_EQ(Stream(other, path, "r", sealing_key).open_error(), SGX_ERROR_MAC_MISMATCH);

    Key key{};
    EXPECT_EQ(other.call(import_key, path.c_str(), key.data()), EINVAL);
    key = user_key;
    EXPECT_EQ(other.call(import_key, path.c_str(), key.data()), SGX_ERROR_MAC_MISMATCH);
    ASSERT_EQ(enclave.call(export_key, path.c_str(), key.data()), 0);
    ASSERT_EQ(other.call(import_key, path.c_str(), key.data()), 0);
    EXPECT_TRUE(Stream(other, path, "r", sealing_key).read_rest() == content);
    EXPECT_EQ(try_load(sealing_key).error, SGX_ERROR_MAC_MISMATCH);
}

TEST_F(Files, MakeDoWhenTheHeapIsSmallerThanTheCache) {
    const uint64_t count = (8 << 20) / sizeof(uint64_t);
    Stream stream(enclave, path, "w+", &user_key, uint64_t{1} << 30);
    for (int pass = 0; pass < 2; pass++) {
        EXPECT_EQ(stream.call(write_indices, count), count);
        stream.seek(0);
        EXPECT_EQ(stream.call(read_indices), count);
        EXPECT_EQ(stream.flush(), 0);
        stream.seek(0);
    }
    EXPECT_EQ(stream.close(), 0);
}

TEST_F(Files, KeepEachThreadsWritesWhole) {
    constexpr size_t thread_count = 4, record_count = 100, record_size = 5000;
    Stream stream(enclave, path, "a");
    std::vector<std::thread> threads;
    for (size_t index = 0; index < thread_count; index++) {
        threads.emplace_back([&stream, record = std::string(record_size, static_cast<char>('a' + index))] {
            for (size_t i = 0; i < record_count; i++) {
                stream.write(record);
                if (i % 7 == 0)
                    stream.flush();
            }
        });
    }
    for (std::thread &thread : threads)
        thread.join();
    ASSERT_EQ(stream.close(), 0);

    std::string content = load();
    std::map<char, size_t> counts;
    for (size_t offset = 0; offset < content.size(); offset += record_size) {
        ASSERT_TRUE(content.substr(offset, record_size) == std::string(record_size, content[offset]))
            << offset;
        counts[content[offset]]++;
    }
    for (size_t index = 0; index < thread_count; index++)
        EXPECT_EQ(counts[static_cast<char>('a' + index)], record_count);
}

#ifdef SAMPLE
TEST_F(Files, RunInTheSample) {
    test::Outcome outcome = test::run({"env", "-C", folder, SAMPLE});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(outcome.output, "The enclave finds 2 notes in notes.protected.\nThe app cannot read them.\n"
                              "With one bit changed, the enclave refuses the file.\n");
}
#endif

class FilesAndStdio : public Files, public testing::WithParamInterface<unsigned> {};

TEST_P(FilesAndStdio, AgreeOnRandomOperations) {
    std::mt19937_64 random(GetParam());
    const uint64_t cache_size = (48 + GetParam() % 3 * 40) * node_size;
    const std::string source = random_bytes(1 << 19, GetParam());
    std::unique_ptr<FILE, int (*)(FILE *)> model(std::tmpfile(), std::fclose);
    auto stream = std::make_unique<Stream>(enclave, path, "w+", &user_key, cache_size);
    long size = 0;

    for (int step = 0; step < 1500; step++) {
        SCOPED_TRACE(step);
        const size_t limits[] = {10, 5000, 20000, 300000};
        size_t length = 1 + random() % limits[random() % std::size(limits)];
        unsigned choice = random() % 100;
        // C asks for a seek between reading and writing.
        std::fseek(model.get(), 0, SEEK_CUR);
        if (choice < 35) {
            std::string_view data(source.data() + random() % 100000, length);
            ASSERT_EQ(stream->write(data), std::fwrite(data.data(), 1, length, model.get()));
            size = std::max(size, std::ftell(model.get()));
        } else if (choice < 65) {
            std::string expected(length, 0);
            expected.resize(std::fread(expected.data(), 1, length, model.get()));
            ASSERT_TRUE(stream->read(length) == expected);
            ASSERT_EQ(stream->at_end(), std::feof(model.get()) != 0);
        } else if (choice < 95) {
            const int origins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
            const long bases[] = {0, std::ftell(model.get()), size};
            size_t which = random() % 3;
            long offset = (choice < 70 ? size : static_cast<long>(random() % (size + 1))) - bases[which];
            ASSERT_EQ(stream->seek(offset, origins[which]), std::fseek(model.get(), offset, origins[which]));
        } else if (choice < 97) {
            ASSERT_EQ(stream->flush(), 0);
        } else if (choice < 99) {
            ASSERT_EQ(stream->call(clear_stream_cache), 0);
        } else {
            ASSERT_EQ(stream->close(), 0);
            stream = std::make_unique<Stream>(enclave, path, "r+", &user_key, cache_size);
            std::rewind(model.get());
        }
        ASSERT_EQ(stream->tell(), std::ftell(model.get()));
        ASSERT_EQ(stream->error(), 0);
        stream->clear_error();
    }

    ASSERT_EQ(stream->close(), 0);
    std::string expected(size, 0);
    std::rewind(model.get());
    ASSERT_EQ(std::fread(expected.data(), 1, expected.size(), model.get()), expected.size());
    EXPECT_TRUE(load() == expected);
}

INSTANTIATE_TEST_SUITE_P(Seeds, FilesAndStdio, testing::Range(1U, 4U));

} // namespace
} // namespace files_test
