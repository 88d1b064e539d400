/* The vector loops against loops over single bytes, at every alignment and with both vector widths. */
#include "helpers.h"

#include <errno.h>
#include <mbusafecrt.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

extern bool nsgx_strings_use_avx2;
void *get_heap_base(void);

#define AREA 16384
static _Alignas(4096) char first[AREA], second[AREA];

/* Calls check(size, a, b) for offsets that put both ends of the data near a page boundary. */
static void for_each_shape(void (*check)(size_t size, size_t a, size_t b)) {
    bool has_avx2 = nsgx_strings_use_avx2;
    uint64_t random = 1;
    for (int use_avx2 = 0; use_avx2 <= has_avx2; use_avx2++) {
        nsgx_strings_use_avx2 = use_avx2;
        for (size_t size = 0; size < 5000; size += size < 300 ? 1 : 331)
            for (size_t a = 4096 - 70; a < 4096 + 3; a += 1 + (size > 70) * 4)
                check(size, a, 4096 - 300 + next_random(&random) % 600);
    }
}

static char pattern(size_t offset) {
    return (char)(offset * 7 % 251 + 1); /* never 0, nor above 251 */
}

static void fill(char *area, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile char *)area)[i] = pattern(i);
}

static void check_move(size_t size, size_t to, size_t from) {
    size_t low = (to < from ? to : from) - 64, length = (to < from ? from : to) + size + 64 - low;
    fill(first + low, length);
    EXPECT(memmove(first + to, first + from, size) == first + to);
    for (size_t i = low; i < low + length; i++)
        EXPECT(first[i] == pattern((i - to < size ? i - to + from : i) - low));
}

CASE(memmove_handles_any_overlap) {
    for_each_shape(check_move);
}

static void check_fill(size_t size, size_t to, size_t value) {
    fill(first + to - 64, size + 128);
    EXPECT(memset(first + to, (int)value, size) == first + to);
    for (size_t i = 0; i < size + 128; i++)
        EXPECT(first[to - 64 + i] == (i - 64 < size ? (char)value : pattern(i)));
}

CASE(memset_fills_only_its_range) {
    for_each_shape(check_fill);
}

CASE(large_blocks_are_copied_and_filled) {
    size_t size = (3 << 20) + 5;
    char *block = calloc(2, size + 1);
    memset(block + 1, 7, size);
    EXPECT(block[0] == 0 && block[1] == 7 && block[size] == 7 && block[size + 1] == 0);
    fill(block, size);
    memcpy(block + size + 1, block, size);
    for (size_t i = 0; i < size; i++)
        EXPECT(block[size + 1 + i] == pattern(i));
    EXPECT(block[2 * size + 1] == 0);
    free(block);
}

static void check_search(size_t size, size_t start, size_t seed) {
    const char wanted = (char)0xfe;
    char *text = first + start;
    fill(text, size + 2);
    text[-2] = text[size] = 0;
    text[-1] = text[size + 1] = wanted;
    EXPECT(strlen(text) == size && strnlen(text, size / 2) == size / 2 && strnlen(text, SIZE_MAX) == size);
    EXPECT(!strchr(text, wanted) && !strrchr(text, wanted) && strchr(text, 0) == text + size);
    EXPECT(strrchr(text, 0) == text + size);
    EXPECT(!memchr(text, wanted, size + 1) && !memrchr(text, wanted, size + 1));
    if (size == 0)
        return;
    char *early = text + seed % size, *late = early + seed * 13 % (size_t)(text + size - early);
    *early = *late = wanted;
    EXPECT(strchr(text, 0xfe) == early && memchr(text, wanted, size) == early);
    EXPECT(strrchr(text, wanted) == late && memrchr(text, 0xfe, size) == late);
}

CASE(searches_find_the_right_byte) {
    for_each_shape(check_search);
}

static void check_span(size_t size, size_t start, size_t seed) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxy\xe9";
    const char *set = letters + seed % 26;
    size_t count = strlen(set);
    char *text = first + start;
    for (size_t i = 0; i < size; i++)
        text[i] = set[i % count];
    text[-1] = text[size] = 0;
    EXPECT(strspn(text, set) == size && strcspn(text, "") == size && strspn(text, "") == 0);
    text[size] = '-';
    text[size + 1] = 0;
    EXPECT(strspn(text, set) == size && strcspn(text, "+-") == size);
    memset(text, '.', size + 1);
    EXPECT(strcspn(text, set) == size + 1);
    text[size] = set[count - 1];
    EXPECT(strpbrk(text, set) == text + size);
}

CASE(spans_end_at_the_right_byte) {
    for_each_shape(check_span);
}

/* With few letters there are many near misses, and with one they never end. */
static void check_substring(size_t size, size_t start, size_t seed) {
    uint64_t random = seed;
    char *text = first + start, wanted[24] = "";
    size_t letters = 1 + seed % 3, length = next_random(&random) % sizeof wanted;
    for (size_t i = 0; i < size + 2; i++)
        text[i - 2] = (char)('a' + next_random(&random) % letters);
    for (size_t i = 0; i < length; i++)
        wanted[i] = (char)('a' + next_random(&random) % letters + (i + 1 == length && letters == 1));
    text[size - 1] = 'b';
    text[size] = 0;

    const char *expected = text;
    while (*expected && strncmp(expected, wanted, length) != 0)
        expected++;
    EXPECT(strstr(text, wanted) == (*expected || length == 0 ? expected : NULL));
}

CASE(strstr_finds_the_first_match) {
    for_each_shape(check_substring);
}

static void check_compare(size_t size, size_t a, size_t b) {
    char *left = first + a, *right = second + b;
    fill(left, size + 2);
    left[size] = 0;
    right[size + 1] = 0;
    EXPECT(stpcpy(right, left) == right + size && right[size + 1] == 0);
    EXPECT(strcmp(left, right) == 0 && strncmp(left, right, SIZE_MAX) == 0);
    EXPECT(memcmp(left, right, size + 1) == 0 && memcmp(left, right, size + 2) > 0);
    size_t at = b % (size + 1);
    right[at] = (char)0xff;
    EXPECT(strcmp(left, right) < 0 && strcmp(right, left) > 0 && memcmp(left, right, size + 1) < 0);
    EXPECT(strncmp(left, right, at) == 0 && strncmp(left, right, at + 1) < 0 && memcmp(left, right, at) == 0);
}

CASE(comparisons_are_unsigned_and_stop_in_time) {
    for_each_shape(check_compare);
}

/* A guard page follows the heap. */
static void check_before_the_guard(size_t size, size_t a, size_t b) {
    char *text = (char *)get_heap_base() + get_heap_size() - size - 1, *copy = second + a + b % 64;
    memset(text, 'x', size);
    text[size] = 0;
    EXPECT(strlen(text) == size && strcspn(text, "yz") == size && !strchr(text, 'y') && !strrchr(text, 'y'));
    EXPECT(!strstr(text, "xy") && !strstr(text, "xxxxxxxxxxy"));
    EXPECT(memchr(text, 0, SIZE_MAX / 2) == text + size && !memchr(text, 'y', size + 1));
    EXPECT(stpcpy(copy, text) == copy + size && strcmp(text, copy) == 0 &&
           strncmp(copy, text, size + 99) == 0);
    EXPECT(memcmp(copy, text, size + 1) == 0 && memcmp(text + size + 1, copy, 0) == 0);
}

CASE(nothing_reads_into_the_next_page) {
    for_each_shape(check_before_the_guard);
}

CASE(checked_memory_functions_refuse_overflow) {
    char buffer[4] = "abc";
    EXPECT(memmove_s(buffer, 4, "12345", 5) == ERANGE && buffer[0] == 'a');
    EXPECT(memcpy_s(buffer, 4, "12345", 5) == ERANGE && errno == ERANGE && buffer[0] == 0);
    EXPECT(memcpy_verw_s(buffer, 4, "1234", 4) == 0 && buffer[3] == '4');
    EXPECT(memcpy_s(NULL, 4, "1", 1) == EINVAL && memcpy_s(NULL, 0, NULL, 0) == 0);
    EXPECT(memset_s(buffer, 2, 'x', 3) == EOVERFLOW && memcmp(buffer, "xx34", 4) == 0);
    EXPECT(consttime_memequal("abc", "abc", 3) == 1 && consttime_memequal("abc", "ab\xe3", 3) == 0);
}

CASE(checked_text_functions_refuse_or_truncate) {
    char text[6];
    EXPECT(strcpy_s(text, 6, "hello") == 0 && strcmp(text, "hello") == 0);
    EXPECT(strcat_s(text, 6, "!") == ERANGE && text[0] == 0);
    EXPECT(strncpy_s(text, 6, "abcdefg", 2) == 0 && strcmp(text, "ab") == 0);
    EXPECT(strncat_s(text, 6, "cdefg", (size_t)-1) == 80 && strcmp(text, "abcde") == 0);
    EXPECT(strcpy_s(text, 6, NULL) == EINVAL && text[0] == 0);

    wchar_t wide[8], *context = NULL;
    EXPECT(wcscpy_s(wide, 8, L",a,,") == 0 && wcscat_s(wide, 8, L"bc") == 0);
    EXPECT(wcscmp(wcstok_s(wide, L",", &context), L"a") == 0);
    EXPECT(wcscmp(wcstok_s(NULL, L",", &context), L"bc") == 0 && !wcstok_s(NULL, L",", &context));
}

CASE(checked_formatting_refuses_or_truncates) {
    char text[24];
    EXPECT(_itoa_s(-42, text, 4, 10) == 0 && strcmp(text, "-42") == 0);
    EXPECT(_itoa_s(-42, text, 3, 10) == ERANGE && _itoa_s(1, text, 24, 37) == EINVAL);
    EXPECT(_itoa_s(-1, text, 24, 16) == 0 && strcmp(text, "ffffffff") == 0);
    EXPECT(_i64toa_s(INT64_MIN, text, 24, 10) == 0 && strcmp(text, "-9223372036854775808") == 0);
    EXPECT(sprintf_s(text, 6, "%d", 12345) == 5 && sprintf_s(text, 5, "%d", 12345) == -1 && text[0] == 0);
    EXPECT(_snprintf_s(text, 24, 3, "%d", 12345) == -1 && strcmp(text, "123") == 0);
    wchar_t wide[4];
    EXPECT(_snwprintf_s(wide, 4, (size_t)-1, L"%d", 12345) == -1 && wcscmp(wide, L"123") == 0);
}
