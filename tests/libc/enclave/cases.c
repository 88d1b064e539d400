#include "cases.h"

#include "cases_t.h"

#include <stdio.h>
#include <string.h>

#define TEXT_SIZE 256 /* as in cases.edl */

static struct test_case *cases;
static char first_failure[TEXT_SIZE];
static int failures;

void add_case(struct test_case *test) {
    test->next = cases;
    cases = test;
}

void note_failure(const char *file, int line, const char *condition) {
    if (__atomic_fetch_add(&failures, 1, __ATOMIC_SEQ_CST) == 0)
        snprintf(first_failure, sizeof first_failure, "%s:%d: %s", file, line, condition);
}

void ecall_run_case(const char *name, char failure[TEXT_SIZE]) {
    const struct test_case *test = cases;
    while (test && strcmp(test->name, name) != 0)
        test = test->next;
    EXPECT(test != NULL);
    if (test)
        test->run();
    strlcpy(failure, first_failure, TEXT_SIZE);
}
