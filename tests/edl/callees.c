/* The functions of calls.edl.in. Most return the sum of what they got and add one to each element. */
#include "sides.h"

#include <string.h>

int served;

static long sum_and_bump(void *buffer, size_t size) {
    uint8_t *bytes = buffer;
    long sum = 0;
    served++;
    if (!bytes)
        return GOT_NULL;
    for (size_t index = 0; index < size; index++)
        sum += bytes[index]++;
    return sum;
}

static long sum_and_bump_blobs(struct blob *blobs, size_t count) {
    long sum = 0;
    for (size_t index = 0; index < count; index++) {
        sum += sum_and_bump(blobs[index].bytes, blobs[index].size);
        for (size_t word = 0; blobs[index].words && word < blobs[index].count; word++)
            sum += blobs[index].words[word]++;
    }
    return sum;
}

void CALLEE(nothing)(void) {
    served++;
}

void CALLEE(switchless_nothing)(void) {
    served++;
}

long double CALLEE(add)(char a, unsigned short b, long long c, float d, double e, long double f) {
    return f + e + d + (long double)(a + b + c);
}

struct record CALLEE(by_value)(struct record record, pair_t pair, union word word, enum colour colour) {
    record.real += (long double)pair.value;
    record.cells[1].value += word.whole;
    record.last = (uint8_t)(pair.tag + colour);
    return record;
}

int CALLEE(awkward_names)(int eid, int retval, const char *text, int text_len) {
    return eid + retval + (int)strlen(text) + text_len;
}

int CALLEE(switchless)(int *value) {
    return (*value)++;
}

long CALLEE(bytes_in)(uint8_t *bytes, size_t size) {
    return sum_and_bump(bytes, size);
}

long CALLEE(bytes_out)(uint8_t *bytes, size_t size) {
    return sum_and_bump(bytes, size);
}

long CALLEE(bytes_both)(uint8_t *bytes, size_t size) {
    return sum_and_bump(bytes, size);
}

long CALLEE(product)(void *bytes, size_t size, int count) {
    return sum_and_bump(bytes, size * (size_t)count);
}

long CALLEE(words)(uint32_t *words, size_t size) {
    return sum_and_bump(words, size);
}

long CALLEE(literals)(void *bytes, uint16_t *halves) {
    return sum_and_bump(bytes, 3) + sum_and_bump(halves, 2 * sizeof *halves);
}

long CALLEE(typedefs)(buffer_t buffer, label_t label, triple_t triple, opaque_t *opaque) {
    return sum_and_bump(buffer, 2) + label[1] + (triple ? triple[2]++ : GOT_NULL) + sum_and_bump(opaque, 1);
}

void CALLEE(transpose)(const int source[2][3], int target[3][2]) {
    for (int index = 0; index < 6; index++)
        target[index % 3][index / 3] = source[index / 3][index % 3];
}

uint64_t CALLEE(addresses)(void *pointer, int array[2], void **copy) {
    *copy = pointer;
    return (uintptr_t)array;
}

long CALLEE(strings)(const char *text, const wchar_t *wide) {
    return (text ? (long)strlen(text) : GOT_NULL) * 100 + (wide ? (long)wcslen(wide) : GOT_NULL);
}

/* Both strings have three characters. */
void CALLEE(edit_strings)(char *text, wchar_t *wide, int overrun) {
    text[0] = 'X';
    wide[0] = L'X';
    text[overrun ? 3 : 2] = overrun ? '!' : '\0';
    wide[overrun ? 3 : 2] = overrun ? L'!' : L'\0';
}

long CALLEE(blobs_in)(struct blob *blobs, size_t count) {
    return sum_and_bump_blobs(blobs, count);
}

long CALLEE(blobs_both)(struct blob *blobs, size_t count) {
    return sum_and_bump_blobs(blobs, count);
}

long CALLEE(shelf_both)(struct shelf *shelf) {
    return sum_and_bump_blobs(shelf->held, 2) + sum_and_bump_blobs(shelf->pointed, (size_t)shelf->count);
}

long CALLEE(list_length)(const struct node *head) {
    long length = 0;
    for (; head; head = head->next)
        length++;
    return length;
}

void CALLEE(tamper)(struct blob *blob, enum tampering how) {
    sum_and_bump_blobs(blob, 1);
    if (how == SHRINK)
        blob->size--;
    else if (how == GROW)
        blob->size++;
    else if (how == OVERFLOW)
        blob->count += SIZE_MAX / sizeof *blob->words + 1;
    else
        blob->bytes = (uint8_t *)4096;
}
