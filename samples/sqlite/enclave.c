/* The distribution's own libsqlite3.a, on a database that exists only in the enclave's memory. */
#include "database_t.h"

#include <sgx_trts.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <time.h>

/* An enclave has no clock. With this, SQL's date functions use the app's, which may lie. */
int clock_gettime(clockid_t clock, struct timespec *now) {
    int64_t seconds;
    if (clock != CLOCK_REALTIME || seconds_since_1970(&seconds) != SGX_SUCCESS)
        return -1;
    *now = (struct timespec){.tv_sec = seconds};
    return 0;
}

/* Without /dev/urandom, SQLite would seed random() from that clock. */
static int fill_with_randomness(sqlite3_vfs *system, int size, char *buffer) {
    (void)system;
    if (sgx_read_rand((unsigned char *)buffer, (size_t)size) != SGX_SUCCESS)
        abort();
    return size;
}

static int open_database(sqlite3 **database) {
    int status = sqlite3_initialize();
    if (status != SQLITE_OK)
        return status;
    sqlite3_vfs_find(NULL)->xRandomness = fill_with_randomness;
    status = sqlite3_open(":memory:", database);
    if (status != SQLITE_OK)
        return status;
    /* Large sorts would otherwise look for a temporary file. */
    return sqlite3_exec(*database, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
}

/* Returns non-zero, which stops the statement, if the row cannot be delivered. */
static int send_row(void *unused, int count, char **values, char **names) {
    (void)unused;
    (void)names;
    sqlite3_str *row = sqlite3_str_new(NULL);
    for (int i = 0; i < count; i++)
        sqlite3_str_appendf(row, "%s%c", values[i] ? values[i] : "", i + 1 < count ? '|' : '\n');
    int failed = sqlite3_str_errcode(row) != SQLITE_OK ||
                 print_row(sqlite3_str_value(row), (size_t)sqlite3_str_length(row)) != SGX_SUCCESS;
    sqlite3_free(sqlite3_str_finish(row));
    return failed;
}

int run_sql(const char *sql, int at_end) {
    static sqlite3 *database;
    if (!sql || (!at_end && !sqlite3_complete(sql)))
        return 0;

    char *message = NULL;
    int status = database ? SQLITE_OK : open_database(&database);
    if (status == SQLITE_OK)
        status = sqlite3_exec(database, sql, send_row, NULL, &message);
    if (status != SQLITE_OK)
        report_error(message ? message : sqlite3_errstr(status));
    sqlite3_free(message);
    return 1;
}
