// An app that makes its own `ms` structures and reads the enclave's raw ones.
#include "fixture.hpp"

#include <nsgx_call.h>

#include <cstring>
#include <vector>

// Served by number below, never through the generated bridges.
void see_padded(uint8_t, record) {
    ADD_FAILURE();
}

void see_buffers(uint8_t *, blob *) {
    ADD_FAILURE();
}

namespace {

using Bytes = std::vector<uint8_t>;

enum Ecall {
    TakeString,
    TakeWords,
    PaddedResult,
    SendSecrets
};

struct StringMs {
    const char *text;
    size_t size;
    size_t *length;
};

struct WordsMs {
    uint32_t *words;
    size_t count;
};

struct PaddedMs {
    uint8_t first;
    record second;
};

struct BuffersMs {
    uint8_t *blank;
    blob *deep;
};

Bytes bytes_at(const void *address, size_t size) {
    const auto *first = static_cast<const uint8_t *>(address);
    return {first, first + size};
}

/// What the OCALLs of send_secrets showed.
struct {
    Bytes padded;
    Bytes blank;
    blob deep;
    Bytes deep_bytes;
} seen;

sgx_status_t spy_on_padded(void *ms) {
    seen.padded = bytes_at(ms, sizeof(PaddedMs));
    return SGX_SUCCESS;
}

sgx_status_t spy_on_buffers(void *ms) {
    const auto *buffers = static_cast<BuffersMs *>(ms);
    seen.blank = bytes_at(buffers->blank, 64);
    seen.deep = *buffers->deep;
    seen.deep_bytes = bytes_at(seen.deep.bytes, seen.deep.size);
    return SGX_SUCCESS;
}

const struct {
    size_t count;
    sgx_status_t (*bridges[2])(void *);
} spies = {2, {spy_on_padded, spy_on_buffers}};

class EdlHostile : public EdlEnclave {
protected:
    static uint8_t *inside() {
        uint64_t address = 0;
        EXPECT_EQ(enclave_address(enclave_id, &address), SGX_SUCCESS);
        return reinterpret_cast<uint8_t *>(address);
    }

    /// The app's view of the string has `size` bytes, while `ms` claims `claimed`.
    static sgx_status_t send_string(const char *text, size_t size, size_t claimed, size_t &length) {
        StringMs ms{text, claimed, &length};
        nsgx_call_t call;
        if (const sgx_status_t status = nsgx_call_begin(&call, enclave_id))
            return status;
        if (auto *staged = static_cast<StringMs *>(nsgx_call_stage_ms(&call, &ms, sizeof ms))) {
            nsgx_call_stage(&call, &staged->text, size, NSGX_IN);
            nsgx_call_stage(&call, &staged->length, sizeof length, NSGX_OUT);
        }
        return nsgx_call_finish(&call, TakeString, &spies);
    }

    static sgx_status_t send_words(void *words, size_t count) {
        WordsMs ms{static_cast<uint32_t *>(words), count};
        return sgx_ecall(enclave_id, TakeWords, &spies, &ms);
    }
};

TEST_F(EdlHostile, AnHonestHandMadeMsWorksUnstaged) {
    uint32_t words[] = {1, 2, 3};
    ASSERT_EQ(send_words(words, 2), SGX_SUCCESS);
    EXPECT_EQ(words[1], 3U);
    EXPECT_EQ(words[2], 3U);
}

TEST_F(EdlHostile, MsMustBePresentAndOutside) {
    WordsMs ms{};
    EXPECT_EQ(sgx_ecall(enclave_id, TakeWords, &spies, nullptr), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(sgx_ecall(enclave_id, TakeWords, &spies, inside()), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(sgx_ecall(enclave_id, PaddedResult, &spies, inside()), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(sgx_ecall(enclave_id, SendSecrets, &spies, &ms), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(ecalls_served(), 0);
}

TEST_F(EdlHostile, OverflowingAndWrappingSizesAreRefused) {
    uint32_t word = 0;
    const size_t wraps_to_one_word = SIZE_MAX / sizeof word + 2;
    EXPECT_EQ(send_words(&word, wraps_to_one_word), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(send_words(nullptr, wraps_to_one_word), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(send_words(&word, SIZE_MAX / sizeof word), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(ecalls_served(), 0);
}

TEST_F(EdlHostile, BuffersThatTouchTheEnclaveAreRefused) {
    uint8_t *secret = inside();
    const size_t far = size_t{1} << 32;
    size_t length = 0;
    EXPECT_EQ(send_words(secret, 1), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(send_words(secret - far, far / 4 + 1), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(send_words(secret - far, far), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(send_string(reinterpret_cast<char *>(secret), 0, 7, length), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(enclave_bytes_in(enclave_id, nullptr, secret, 8), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(enclave_bytes_out(enclave_id, nullptr, secret, 8), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(ecalls_served(), 0);
}

TEST_F(EdlHostile, DeepCopiesThatTouchTheEnclaveAreRefused) {
    uint8_t byte = 0;
    blob blobs[] = {{1, &byte, 0, nullptr}, {8, inside(), 0, nullptr}};
    shelf pointing{{}, 2, blobs};
    shelf holding{{blobs[0], blobs[1]}, 0, nullptr};
    shelf pointing_inside{{}, 1, reinterpret_cast<blob *>(inside())};
    EXPECT_EQ(enclave_blobs_both(enclave_id, nullptr, blobs, 2), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(enclave_blobs_both(enclave_id, nullptr, pointing_inside.pointed, 1),
              SGX_ERROR_INVALID_PARAMETER);
    for (shelf *hostile : {&pointing, &holding, &pointing_inside})
        EXPECT_EQ(enclave_shelf_both(enclave_id, nullptr, hostile), SGX_ERROR_INVALID_PARAMETER);
    EXPECT_EQ(ecalls_served(), 0);
}

TEST_F(EdlHostile, AStringIsTerminatedAndMustHaveItsStatedSize) {
    size_t length = 0;
    ASSERT_EQ(send_string("abcdefgh", 8, 4, length), SGX_SUCCESS);
    EXPECT_EQ(length, 3U);
    ASSERT_EQ(send_string("abcdefgh", 8, 0, length), SGX_SUCCESS);
    EXPECT_EQ(length, static_cast<size_t>(GOT_NULL));
    EXPECT_EQ(send_string("ab\0defg", 8, 8, length), SGX_ERROR_UNEXPECTED);
    EXPECT_EQ(ecalls_served(), 2);
}

TEST_F(EdlHostile, AResultCarriesNoPadding) {
    record result;
    memset(&result, 0x55, sizeof result);
    ASSERT_EQ(sgx_ecall(enclave_id, PaddedResult, &spies, &result), SGX_SUCCESS);
    EXPECT_EQ(bytes_at(&result, sizeof result), Bytes(sizeof result));
}

TEST_F(EdlHostile, AnOcallShowsNoPaddingOldContentOrEnclaveAddress) {
    ASSERT_EQ(sgx_ecall(enclave_id, SendSecrets, &spies, nullptr), SGX_SUCCESS);
    EXPECT_EQ(seen.padded, Bytes(sizeof(PaddedMs)));
    EXPECT_EQ(seen.blank, Bytes(64));
    EXPECT_EQ(seen.deep_bytes, Bytes({1, 2}));
    EXPECT_EQ(seen.deep.words, nullptr);
}

} // namespace
