/* YCSB's mixes A, D and F on the distribution's libsqlite3.a, in memory. A record has ten fields of 100
 * bytes. Records are chosen by Zipf's law with exponent 1, in integers, so that every side chooses the same
 * ones. */
#include "workload.h"

#include <sqlite3.h>
#include <string.h>

enum {
    FIELDS = 10,
    FIELD_SIZE = 100,
    KEY_SIZE = 20,
    OPERATIONS = 1000,
    ROOM_FOR_INSERTS = 1000000
};

static sqlite3 *database;
static sqlite3_stmt *reading, *inserting, *updating[FIELDS];
static size_t records;
static uint8_t (*versions)[FIELDS]; /* what each field must hold */
static uint32_t *popularity;        /* of all ranks up to each */

static void run_sql(const char *sql) {
    check(sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK, sql);
}

static sqlite3_stmt *compile(const char *sql) {
    sqlite3_stmt *statement = NULL;
    check(sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK, sql);
    return statement;
}

static void bind_key(sqlite3_stmt *statement, size_t record) {
    char key[KEY_SIZE] = "user";
    uint64_t scrambled = record * 0x9e3779b97f4a7c15U;
    for (size_t index = 4; index < KEY_SIZE; index++, scrambled <<= 4)
        key[index] = "0123456789abcdef"[scrambled >> 60];
    sqlite3_bind_text(statement, 1, key, KEY_SIZE, SQLITE_TRANSIENT);
}

static void make_field(char text[FIELD_SIZE], size_t record, size_t field) {
    memset(text, 'a' + versions[record][field] % 26, FIELD_SIZE);
    for (size_t index = 0, rest = record * FIELDS + field; index < 8; index++, rest >>= 4)
        text[index] = (char)('A' + rest % 16);
}

static void bind_field(sqlite3_stmt *statement, int place, size_t record, size_t field) {
    char text[FIELD_SIZE];
    make_field(text, record, field);
    sqlite3_bind_text(statement, place, text, FIELD_SIZE, SQLITE_TRANSIENT);
}

static void change_one_row(sqlite3_stmt *statement) {
    check(sqlite3_step(statement) == SQLITE_DONE && sqlite3_changes(database) == 1, "one row changes");
    sqlite3_reset(statement);
}

static void insert(void) {
    bind_key(inserting, records);
    for (int field = 0; field < FIELDS; field++)
        bind_field(inserting, 2 + field, records, field);
    change_one_row(inserting);
    records++;
}

static void update(size_t record, size_t field) {
    versions[record][field]++;
    bind_key(updating[field], record);
    bind_field(updating[field], 2, record, field);
    change_one_row(updating[field]);
}

static uint64_t read_record(size_t record) {
    uint64_t digest = 0;
    bind_key(reading, record);
    check(sqlite3_step(reading) == SQLITE_ROW, "the record is there");
    for (int field = 0; field < FIELDS; field++) {
        char expected[FIELD_SIZE];
        make_field(expected, record, field);
        const uint8_t *text = sqlite3_column_text(reading, 1 + field);
        check(sqlite3_column_bytes(reading, 1 + field) == FIELD_SIZE &&
                  memcmp(text, expected, FIELD_SIZE) == 0,
              "the field holds what was written last");
        digest = digest * 31 + text[0] + text[FIELD_SIZE - 1];
    }
    sqlite3_reset(reading);
    return digest;
}

static void open_database(void) {
    for (sqlite3_stmt *statement; database && (statement = sqlite3_next_stmt(database, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(database);
    check(sqlite3_open(":memory:", &database) == SQLITE_OK, "the database opens");
    run_sql("CREATE TABLE users(key TEXT PRIMARY KEY, f0, f1, f2, f3, f4, f5, f6, f7, f8, f9)");
    reading = compile("SELECT * FROM users WHERE key = ?");
    inserting = compile("INSERT INTO users VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    for (int field = 0; field < FIELDS; field++) {
        char sql[64];
        updating[field] =
            compile(sqlite3_snprintf(sizeof sql, sql, "UPDATE users SET f%d = ?2 WHERE key = ?1", field));
    }
}

static void load(size_t size) {
    static size_t loaded;
    if (loaded == size)
        return;
    loaded = size;
    open_database();
    versions = workload_memory(versions, size + ROOM_FOR_INSERTS, sizeof *versions);
    popularity = workload_memory(popularity, size, sizeof *popularity);
    run_sql("BEGIN");
    for (records = 0; records < size; insert())
        popularity[records] = (records ? popularity[records - 1] : 0) + (1U << 27) / (records + 1);
    run_sql("COMMIT");
}

static size_t choose_rank(size_t size, uint64_t *seed) {
    const uint32_t point = random_below(seed, popularity[size - 1]);
    size_t low = 0;
    for (size_t high = size - 1; low < high;) {
        const size_t middle = (low + high) / 2;
        if (popularity[middle] <= point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Half of the operations only read. The rest update one field, after reading too if `reads_first`. */
static uint64_t read_and_update(size_t size, uint64_t seed, int reads_first) {
    uint64_t digest = 0;
    for (size_t done = 0; done < OPERATIONS; done++) {
        const size_t record = choose_rank(size, &seed) * 1000003 % size;
        const int updates = (int)random_below(&seed, 2);
        if (!updates || reads_first)
            digest += read_record(record);
        if (updates)
            update(record, random_below(&seed, FIELDS));
    }
    return digest;
}

static uint64_t mix_a(size_t size, uint64_t seed) {
    return read_and_update(size, seed, 0);
}

static uint64_t mix_f(size_t size, uint64_t seed) {
    return read_and_update(size, seed, 1);
}

/* One operation in twenty inserts, and the latest records are read most. */
static uint64_t mix_d(size_t size, uint64_t seed) {
    uint64_t digest = 0;
    for (size_t done = 0; done < OPERATIONS; done++) {
        if (random_below(&seed, 20) == 0 && records < size + ROOM_FOR_INSERTS)
            insert();
        else
            digest += read_record(records - 1 - choose_rank(size, &seed));
    }
    return digest;
}

#define MIX(heading, size, name, function)                                                                   \
    { heading, name, "kops/s", OPERATIONS / 1e3, size, load, function }
#define MIXES(heading, size)                                                                                 \
    MIX(heading, size, "YCSB A", mix_a), MIX(heading, size, "YCSB F", mix_f),                                \
        MIX(heading, size, "YCSB D", mix_d)

const workload workloads[] = {
    MIXES("SQLite, 10,000 records", 10000),
    MIXES("SQLite, 100,000 records", 100000),
    {0},
};
