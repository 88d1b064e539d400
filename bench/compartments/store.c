#include "store.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>

static sqlite3 *database;
static sqlite3_stmt *inserting, *reading, *updating[FIELD_COUNT];
static int is_compiling;

static sqlite3_stmt *prepare(const char *sql) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
        abort();
    return statement;
}

__attribute__((constructor)) static void open_store(void) {
    const char *schema = "CREATE TABLE users(key TEXT PRIMARY KEY, f0, f1, f2, f3, f4, f5, f6, f7, f8, f9)";
    if (sqlite3_open(":memory:", &database) != SQLITE_OK || sqlite3_exec(database, schema, NULL, NULL, NULL))
        abort();
    inserting = prepare("INSERT INTO users VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    reading = prepare("SELECT * FROM users WHERE key = ?");
    char sql[] = "UPDATE users SET f0 = ?2 WHERE key = ?1";
    for (char *digit = strchr(sql, '0'); *digit < '0' + FIELD_COUNT; ++*digit)
        updating[*digit - '0'] = prepare(sql);
}

void store_set_compiling(int compiles) {
    is_compiling = compiles;
}

static sqlite3_stmt *take(sqlite3_stmt *kept) {
    return is_compiling ? prepare(sqlite3_sql(kept)) : kept;
}

static void give_back(sqlite3_stmt *statement) {
    (is_compiling ? sqlite3_finalize : sqlite3_reset)(statement);
}

static int step_with_key(sqlite3_stmt *statement, uint64_t key) {
    char name[20] = "user";
    for (char *letter = name + 4; letter < name + sizeof name; letter++, key >>= 4)
        *letter = (char)('a' + key % 16);
    sqlite3_bind_text(statement, 1, name, sizeof name, SQLITE_TRANSIENT);
    return sqlite3_step(statement);
}

static int change(sqlite3_stmt *kept, uint64_t key, const struct field *fields, int count) {
    sqlite3_stmt *statement = take(kept);
    for (int index = 0; index < count; index++)
        sqlite3_bind_text(statement, 2 + index, fields[index].text, sizeof *fields, SQLITE_TRANSIENT);
    const int is_done = step_with_key(statement, key) == SQLITE_DONE && sqlite3_changes(database) == 1;
    give_back(statement);
    return is_done;
}

int store_insert(uint64_t key, const struct record *record) {
    return change(inserting, key, record->fields, FIELD_COUNT);
}

int store_update(uint64_t key, unsigned field, const struct field *value) {
    return field < FIELD_COUNT && change(updating[field], key, value, 1);
}

int store_read(uint64_t key, struct record *record) {
    sqlite3_stmt *statement = take(reading);
    int is_found = step_with_key(statement, key) == SQLITE_ROW;
    for (int index = 0; is_found && index < FIELD_COUNT; index++) {
        const void *text = sqlite3_column_text(statement, 1 + index);
        is_found = sqlite3_column_bytes(statement, 1 + index) == sizeof(struct field);
        if (is_found)
            memcpy(&record->fields[index], text, sizeof(struct field));
    }
    give_back(statement);
    return is_found;
}

int store_run_batch(const struct operation operations[BATCH_SIZE], struct record *records) {
    for (const struct operation *each = operations; each < operations + BATCH_SIZE; each++)
        if (!(each->updates ? store_update(each->key, each->field, &each->value)
                            : store_read(each->key, records++)))
            return 0;
    return 1;
}
