#include "scenarios.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t caught;
static volatile pthread_t catcher;
static int ends[2];
static sem_t semaphore;
static sigjmp_buf escape;

static void note(int number) {
    catcher = pthread_self();
    caught += number;
}

static void feed(int number) {
    caught += number + (int)write(ends[1], "x", 1);
}

static void post(int number) {
    note(number);
    sem_post(&semaphore);
}

static void jump(int number) {
    note(number);
    siglongjmp(escape, 1);
}

static void handle(int number, void (*handler)(int), int flags) {
    caught = 0;
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

/* It repeats, since the first may come before the call that it is meant for. */
static void set_alarms(long microseconds) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static sigset_t set_of(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static void *wait_for_signal(void *set) {
    int number = 0;
    sigset_t inherited;
    pthread_sigmask(SIG_BLOCK, NULL, &inherited);
    sigwait(set, &number);
    return (void *)(long)(number * sigismember(&inherited, number));
}

static void *read_pipe(void *unused) {
    char byte;
    return read(ends[0], &byte, 1) == 1 ? unused : (void *)-1;
}

static void use_masks(void) {
    sigset_t set = set_of(SIGUSR1), other;
    handle(SIGUSR1, note, 0);
    SHOW(sigprocmask(SIG_BLOCK, &set, NULL));
    SHOW(kill(getpid(), SIGUSR1));
    SHOW(caught);
    SHOW(sigpending(&other));
    SHOW(sigismember(&other, SIGUSR1));
    SHOW(sigprocmask(SIG_UNBLOCK, &set, NULL));
    SHOW(caught);
    SHOW(sigprocmask(SIG_BLOCK, &set, &other));
    SHOW(raise(SIGUSR1));
    SHOW(ppoll(NULL, 0, NULL, &other));
    SHOW(raise(SIGUSR1));
    SHOW(caught);
    SHOW(sigsuspend(&other));
    SHOW(sigtimedwait(&set, NULL, &(struct timespec){0, 1000}));

    pthread_t thread;
    void *result = NULL;
    SHOW(pthread_create(&thread, NULL, wait_for_signal, &set));
    SHOW(kill(getpid(), SIGUSR1));
    SHOW(pthread_join(thread, &result));
    SHOW(result);
    handle(SIGUSR2, feed, SA_RESTART);
    SHOW(pthread_create(&thread, NULL, read_pipe, NULL));
    SHOW(pthread_kill(thread, SIGUSR2));
    SHOW(pthread_join(thread, &result));
    SHOW((long)result);
    SHOW(caught);
}

void use_signals(void) {
    char byte;
    SHOW(pipe(ends));
    SHOW(sigaction(SIGKILL, &(struct sigaction){.sa_handler = note}, NULL));
    handle(SIGUSR1, note, SA_RESETHAND);
    SHOW(raise(SIGUSR1));
    SHOW(caught);
    SHOW(signal(SIGUSR1, SIG_IGN) == SIG_DFL && raise(SIGUSR1) == 0 && raise(SIGWINCH) == 0);
    use_masks();

    handle(SIGALRM, note, 0);
    set_alarms(5000);
    struct timespec left = {0};
    SHOW(read(ends[0], &byte, 1));
    SHOW(nanosleep(&(struct timespec){100, 0}, &left));
    SHOW(left.tv_sec > 50 && left.tv_sec <= 100);
    SHOW(pause());
    handle(SIGALRM, note, SA_RESTART);
    SHOW(poll(NULL, 0, -1));
    handle(SIGALRM, feed, SA_RESTART);
    SHOW(read(ends[0], &byte, 1));
    set_alarms(0);
    signal(SIGALRM, SIG_IGN);
    SHOW(alarm(100));
    SHOW(alarm(0) > 50);

    handle(SIGPIPE, note, 0);
    SHOW(close(ends[0]));
    SHOW(write(ends[1], "x", 1));
    SHOW(caught);
}

void await_signal(const char *way) {
    const bool jumps = strcmp(way, "jump") == 0;
    sigset_t set = set_of(SIGTERM);
    if (pipe(ends) | sem_init(&semaphore, 0, 0))
        abort();
    if (strcmp(way, "default after blocking") == 0)
        sigprocmask(SIG_BLOCK, &set, NULL);
    else if (strcmp(way, "default") != 0)
        handle(SIGTERM, jumps ? jump : post, SA_RESTART);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    if (sigsetjmp(escape, 1) == 0) {
        /* Not by stdio, which a handler must not jump out of. */
        if (write(STDOUT_FILENO, "ready\n", 6) != 6)
            abort();
        while (!caught || jumps) {
            if (strcmp(way, "semaphore") == 0)
                sem_wait(&semaphore);
            else if (strcmp(way, "poll") == 0)
                poll(NULL, 0, 1000);
        }
    }
    SHOW(caught);
    SHOW(pthread_equal(catcher, pthread_self()) != 0);
}

static void say(int number) {
    printf("handled %d\n", number);
}

void end_badly(const char *way) {
    if (strcmp(way, "abort") == 0) {
        handle(SIGABRT, say, 0);
        abort();
    }
    if (strcmp(way, "pipe") == 0)
        SHOW(pipe(ends) || close(ends[0]) || write(ends[1], "x", 1));
    if (strcmp(way, "raise") == 0)
        raise(SIGUSR2);
    if (strcmp(way, "trap") == 0)
        __builtin_trap();
    if (strcmp(way, "alarm") == 0) {
        set_alarms(1000);
        pause();
    }
}
