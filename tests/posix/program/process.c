/* Memory and time. */
#include "scenarios.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096UL
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static sigjmp_buf recovery;
static void *volatile fault_address;

static void recover(int number, siginfo_t *info, void *context) {
    (void)context;
    fault_address = info->si_addr;
    siglongjmp(recovery, number);
}

static int write_faults(volatile char *byte) {
    if (sigsetjmp(recovery, 1) != 0)
        return fault_address == byte;
    *byte = 1;
    return 0;
}

static void map_file(void) {
    const int file = open("mapped", O_RDWR | O_CREAT, 0600);
    SHOW(pwrite(file, "content", 7, PAGE));
    char *copy = mmap(NULL, 7, READ_WRITE, MAP_PRIVATE, file, PAGE), text[8] = "";
    copy[0] = 'C';
    SHOW(pread(file, text, 7, PAGE));
    printf("%s %s %d\n", copy, text, copy[100]);
    SHOW(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, open("mapped", O_RDONLY), 0));
    SHOW(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, 99, 0));
    SHOW(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 1));

    char name[64];
    snprintf(name, sizeof name, "/tmp/nsgx-posix-test-%ld", (long)getpid());
    const int private = open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    SHOW(unlink(name));
    SHOW(ftruncate(private, 7));
    char *shared = mmap(NULL, 7, READ_WRITE, MAP_SHARED, private, 0);
    memcpy(shared, "through", sizeof "through");
    SHOW(munmap(shared, 7));
    SHOW(read(private, text, sizeof text));
    puts(text);

    shared = mmap(NULL, 7, READ_WRITE, MAP_SHARED, private, 0);
    shared[0] = 'T';
    SHOW(pwrite(private, "H", 1, 1));
    SHOW(mprotect(shared, PAGE, PROT_NONE));
    SHOW(munmap(shared, 7));
    SHOW(pread(private, text, 7, 0));
    puts(text);
    SHOW(mprotect(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open("mapped", O_RDONLY), 0), PAGE, READ_WRITE));
}

void use_memory(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = recover, .sa_flags = SA_SIGINFO}, NULL);
    SHOW(mmap(NULL, 0, READ_WRITE, ANONYMOUS, -1, 0));
    SHOW(mmap(NULL, 1UL << 60, READ_WRITE, ANONYMOUS, -1, 0));
    char *pages = mmap(NULL, 8 * PAGE, PROT_NONE, ANONYMOUS, -1, 0);
    SHOW(write_faults(pages));
    SHOW(mprotect(pages, 8 * PAGE, READ_WRITE));
    SHOW(write_faults(pages));
    memset(pages, 5, 8 * PAGE);
    SHOW(mprotect(pages + PAGE, 1, PROT_READ));
    SHOW(write_faults(pages + PAGE + 9));
    SHOW(pages[PAGE]);
    SHOW(madvise(pages + PAGE, 2 * PAGE, MADV_DONTNEED));
    SHOW(pages[PAGE]);
    SHOW(pages[2 * PAGE]);
    SHOW(pages[3 * PAGE]);
    SHOW(write_faults(pages + PAGE));
    SHOW(mmap(pages, 2 * PAGE, READ_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == pages && pages[0] == 0);
    SHOW(munmap(pages + 1, PAGE));
    SHOW(munmap(pages + 2 * PAGE, PAGE));
    SHOW(mprotect(pages, 3 * PAGE, READ_WRITE));
    char *moved = mremap(pages + 4 * PAGE, 4 * PAGE, 400 * PAGE, MREMAP_MAYMOVE);
    SHOW(moved[4 * PAGE - 1]);
    SHOW(moved[4 * PAGE]);
    SHOW(moved[400 * PAGE - 1]);
    SHOW(mremap(moved, 400 * PAGE, PAGE, 0) == moved);

    /* More in all than any heap has, so each must go back, and come again as zeros. */
    long dirt = 0;
    for (int round = 0; round < 300; round++) {
        const size_t size = 64 << 20;
        char *large = mmap(NULL, size, READ_WRITE, ANONYMOUS, -1, 0);
        dirt += large[size / 2]++;
        dirt += munmap(large, PAGE) + munmap(large + PAGE, size - PAGE);
    }
    SHOW(dirt);

    static const unsigned char return_42[] = {0xb8, 42, 0, 0, 0, 0xc3};
    memcpy(moved, return_42, sizeof return_42);
    SHOW(mprotect(moved, PAGE, PROT_READ | PROT_EXEC));
    SHOW(((int (*)(void))moved)());
    map_file();
}

void use_time(void) {
    struct timespec before, after;
    SHOW(clock_gettime(CLOCK_MONOTONIC, &before));
    SHOW(nanosleep(&(struct timespec){0, 2000000}, NULL));
    SHOW(clock_gettime(CLOCK_MONOTONIC, &after));
    SHOW((after.tv_sec - before.tv_sec) * 1000000000 + after.tv_nsec - before.tv_nsec > 1900000);
    SHOW(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &after, NULL));
    SHOW(nanosleep(&(struct timespec){0, 1000000000}, NULL));
    SHOW(clock_gettime(1000, &after));
    SHOW(clock_gettime(CLOCK_BOOTTIME, &after));
    SHOW(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &after));
    SHOW(time(NULL) > 1700000000);
    SHOW(getrandom(&after, sizeof after, 0));

    long result = SYS_write;
    __asm__ volatile("syscall" : "+a"(result) : "D"(1L), "S"("raw\n"), "d"(4L) : "rcx", "r11", "memory");
    SHOW(result);
}
