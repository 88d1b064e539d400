/* Starts and ends in the way that its first argument names. The tests compare it with a native build. */
#define _GNU_SOURCE
#undef NDEBUG
#include <assert.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int early_count;
static volatile int zero;
static volatile sig_atomic_t caught;

__attribute__((constructor)) static void construct(int count, char **arguments) {
    early_count += arguments[count] == NULL ? count : -1;
}

__attribute__((destructor)) static void destruct(void) {
    printf("destructor");
}

/* As OpenSSL detects the processor. */
__attribute__((used)) static void construct_the_old_way(void) {
    early_count = 1000;
}
__asm__(".pushsection .init, \"ax\"; call construct_the_old_way; .popsection");

static void at_exit(void) {
    printf("handler, ");
}

static void note_signal(int number) {
    caught = number;
}

/* Uses about that many KiB of stack. */
static int descend(long depth) {
    volatile char frame[1000];
    frame[0] = 1;
    return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

static void *descend_in_thread(void *depth) {
    printf("depth %d\n", descend(*(long *)depth));
    return NULL;
}

static void *exit_in_thread(void *status) {
    exit((int)*(long *)status);
}

static void *outlive_main(void *main_thread) {
    (void)main_thread;
    usleep(50000);
    printf("the last thread, ");
    return NULL;
}

static void *meet(void *barrier) {
    pthread_barrier_wait(barrier);
    return NULL;
}

static void run_thread(void *(*function)(void *), void *argument, size_t stack_size) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    if (stack_size != 0)
        pthread_attr_setstacksize(&attributes, stack_size);
    if (pthread_create(&thread, &attributes, function, argument) != 0 || pthread_join(thread, NULL) != 0)
        errx(99, "no thread");
}

static void run_many_threads(unsigned count) {
    pthread_barrier_t barrier;
    pthread_t threads[count];
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (unsigned index = 0; index < count; index++)
        if (pthread_create(&threads[index], NULL, meet, &barrier) != 0)
            errx(99, "only %u threads", index);
    meet(&barrier);
    for (unsigned index = 0; index < count; index++)
        pthread_join(threads[index], NULL);
}

static void describe_stack(void) {
    pthread_attr_t attributes;
    char *start = NULL;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, (void **)&start, &size);
    printf("on its stack: %d\n", (char *)&attributes > start && (char *)&attributes < start + size);
}

static void wait_for_signal(int catches) {
    if (catches)
        sigaction(catches, &(struct sigaction){.sa_handler = note_signal}, NULL);
    puts("ready");
    fflush(stdout);
    while (!caught)
        usleep(1000);
    printf("caught %d, ", caught);
}

static pthread_t stranded;
static volatile sig_atomic_t is_spinning;

static void name_thread(int number) {
    (void)number;
    if (!pthread_equal(pthread_self(), stranded))
        (void)!write(STDOUT_FILENO, "on another thread", 17);
}

/* The spinning thread cannot say it: it would take the signals as it left that call. */
static void *announce(void *unused) {
    while (!is_spinning)
        usleep(1000);
    puts("ready");
    fflush(stdout);
    return unused;
}

static void spin(void) {
    is_spinning = 1;
    while (!caught)
        __builtin_ia32_pause();
}

/* Stays busy on a stack of its own making, as a coroutine does. Only SIGUSR1 has a handler. */
static void strand(void) {
    static _Alignas(16) char stack[1 << 16];
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    pthread_t announcer;
    pthread_create(&announcer, NULL, announce, NULL);
    stranded = pthread_self();
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = name_thread}, NULL);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    __asm__ volatile("mov %0, %%rsp; call *%1; ud2" : : "r"(stack + sizeof stack), "r"(spin) : "memory");
}

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char **argv) {
    long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    atexit(at_exit);
    if (argc < 2)
        return 2;
    if (IS("arguments")) {
        for (int index = 0; index < argc; index++)
            printf("[%s]", argv[index]);
        printf(" %d %s\n", early_count, program_invocation_short_name);
    } else if (IS("copy")) {
        for (int letter; (letter = getchar()) != EOF;)
            putchar(letter);
        fputs(ferror(stdin) ? "cannot read\n" : "copied\n", stderr);
    } else if (IS("exit")) {
        exit((int)number);
    } else if (IS("_exit")) {
        printf("lost");
        _exit((int)number);
    } else if (IS("errx")) {
        errx((int)number, "complaint");
    } else if (IS("thread-exit")) {
        run_thread(exit_in_thread, &number, 0);
    } else if (IS("main-thread-exit")) {
        pthread_t thread;
        pthread_create(&thread, NULL, outlive_main, NULL);
        pthread_exit(NULL);
    } else if (IS("abort")) {
        abort();
    } else if (IS("assert")) {
        assert(number == 7);
    } else if (IS("double-free")) {
        void *volatile block = malloc(20);
        free(block);
        free(block); /* NOLINT */
    } else if (IS("write-to")) {
        *(volatile int *)number = 1; /* NOLINT */
    } else if (IS("divide")) {
        return (int)(number / zero);
    } else if (IS("trap")) {
        __builtin_trap();
    } else if (IS("descend")) {
        describe_stack();
        descend_in_thread(&number);
    } else if (IS("thread-descend")) {
        run_thread(descend_in_thread, &number, argc > 3 ? strtoul(argv[3], NULL, 10) << 10 : 0);
    } else if (IS("threads")) {
        run_many_threads((unsigned)number);
    } else if (IS("allocate")) {
        char *volatile block = malloc(number << 20);
        printf("%s, ", block ? "allocated" : "no memory");
        free(block);
    } else if (IS("wait")) {
        wait_for_signal((int)number);
    } else if (IS("strand")) {
        strand();
    } else if (IS("flood")) {
        while (puts("more") >= 0)
            continue;
    }
    return IS("return") ? (int)number : 0;
}
