/* The allocated parts of a region of whole pages, as a sorted list. The caller locks. */
#pragma once

#include "trts/internal.h"

#include <sgx_mm.h>

#pragma GCC visibility push(hidden)

typedef struct span_state {
    sgx_enclave_fault_handler_t handler;
    void *handler_data;
    uint32_t kind;  /* SGX_EMA_RESERVE, _COMMIT_NOW or _COMMIT_ON_DEMAND */
    uint32_t flags; /* type and permissions, as in SECINFO */
    bool is_committed;
} span_state;

typedef struct span {
    struct span *next;
    uint64_t start, end;
    span_state state;
} span;

typedef struct span_list {
    span *first;
    uint64_t start, end; /* of the region */
} span_list;

/* Whether these are whole pages inside the region. */
bool spans_contain(const span_list *list, uint64_t start, uint64_t size);

/* The first span that ends after `address`, or NULL. */
span *spans_from(const span_list *list, uint64_t address);

/* Whether every page of the range is allocated. */
bool spans_cover(const span_list *list, uint64_t start, uint64_t end);

/* The lowest free range of that size and alignment, or 0. */
uint64_t spans_find_room(const span_list *list, uint64_t size, uint64_t alignment);

/* Splits spans so that none crosses either end of the range. False if the heap is full. */
bool spans_cut(span_list *list, uint64_t start, uint64_t end);

/* Adds a span where there is none. NULL if the heap is full. */
span *spans_insert(span_list *list, uint64_t start, uint64_t end, span_state state);

/* Forgets the spans in a range that has been cut. */
void spans_remove(span_list *list, uint64_t start, uint64_t end);

/* Joins neighbours that are alike. */
void spans_join(span_list *list);

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared */
#define FOR_EACH_SPAN(name, list, from, to)                                                                  \
    for (span *name = spans_from(list, from); name && name->start < (to); name = name->next)
/* NOLINTEND(bugprone-macro-parentheses) */

#pragma GCC visibility pop
