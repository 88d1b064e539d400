#include "trts/spans.h"

#include <stdlib.h>

bool spans_contain(const span_list *list, uint64_t start, uint64_t size) {
    return size != 0 && (start | size) % NSGX_PAGE_SIZE == 0 && start >= list->start && start < list->end &&
           size <= list->end - start;
}

span *spans_from(const span_list *list, uint64_t address) {
    span *found = list->first;
    while (found && found->end <= address)
        found = found->next;
    return found;
}

bool spans_cover(const span_list *list, uint64_t start, uint64_t end) {
    for (const span *next = spans_from(list, start); next && next->start <= start && start < end;
         next = next->next)
        start = next->end;
    return start >= end;
}

uint64_t spans_find_room(const span_list *list, uint64_t size, uint64_t alignment) {
    uint64_t start = list->start;
    for (const span *next = list->first;; next = next->next) {
        const uint64_t aligned = (start + alignment - 1) & ~(alignment - 1),
                       end = next ? next->start : list->end;
        if (aligned <= end && size <= end - aligned)
            return aligned;
        if (!next)
            return 0;
        start = next->end;
    }
}

static bool cut_at(span_list *list, uint64_t address) {
    span *whole = spans_from(list, address);
    if (!whole || whole->start >= address)
        return true;
    span *rest = malloc(sizeof *rest);
    if (!rest)
        return false;
    *rest = *whole;
    rest->start = whole->end = address;
    whole->next = rest;
    return true;
}

bool spans_cut(span_list *list, uint64_t start, uint64_t end) {
    return cut_at(list, start) && cut_at(list, end);
}

static span **link_before(span_list *list, uint64_t address) {
    span **link = &list->first;
    while (*link && (*link)->start < address)
        link = &(*link)->next;
    return link;
}

span *spans_insert(span_list *list, uint64_t start, uint64_t end, span_state state) {
    span **link = link_before(list, start), *added = malloc(sizeof *added);
    if (added) {
        *added = (span){*link, start, end, state};
        *link = added;
    }
    return added;
}

void spans_remove(span_list *list, uint64_t start, uint64_t end) {
    for (span **link = link_before(list, start); *link && (*link)->start < end;) {
        span *removed = *link;
        *link = removed->next;
        free(removed);
    }
}

static bool are_alike(const span_state *first, const span_state *second) {
    return first->handler == second->handler && first->handler_data == second->handler_data &&
           first->kind == second->kind && first->flags == second->flags &&
           first->is_committed == second->is_committed;
}

void spans_join(span_list *list) {
    for (span *kept = list->first; kept && kept->next;) {
        span *next = kept->next;
        if (kept->end != next->start || !are_alike(&kept->state, &next->state)) {
            kept = next;
            continue;
        }
        kept->end = next->end;
        kept->next = next->next;
        free(next);
    }
}
