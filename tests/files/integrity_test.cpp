// The stored form: what it is, and that no change to it, and no reply of the app's, passes for content.
#include "fixture.hpp"

#include <fcntl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <cstring>
#include <numeric>
#include <optional>

namespace {
/// While set, the app reads nothing and gives this reply.
std::optional<int32_t> read_reply;
} // namespace

extern "C" int32_t __real_u_sgxprotectedfs_fread_node(void *, uint64_t, uint8_t *, uint32_t);
extern "C" int32_t __wrap_u_sgxprotectedfs_fread_node(void *file, uint64_t number, uint8_t *node,
                                                      uint32_t size) {
    return read_reply ? *read_reply : __real_u_sgxprotectedfs_fread_node(file, number, node, size);
}

namespace files_test {
namespace {

class AlteredFiles : public Files {
protected:
    /// Changes each byte of the range in turn.
    void expect_every_change_to_show(size_t begin, size_t end, const Key *key) {
        store(content, key);
        const std::string raw = raw_bytes(path);
        ASSERT_LE(end, raw.size());
        int descriptor = open(path.c_str(), O_WRONLY);
        for (size_t offset = begin; offset < end && !HasFailure(); offset++) {
            char changed = static_cast<char>(raw[offset] ^ (1 << (offset + 3) % 8));
            EXPECT_EQ(pwrite(descriptor, &changed, 1, static_cast<off_t>(offset)), 1);
            expect_refusal(key, "byte " + std::to_string(offset));
            EXPECT_EQ(pwrite(descriptor, &raw[offset], 1, static_cast<off_t>(offset)), 1);
        }
        close(descriptor);
        EXPECT_TRUE(load(key) == content);
    }

    void expect_refusal(const Key *key, const std::string &what) {
        Loaded loaded = try_load(key);
        EXPECT_NE(loaded.error, 0) << what;
        EXPECT_TRUE(content.starts_with(loaded.content)) << what;
    }

    std::string content = random_bytes(inline_size + 100);
};

TEST_F(AlteredFiles, ShowEveryChangedByte) {
    expect_every_change_to_show(0, 3 * node_size, &user_key);
}

TEST_F(AlteredFiles, ShowEveryChangeToWhatSelectsTheSealingKey) {
    expect_every_change_to_show(0, recovery_mark_offset + 1, sealing_key);
}

TEST_F(AlteredFiles, ShowNodesThatAreOldMovedOrMissing) {
    content = random_bytes(inline_size + 3 * node_size);
    store(content);
    const std::string old = raw_bytes(path);
    Stream(enclave, path, "r+").write(content);
    const std::string current = raw_bytes(path);
    for (size_t offset = 0; offset < current.size(); offset += node_size) {
        size_t next = (offset + node_size) % current.size();
        set_raw_bytes(path, std::string(current).replace(offset, node_size, old, offset, node_size));
        expect_refusal(&user_key, "old node at " + std::to_string(offset));
        set_raw_bytes(path, std::string(current).replace(offset, node_size, current, next, node_size));
        expect_refusal(&user_key, "moved node at " + std::to_string(offset));
        set_raw_bytes(path, current.substr(0, offset));
        expect_refusal(&user_key, "cut at " + std::to_string(offset));
    }
}

TEST_F(AlteredFiles, AreNeverWrittenAgain) {
    store(content);
    std::string raw = raw_bytes(path);
    raw.back() ^= 1;
    set_raw_bytes(path, raw);
    Stream stream(enclave, path, "r+");
    EXPECT_EQ(stream.write(content), inline_size);
    stream.clear_error();
    EXPECT_EQ(stream.error(), SGX_ERROR_MAC_MISMATCH);
    EXPECT_EQ(stream.flush(), EOF);
    EXPECT_EQ(stream.close(), SGX_ERROR_FILE_BAD_STATUS);
    EXPECT_TRUE(raw_bytes(path) == raw);
}

TEST_F(AlteredFiles, DoubtTheAppsReplies) {
    store(content);
    const std::pair<int32_t, int> cases[] = {
        {EACCES, EACCES}, {-1, EIO}, {SGX_ERROR_FILE_NAME_MISMATCH, EIO}, {0, SGX_ERROR_MAC_MISMATCH}};
    for (auto [reply, error] : cases) {
        Stream stream(enclave, path, "r");
        read_reply = reply;
        EXPECT_EQ(stream.read_rest().size(), inline_size);
        read_reply.reset();
        EXPECT_EQ(stream.error(), error);
        EXPECT_FALSE(stream.at_end());
        EXPECT_EQ(stream.read_rest().size(), reply == 0 ? 0U : 100U) << "only a failed check is final";
    }
}

/// The samples hold the lines "0" to "1999", under user_key. The second one's writer died in a commit.
TEST_F(Files, OpenTheCommittedSamples) {
    std::string expected;
    for (int i = 0; i < 2000; i++)
        expected += std::to_string(i) + "\n";
    for (const char *sample : {"/1.0", "/1.0-interrupted"}) {
        std::filesystem::remove(path);
        std::filesystem::copy(NSGX_TEST_DATA "/protected-files" + std::string(sample), folder);
        EXPECT_EQ(raw_bytes(path).at(recovery_mark_offset), std::filesystem::exists(journal));
        EXPECT_TRUE(load() == expected) << sample;
    }
}

/// Decrypts with the host's OpenSSL. `opener` is the key, then the tag.
std::string decrypt(std::string_view stored, std::string opener) {
    std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX *)> cipher(EVP_CIPHER_CTX_new(),
                                                                       EVP_CIPHER_CTX_free);
    const uint8_t iv[12] = {};
    std::string plain(stored);
    auto *bytes = reinterpret_cast<uint8_t *>(plain.data());
    int size = 0;
    EVP_DecryptInit(cipher.get(), EVP_aes_128_gcm(), reinterpret_cast<uint8_t *>(opener.data()), iv);
    EVP_DecryptUpdate(cipher.get(), bytes, &size, bytes, static_cast<int>(plain.size()));
    EVP_CIPHER_CTX_ctrl(cipher.get(), EVP_CTRL_GCM_SET_TAG, 16, opener.data() + 16);
    if (EVP_DecryptFinal(cipher.get(), bytes, &size) != 1)
        throw std::runtime_error("wrong tag");
    return plain;
}

/// A sample with three levels of branches would be 13 MB, so this reads one by the format's description.
TEST_F(Files, HaveTheDocumentedTreeAndSealingKey) {
    const uint64_t count = (inline_size + 35 * 96 * node_size) / sizeof(uint64_t);
    ASSERT_EQ(Stream(enclave, path, "w", sealing_key).call(write_indices, count), count);
    const std::string raw = raw_bytes(path);
    ASSERT_EQ(raw.size(), (1 + 35 * 97) * node_size);

    sgx_key_request_t request{};
    request.key_name = SGX_KEYSELECT_SEAL;
    request.key_policy = SGX_KEYPOLICY_MRSIGNER;
    request.attribute_mask.flags = 0xff0000000000000b;
    request.misc_mask = 0xf0000000;
    std::memcpy(&request.key_id, &raw[10], 32);
    std::memcpy(&request.cpu_svn, &raw[42], 16);
    std::memcpy(&request.isv_svn, &raw[58], 2);
    Key key;
    ASSERT_EQ(enclave.call(derive_key, &request, key.data()), SGX_SUCCESS);

    std::string summary =
        decrypt(raw.substr(94, 3372), std::string(key.begin(), key.end()) + raw.substr(77, 16));
    EXPECT_STREQ(summary.c_str(), "file");
    std::string content = summary.substr(300);
    std::vector<std::string> openers = {summary.substr(268, 32)};
    for (size_t branch = 0; branch < 35; branch++) {
        std::string_view nodes = std::string_view(raw).substr((1 + 97 * branch) * node_size);
        std::string keys = decrypt(nodes.substr(0, node_size), openers[branch]);
        for (size_t i = 0; i < 96; i++)
            content += decrypt(nodes.substr((1 + i) * node_size, node_size), keys.substr(32 * i, 32));
        for (size_t i = 96; i < 128; i++)
            openers.push_back(keys.substr(32 * i, 32));
    }
    std::vector<uint64_t> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(std::memcmp(content.data(), expected.data(), count * sizeof(uint64_t)), 0);
    EXPECT_EQ(Stream(enclave, path, "r", sealing_key).call(read_indices), count);
}

} // namespace
} // namespace files_test
