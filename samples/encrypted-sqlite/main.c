/* An ordinary SQLite program: runs each line of its input on a database file, and prints the rows. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

static int print_row(void *unused, int count, char **values, char **names) {
    (void)unused;
    (void)names;
    for (int index = 0; index < count; index++)
        printf("%s%c", values[index] ? values[index] : "NULL", index + 1 < count ? '|' : '\n');
    return fflush(stdout);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s DATABASE < STATEMENTS\n", argv[0]);
        return 2;
    }
    sqlite3 *database = NULL;
    int result = sqlite3_open(argv[1], &database);

    char *line = NULL;
    size_t room = 0;
    while (result == SQLITE_OK && getline(&line, &room, stdin) > 0)
        result = sqlite3_exec(database, line, print_row, NULL, NULL);
    free(line);

    if (result != SQLITE_OK)
        fprintf(stderr, "%s: %s\n", argv[1], sqlite3_errmsg(database));
    sqlite3_close(database);
    return result == SQLITE_OK ? 0 : 1;
}
