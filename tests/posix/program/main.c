#include "scenarios.h"

#include <string.h>
#include <unistd.h>

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"files", use_files},         {"directories", use_directories}, {"sockets", use_sockets},
                     {"readiness", use_readiness}, {"memory", use_memory},           {"time", use_time},
                     {"signals", use_signals}};
    const int first_error = errno;
    /* Only the native build inherits these, as from CTest, and the transcripts show descriptors. */
    for (int descriptor = STDERR_FILENO + 1; descriptor < 1024; descriptor++)
        close(descriptor);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (count == 3)
        (strcmp(arguments[1], "await") == 0 ? await_signal : end_badly)(arguments[2]);
    for (size_t index = 0; count == 2 && index < sizeof scenarios / sizeof *scenarios; index++)
        if (strcmp(arguments[1], scenarios[index].name) == 0)
            scenarios[index].run();
    SHOW(first_error);
    puts("done");
    return 0;
}
