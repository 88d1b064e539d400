/* app SCENARIO [buffer | release]. Prints "done" if every result was right. */
#include "subject_u.h"

#include <nsgx_urts.h>
#include <pthread.h>
#include <sgx_urts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (printf("failed: %s\n", #condition), exit(1)))
#define SUCCEEDS(call) REQUIRE((call) == SGX_SUCCESS)

static const char *source = "";
static sgx_enclave_id_t enclave, other;

static sgx_enclave_id_t create(void) {
    const char *path = getenv("SUBJECT") ? getenv("SUBJECT") : NSGX_ENCLAVE_SUBJECT;
    sgx_enclave_id_t id = 0;
    if (strcmp(source, "buffer") != 0) {
        SUCCEEDS(sgx_create_enclave(path, strcmp(source, "release") != 0, NULL, NULL, &id, NULL));
        return id;
    }
    FILE *file = fopen(path, "rb");
    uint8_t *image = malloc(8 << 20);
    REQUIRE(file && image);
    SUCCEEDS(sgx_create_enclave_from_buffer_ex(image, fread(image, 1, 8 << 20, file), 1, &id, NULL, 0, NULL));
    free(image);
    fclose(file);
    return id;
}

int call_back(int depth) {
    int result = 0; /* OCALL */
    SUCCEEDS(descend(other && depth % 2 ? other : enclave, &result, depth - 1));
    return result;
}

void take_text(const char *text, char *reply, size_t size) {
    REQUIRE(write(STDOUT_FILENO, text, strlen(text)) > 0);
    if (size != 0)
        memset(reply, 'r', size);
}

static void *add_once(void *unused) {
    int sum = 0;
    SUCCEEDS(add(enclave, &sum, 2, 3));
    REQUIRE(sum == 5);
    return unused;
}

static void sum(void) {
    add_once(NULL);
}

static void threads(void) {
    pthread_t workers[3];
    for (int index = 0; index < 3; index++)
        REQUIRE(pthread_create(&workers[index], NULL, add_once, NULL) == 0);
    for (int index = 0; index < 3; index++)
        pthread_join(workers[index], NULL);
}

static void nest(void) {
    int depth = 0;
    SUCCEEDS(descend(enclave, &depth, 3));
    REQUIRE(depth == 3);
}

static void pair(void) {
    other = create();
    nest();
    SUCCEEDS(sgx_destroy_enclave(other));
}

static void again(void) {
    sum();
    SUCCEEDS(sgx_destroy_enclave(enclave));
    enclave = create();
    sum();
}

/* For a cloneable SUBJECT. The second copy is of the first one's snapshot, and outlives the original. */
static void copies(void) {
    const sgx_enclave_id_t original = enclave;
    sum();
    SUCCEEDS(nsgx_clone_enclave(original, &enclave));
    sum();
    sum();
    SUCCEEDS(nsgx_clone_enclave(original, &other));
    SUCCEEDS(sgx_destroy_enclave(original));
    sum();
    enclave = other;
    sum();
    nest();
}

static void forks(void) {
    const pid_t child = fork();
    if (child == 0)
        _exit(7);
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
    sum();
}

static void traps(void) {
    int counter = 41, seen = 0;
    SUCCEEDS(survive_traps(enclave, &seen, &counter));
    REQUIRE(seen == 42 && counter == 42);
}

/* Beside bytes that a checker has poisoned or holds undefined, and with values that are there already. */
static void lend(void) {
    for (int round = 0; round < 4; round++) {
        const size_t size = round < 2 ? 13 : 70001;
        char on_stack[21], *on_heap = malloc(size), *neighbour = malloc(5), staged[33];
        free(neighbour);
        REQUIRE(on_heap);
        SUCCEEDS(fill(enclave, on_stack, sizeof on_stack, round));
        SUCCEEDS(fill(enclave, on_heap, size, round));
        SUCCEEDS(copy_out(enclave, staged, sizeof staged));
        for (size_t index = 0; index < size; index++)
            REQUIRE(on_heap[index] == round && on_stack[index % sizeof on_stack] == round);
        REQUIRE(staged[0] == 'r' && staged[32] == 'z');
        free(on_heap);
    }
}

static void crash_by(int how) {
    REQUIRE(crash(enclave, how) == SGX_ERROR_ENCLAVE_CRASHED);
    SUCCEEDS(sgx_destroy_enclave(enclave));
    enclave = create();
}

static void crashes(void) {
    for (int how = 0; how < 3; how++)
        crash_by(how);
}

static void everything(void) {
    threads(), lend(), traps(), pair(), crash_by(0);
    other = 0;
    create(); /* and never destroyed */
}

/* A real mistake of the app's, on a page that is lent, for the checkers to find. */
static void overrun(void) {
    char *volatile bytes = malloc(8);
    SUCCEEDS(fill(enclave, bytes, 8, 1));
    bytes[8] = 1; /* overrun */
    free(bytes);
}

static void hang(void) {
    wait_for_ever(enclave);
}

static void work(void) {
    uint64_t state = 0;
    SUCCEEDS(burn(enclave, &state, 40000000));
}

static void allocate(void) {
    int count = 0;
    SUCCEEDS(allocate_under_heap_lock(enclave, &count));
    REQUIRE(count == 1000);
}

static void key(void) {
    uint8_t bytes[16];
    SUCCEEDS(make_key(enclave, bytes));
    printf("key ");
    for (size_t index = 0; index < sizeof bytes; index++)
        printf("%02x", bytes[index]);
    printf("\npreloaded: %s\n", getenv("LD_PRELOAD") ? "something" : "nothing");
}

int main(int argc, char **argv) {
#define SCENARIO(name)                                                                                       \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {SCENARIO(sum),      SCENARIO(threads), SCENARIO(nest),       SCENARIO(pair),
                     SCENARIO(again),    SCENARIO(forks),   SCENARIO(traps),      SCENARIO(crashes),
                     SCENARIO(hang),     SCENARIO(overrun), SCENARIO(everything), SCENARIO(work),
                     SCENARIO(allocate), SCENARIO(key),     SCENARIO(copies)};
    size_t index = 0;
    while (argc > 1 && index < sizeof scenarios / sizeof *scenarios &&
           strcmp(scenarios[index].name, argv[1]) != 0)
        index++;
    REQUIRE(argc > 1 && index < sizeof scenarios / sizeof *scenarios);
    source = argc > 2 ? argv[2] : "";
    enclave = create(); /* creation */
    scenarios[index].run();
    SUCCEEDS(sgx_destroy_enclave(enclave));
    puts("done");
    return 0;
}
