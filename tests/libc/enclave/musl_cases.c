/* musl as we start it. The first cases cover each private field that tlibs/libc/musl_private.h names. */
#include "helpers.h"

#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <locale.h>
#include <math.h>
#include <sgx_cpuid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int find_own_code(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size;
    (void)unused;
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)find_own_code - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return 1;
    return 0;
}

CASE(the_auxiliary_vector_describes_the_enclave) {
    EXPECT(getauxval(AT_PAGESZ) == 4096 && getpagesize() == 4096 && sysconf(_SC_PAGESIZE) == 4096);
    EXPECT(dl_iterate_phdr(find_own_code, NULL) == 1);
}

static void *use_own_locale_and_errno(void *index) {
    EXPECT(errno == 0 && uselocale(NULL) == LC_GLOBAL_LOCALE && MB_CUR_MAX == 1);
    uselocale(newlocale(LC_ALL_MASK, "C.UTF-8", NULL));
    errno = (int)(uintptr_t)index + 1000;
    usleep(100);
    EXPECT(MB_CUR_MAX == 4 && errno == (int)(uintptr_t)index + 1000);
    return NULL;
}

CASE(each_thread_has_its_locale_and_errno) {
    run_in_threads(use_own_locale_and_errno);
    run_in_threads(use_own_locale_and_errno);
    EXPECT(MB_CUR_MAX == 1 && setlocale(LC_ALL, "C.UTF-8") && MB_CUR_MAX == 4);
}

static FILE *shared_stream;

static void *find_streams_locked(void *unused) {
    EXPECT(ftrylockfile(shared_stream) != 0 && ftrylockfile(stderr) != 0);
    return unused;
}

static void *write_lines(void *unused) {
    for (int i = 0; i < 2000; i++)
        fprintf(shared_stream, "%s%c", "abcdefg", '\n');
    return unused;
}

CASE(streams_are_locked) {
    char *text;
    size_t size;
    shared_stream = open_memstream(&text, &size);
    run_in_threads(write_lines);
    flockfile(shared_stream);
    flockfile(stderr);
    run_in_threads(find_streams_locked);
    funlockfile(shared_stream);
    fclose(shared_stream);
    EXPECT(size == THREAD_COUNT * 2000 * 8);
    for (size_t i = 0; i < size; i += 8)
        EXPECT(memcmp(text + i, "abcdefg\n", 8) == 0);
}

CASE(numbers_are_computed_printed_and_parsed) {
    char text[80];
    volatile double two = 2;
    volatile unsigned __int128 wide = (unsigned __int128)1 << 100;
    snprintf(text, sizeof text, "%.5f %Lg %" PRIdFAST16, pow(two, 0.5), 1e100L, (int_fast16_t)1 << 40);
    EXPECT(strcmp(text, "1.41421 1e+100 1099511627776") == 0);
    EXPECT(strtod("0x1.8p1", NULL) == 3 && wide / (wide >> 3) == 8);
}

CASE(calls_that_need_a_kernel_fail_with_enosys) {
    struct stat status;
    EXPECT(open("/etc/passwd", O_RDONLY) == -1 && errno == ENOSYS); /* a direct call */
    EXPECT(stat("/", &status) == -1 && errno == ENOSYS);            /* a trapped instruction */
    EXPECT(!fopen("/etc/passwd", "r") && fork() == -1 && syscall(SYS_exit_group, 0) == -1);
    EXPECT(!getenv("PATH") && !environ[0]);
}

CASE(harmless_calls_are_answered_inside) {
    uint64_t random[2] = {0, 0};
    EXPECT(getrandom(random, sizeof random, 0) == sizeof random && random[0] != random[1]);
    EXPECT(getpid() == 1 && geteuid() == 65534 && sched_yield() == 0 && sysconf(_SC_NPROCESSORS_ONLN) >= 1);
    time_t day = 86400;
    struct tm parts;
    EXPECT(localtime_r(&day, &parts) && parts.tm_mday == 2 && parts.tm_hour == 0);
}

CASE(cpuid_is_answered) {
    int registers[4] = {0};
    EXPECT(sgx_cpuid(registers, 1) == SGX_SUCCESS && (registers[3] >> 26 & 1)); /* SSE2 */
    EXPECT(sgx_cpuidex(NULL, 0, 0) == SGX_ERROR_INVALID_PARAMETER);
}

int __sprintf_chk(char *text, int level, size_t room, const char *format, ...);
long __isoc23_strtol(const char *text, char **end, int base);
int fcntl64(int descriptor, int command, ...);

CASE(glibcs_names_link) {
    char text[4];
    EXPECT(__sprintf_chk(text, 1, sizeof text, "%d", 123) == 3 && __isoc23_strtol(text, NULL, 10) == 123);
    EXPECT(fcntl64(0, F_GETFD) == -1 && errno == ENOSYS);
}

CASE(fatal_fortified_overflow) {
    char text[4];
    __sprintf_chk(text, 1, sizeof text, "%d", 1234);
}

CASE(fatal_assertion) {
    assert(strlen("four") == 5);
}

CASE(fatal_exit) {
    exit(3);
}

CASE(fatal_system_call_outside_the_library) {
    long number = SYS_getpid;
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
}
