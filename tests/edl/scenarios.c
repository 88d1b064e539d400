/* What a caller may expect of each attribute, whichever side it is on. */
#include "sides.h"

#include <string.h>

#define EXPECT(condition)                                                                                    \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            return __LINE__;                                                                                 \
    } while (0)
#define EXPECT_OK(call) EXPECT((call) == SGX_SUCCESS)
#define EXPECT_REFUSED(call) EXPECT((call) == SGX_ERROR_INVALID_PARAMETER)
#define EXPECT_BYTES(bytes, text) EXPECT(memcmp(bytes, text, sizeof(text) - 1) == 0)
#define EXPECT_RESULT(expected, name, ...)                                                                   \
    do {                                                                                                     \
        long result = 12345;                                                                                 \
        EXPECT_OK(CALL(name, &result, __VA_ARGS__));                                                         \
        EXPECT(result == (expected));                                                                        \
    } while (0)

static int values(void) {
    long double sum = 0;
    int total = 0;
    EXPECT_OK(CALL(add, &sum, 1, 65535, -(1LL << 40), 0.5F, 0.25, 0.125L));
    EXPECT((long long)(sum * 8) == 8 * (65536 - (1LL << 40)) + 7);
    EXPECT_OK(CALL(add, NULL, 0, 0, 0, 0, 0, 0));
    EXPECT_OK(CALL(awkward_names, &total, 1000, 200, "abc", 40));
    EXPECT(total == 1243);
    return 0;
}

static int structures_by_value(void) {
    const struct record record = {1, 2, {{3, 4}, {5, 6}}, 7};
    struct record result;
    EXPECT_OK(CALL(by_value, &result, record, (pair_t){10, 20}, (union word){30}, BLUE));
    EXPECT(result.tag == 1 && (int)result.real == 22 && result.last == 16);
    EXPECT(result.cells[0].tag == 3 && result.cells[0].value == 4);
    EXPECT(result.cells[1].tag == 5 && result.cells[1].value == 36);
    return 0;
}

static int bare_and_switchless(void) {
    int value = 7;
    int before = 0;
    EXPECT_OK(CALL_BARE(nothing));
    EXPECT_OK(CALL_BARE(switchless_nothing));
    EXPECT_OK(CALL(switchless, &before, &value));
    EXPECT(before == 7 && value == 8);
    return 0;
}

static int directions(void) {
    uint8_t bytes[] = {1, 2, 3, 9};
    EXPECT_RESULT(6, bytes_in, bytes, 3);
    EXPECT_BYTES(bytes, "\1\2\3\11");
    EXPECT_RESULT(6, bytes_both, bytes, 3);
    EXPECT_BYTES(bytes, "\2\3\4\11");
    EXPECT_RESULT(0, bytes_out, bytes, 3);
    EXPECT_BYTES(bytes, "\1\1\1\11");
    return 0;
}

static int large_buffers(void) {
    static uint8_t bytes[300000];
    memset(bytes, 2, sizeof bytes);
    EXPECT_RESULT(2 * (long)sizeof bytes, bytes_both, bytes, sizeof bytes);
    EXPECT_RESULT(3 * (long)sizeof bytes, bytes_in, bytes, sizeof bytes);
    /* More than the heap holds, unless each call frees its copy. */
    for (int round = 0; round < 20; round++)
        EXPECT_RESULT(0, bytes_out, bytes, sizeof bytes);
    return 0;
}

static int null_and_empty(void) {
    uint8_t byte = 1;
    EXPECT_RESULT(GOT_NULL, bytes_both, NULL, 100);
    EXPECT_RESULT(GOT_NULL, bytes_out, NULL, SIZE_MAX);
#ifdef IN_ENCLAVE
    EXPECT_RESULT(0, bytes_both, &byte, 0);
#else
    EXPECT_RESULT(GOT_NULL, bytes_both, &byte, 0);
#endif
    return 0;
}

static int lengths(void) {
    uint8_t bytes[] = {1, 1, 1, 1, 1, 1, 1};
    uint16_t halves[] = {1, 2, 3};
    EXPECT_RESULT(6, product, bytes, 3, 2);
    EXPECT_BYTES(bytes, "\2\2\2\2\2\2\1");
    EXPECT_RESULT(9, literals, bytes, halves);
    EXPECT_BYTES(bytes, "\3\3\3\2");
    EXPECT(halves[1] == 0x103 && halves[2] == 3);
    return 0;
}

static int bad_lengths(void) {
    uint32_t words[2] = {0};
    EXPECT_REFUSED(CALL(product, NULL, words, SIZE_MAX / 2 + 2, 2));
    EXPECT_REFUSED(CALL(product, NULL, words, 1, -1));
    EXPECT_REFUSED(CALL(bytes_out, NULL, (uint8_t *)words, SIZE_MAX));
    EXPECT_REFUSED(CALL(words, NULL, words, 7));
    EXPECT(words[0] == 0);
    EXPECT_RESULT(0, words, words, 8);
    return 0;
}

static int typedefs(void) {
    uint8_t bytes[] = {1, 2, 3};
    triple_t triple = {0, 0, 100};
    EXPECT_RESULT(3 + 10 + 100 + 3, typedefs, bytes, "\0\12", triple, (opaque_t *)&bytes[2]);
    EXPECT_BYTES(bytes, "\2\3\3");
    EXPECT(triple[2] == 101);
    EXPECT_RESULT(3 * GOT_NULL, typedefs, NULL, "\0", NULL, NULL);
    return 0;
}

static int arrays(void) {
    const int source[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const int expected[3][2] = {{1, 4}, {2, 5}, {3, 6}};
    int target[3][2];
    EXPECT_OK(CALL(transpose, source, target));
    EXPECT(memcmp(target, expected, sizeof target) == 0);
    return 0;
}

static int user_check(void) {
    int array[2] = {0};
    void *copy = NULL;
    uint64_t address = 0;
    EXPECT_OK(CALL(addresses, &address, (void *)24, array, &copy));
    EXPECT(copy == (void *)24 && address == (uintptr_t)array);
    return 0;
}

static int strings(void) {
    char text[] = "abc";
    wchar_t wide[] = L"abc";
    EXPECT_RESULT(502, strings, "hello", L"\x5b57\x8282");
    EXPECT_RESULT(0, strings, "", L"");
    EXPECT_RESULT(101 * GOT_NULL, strings, NULL, NULL);
    EXPECT_OK(CALL(edit_strings, text, wide, 0));
    EXPECT(strcmp(text, "Xb") == 0 && wcscmp(wide, L"Xb") == 0);
    return 0;
}

static int strings_stay_terminated(void) {
    char text[] = "abc";
    wchar_t wide[] = L"abc";
    EXPECT_OK(CALL(edit_strings, text, wide, 1));
    EXPECT_BYTES(text, "Xbc\0");
    EXPECT(wide[0] == L'X' && wide[3] == 0);
    return 0;
}

static int deep_copy(void) {
    uint8_t bytes[] = {1, 2, 3};
    uint32_t words[] = {10, 20, 30};
    struct blob blobs[] = {{2, bytes, 2, words}, {0, bytes, 5, NULL}, {1, &bytes[2], 0, NULL}};
    EXPECT_RESULT(36 + GOT_NULL, blobs_in, blobs, 3);
    EXPECT(bytes[0] == 1 && words[0] == 10);
    EXPECT_RESULT(36 + GOT_NULL, blobs_both, blobs, 3);
    EXPECT_BYTES(bytes, "\2\3\4");
    EXPECT(words[0] == 11 && words[1] == 21 && words[2] == 30);
    EXPECT(blobs[0].bytes == bytes && blobs[0].words == words);
    EXPECT(blobs[1].bytes == bytes && blobs[1].words == NULL);
    return 0;
}

static int nested_deep_copy(void) {
    uint8_t bytes[] = {1, 2, 4, 8};
    uint32_t word = 100;
    struct blob pointed[] = {{1, &bytes[2], 0, NULL}, {1, &bytes[3], 0, NULL}};
    struct shelf shelf = {{{1, &bytes[0], 0, NULL}, {1, &bytes[1], 1, &word}}, 2, pointed};
    EXPECT_RESULT(115, shelf_both, &shelf);
    EXPECT_BYTES(bytes, "\2\3\5\11");
    EXPECT(word == 101 && shelf.held[1].words == &word);
    EXPECT(shelf.pointed == pointed && pointed[1].bytes == &bytes[3]);
    return 0;
}

static int lists_end_at_the_depth_limit(void) {
    struct node nodes[66] = {{NULL}};
    for (int index = 0; index < 65; index++)
        nodes[index].next = &nodes[index + 1];
    EXPECT_RESULT(65, list_length, &nodes[1]);
    EXPECT_REFUSED(CALL(list_length, NULL, &nodes[0]));
    nodes[1].next = &nodes[0];
    EXPECT_REFUSED(CALL(list_length, NULL, &nodes[0]));
    return 0;
}

static int bad_member_lengths(void) {
    uint32_t word = 0;
    struct blob overflowing = {0, NULL, SIZE_MAX / sizeof word + 2, &word};
    struct blob wrapping = {SIZE_MAX, (uint8_t *)&word, 0, NULL};
    EXPECT_REFUSED(CALL(blobs_in, NULL, &overflowing, 1));
    EXPECT_REFUSED(CALL(blobs_in, NULL, &wrapping, 1));
    return 0;
}

static int callee_may_only_shrink_members(void) {
    uint8_t bytes[] = {1, 1, 1, 1};
    uint32_t word = 0;
    struct blob blob = {3, bytes, 1, &word};
    EXPECT_OK(CALL(tamper, &blob, SHRINK));
    EXPECT(blob.size == 2);
    EXPECT_BYTES(bytes, "\2\2\1\1");
    EXPECT_REFUSED(CALL(tamper, &blob, GROW));
    EXPECT_REFUSED(CALL(tamper, &blob, OVERFLOW));
    EXPECT_REFUSED(CALL(tamper, &blob, REDIRECT));
    EXPECT(blob.size == 2 && blob.bytes == bytes && blob.count == 1 && bytes[2] == 1);
    return 0;
}

#define SCENARIO(name)                                                                                       \
    { #name, name }

const struct scenario scenarios[] = {
    SCENARIO(values),
    SCENARIO(structures_by_value),
    SCENARIO(bare_and_switchless),
    SCENARIO(directions),
    SCENARIO(large_buffers),
    SCENARIO(null_and_empty),
    SCENARIO(lengths),
    SCENARIO(bad_lengths),
    SCENARIO(typedefs),
    SCENARIO(arrays),
    SCENARIO(user_check),
    SCENARIO(strings),
    SCENARIO(strings_stay_terminated),
    SCENARIO(deep_copy),
    SCENARIO(nested_deep_copy),
    SCENARIO(lists_end_at_the_depth_limit),
    SCENARIO(bad_member_lengths),
    SCENARIO(callee_may_only_shrink_members),
};

const size_t scenario_count = sizeof scenarios / sizeof *scenarios;
