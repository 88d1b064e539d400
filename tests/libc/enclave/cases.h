/* Test cases that run inside an enclave. Each becomes a test with an enclave of its own; see ../Cases.cmake.
 */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

struct test_case {
    const char *name;
    void (*run)(void);
    struct test_case *next;
};

void add_case(struct test_case *test);
void note_failure(const char *file, int line, const char *condition);

#ifdef __cplusplus
}
#endif

/* Cases whose names start with `fatal_` or `step_` run only when a test names them. */
#define CASE(name)                                                                                           \
    static void name(void);                                                                                  \
    __attribute__((constructor)) static void add_##name(void) {                                              \
        static struct test_case test = {#name, name, 0};                                                     \
        add_case(&test);                                                                                     \
    }                                                                                                        \
    static void name(void)

/* Usable from any thread. The first failure is the one reported. */
#define EXPECT(...) ((__VA_ARGS__) ? (void)0 : note_failure(__FILE__, __LINE__, #__VA_ARGS__))
