/* sqlite_work DATABASE ROWS OPERATIONS BATCH WRITE_PERCENT: fills a table, then reads and updates random
 * rows, BATCH to a transaction, with SQLite's default settings. Prints the seconds that the operations took,
 * and a checksum. */
#include <err.h>
#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static sqlite3 *database;

static void run(const char *text) {
    if (sqlite3_exec(database, text, NULL, NULL, NULL) != SQLITE_OK)
        errx(1, "%s: %s", text, sqlite3_errmsg(database));
}

static sqlite3_stmt *prepare(const char *text) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database, text, -1, &statement, NULL) != SQLITE_OK)
        errx(1, "%s: %s", text, sqlite3_errmsg(database));
    return statement;
}

static int64_t step(sqlite3_stmt *statement, int64_t argument) {
    sqlite3_bind_int64(statement, 1, argument);
    const int64_t value = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    if (sqlite3_reset(statement) != SQLITE_OK)
        errx(1, "%s", sqlite3_errmsg(database));
    return value;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc != 6 || sqlite3_open(argv[1], &database) != SQLITE_OK)
        errx(2, "cannot open the database");
    const long rows = strtol(argv[2], NULL, 10), operations = strtol(argv[3], NULL, 10);
    const long batch = strtol(argv[4], NULL, 10), write_percent = strtol(argv[5], NULL, 10);
    run("CREATE TABLE item(id INTEGER PRIMARY KEY, count, text)");
    step(prepare("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1) "
                 "INSERT INTO item SELECT i, i, printf('%0200d', i) FROM n"),
         rows);
    sqlite3_stmt *select = prepare("SELECT count + length(text) FROM item WHERE id = ?1");
    sqlite3_stmt *update = prepare("UPDATE item SET count = count + 1 WHERE id = ?1");

    uint64_t random = 1;
    int64_t checksum = 0;
    const double start = now();
    for (long done = 0; done < operations;) {
        run("BEGIN");
        for (const long end = done + batch; done < end && done < operations; done++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            checksum +=
                step(done % 100 < write_percent ? update : select, (int64_t)(random >> 33) % rows + 1);
        }
        run("COMMIT");
    }
    const double seconds = now() - start;
    printf("%.9f %lld\n", seconds,
           (long long)(checksum + step(prepare("SELECT sum(count) + ?1 FROM item"), 0)));
    return 0;
}
