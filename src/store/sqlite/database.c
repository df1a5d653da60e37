#include "store/sqlite/database.h"

#include <errno.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x7061696c, /* "pail" */
    FILE_FORMAT = 1,
    LOCK_POLL_MICROS = 500, /* often enough to get in between another writer's transactions */
};

/*
 * FULL makes a commit last through a power cut. secure_delete overwrites erased rows in the file.
 * The size limit gives back the space that a large transaction took in the log.
 */
static const char connection_settings[] = "PRAGMA synchronous = FULL;"
                                          "PRAGMA secure_delete = ON;"
                                          "PRAGMA trusted_schema = OFF;"
                                          "PRAGMA cache_size = -8192;"
                                          "PRAGMA journal_size_limit = 67108864;";

Status database_fail_as_full(Database *database, Error *error)
{
    database->is_full = true;
    return FAIL(
        error,
        "%s: the disk is full: free some of it, or make room with pail erase, retain or drop",
        database->path);
}

static bool is_out_of_room(sqlite3 *handle)
{
    int code = sqlite3_errcode(handle);
    int cause = sqlite3_system_errno(handle);

    return code == SQLITE_FULL || sqlite3_extended_errcode(handle) == SQLITE_IOERR_SHMSIZE ||
           (code == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT));
}

static Status failure(Database *database, Error *error)
{
    if (is_out_of_room(database->handle)) {
        return database_fail_as_full(database, error);
    }
    database->is_full = false;
    if ((sqlite3_errcode(database->handle) & 0xff) == SQLITE_BUSY) {
        return WAIT(error,
                    "%s: another process has held its lock for %lld s: if that one is "
                    "frozen, resume or end it",
                    database->path, (long long)database->patience / 1000);
    }
    return FAIL(error, "%s: %s", database->path, sqlite3_errmsg(database->handle));
}

static int on_busy(void *context, int earlier_calls)
{
    Database *database = context;

    if (database->is_beginning) {
        return false;
    }
    if (earlier_calls == 0) {
        database->lock_deadline = clock_after(database->patience);
    }
    usleep(LOCK_POLL_MICROS);
    return clock_steady() < database->lock_deadline;
}

Status database_execute(Database *database, const char *sql, Error *error)
{
    if (sqlite3_exec(database->handle, sql, NULL, NULL, NULL) != SQLITE_OK) {
        return failure(database, error);
    }
    return STATUS_OK;
}

/* SQLite does not wait for the lock that a change of journal mode needs, so this does. */
static Status start_logging(Database *database, Error *error)
{
    Status status;
    int calls = 0;

    do {
        status = database_execute(database, "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL",
                                  error);
    } while (sqlite3_errcode(database->handle) == SQLITE_BUSY && on_busy(database, calls++));
    return status;
}

static Status format_file(Database *database, Error *error)
{
    char *sql = memory_check(sqlite3_mprintf(
        "CREATE TABLE IF NOT EXISTS pail_control (scope TEXT, key BLOB, version INTEGER NOT NULL,"
        " value BLOB NOT NULL, PRIMARY KEY (scope, key)) WITHOUT ROWID;"
        "PRAGMA application_id = %d; PRAGMA user_version = %d",
        APPLICATION_ID, FILE_FORMAT));
    Status status = database_begin(database, error);

    if (status == STATUS_OK) {
        status = database_end(database, database_execute(database, sql, error), error);
    }
    sqlite3_free(sql);
    return status;
}

static Status check_or_format_file(Database *database, Error *error)
{
    static const char sql[] = "SELECT application_id, user_version,"
                              " (SELECT count(*) FROM sqlite_schema)"
                              " FROM pragma_application_id, pragma_user_version";
    sqlite3_stmt *statement;
    bool has_row;

    TRY(database_prepare(database, sql, "", &statement, error));
    TRY(database_step(database, statement, &has_row, error));
    int application = sqlite3_column_int(statement, 0);
    int format = sqlite3_column_int(statement, 1);
    int tables = sqlite3_column_int(statement, 2);
    sqlite3_reset(statement);

    if (application == 0 && tables == 0) {
        TRY(start_logging(database, error));
        return format_file(database, error);
    }
    if (application != APPLICATION_ID) {
        return FAIL(error, "%s is another program's SQLite file: give --db a file of pail's own",
                    database->path);
    }
    if (format > FILE_FORMAT) {
        return FAIL(error, "%s has format %d, and this pail reads up to %d: use a newer pail",
                    database->path, format, FILE_FORMAT);
    }
    return STATUS_OK;
}

Status database_init(Database *database, const char *path, bool create, Millis patience,
                     Error *error)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    ScopedBuffer name = {0};

    database->path = memory_check(strdup(path));
    database->patience = patience;

    /* With a directory in front, no path is one of the names that SQLite gives a meaning. */
    buffer_printf(&name, "%s%s", path[0] == '/' ? "" : "./", path);
    bool on_disk = create || access(path, F_OK) == 0;
    int result = sqlite3_open_v2(on_disk ? (const char *)name.data : ":memory:", &database->handle,
                                 flags, NULL);

    if (on_disk && result == SQLITE_OK) {
        /* Beside the log, which is beside the file that a link leads to. */
        database->reserve_path = memory_check(
            sqlite3_mprintf("%s-reserve", sqlite3_db_filename(database->handle, "main")));
    }
    if (result != SQLITE_OK) {
        return failure(database, error);
    }
    sqlite3_busy_handler(database->handle, on_busy, database);
    TRY(database_execute(database, connection_settings, error));
    return check_or_format_file(database, error);
}

static void evict(CachedStatement *cached)
{
    sqlite3_finalize(cached->statement);
    free(cached->table);
    *cached = (CachedStatement){0};
}

void database_destroy(Database *database)
{
    for (size_t i = 0; i < DATABASE_CACHED_STATEMENTS; i++) {
        evict(&database->cache[i]);
    }
    sqlite3_close(database->handle);
    free(database->path);
    sqlite3_free(database->reserve_path);
    buffer_destroy(&database->key);
    buffer_destroy(&database->record);
    buffer_destroy(&database->bound);
    buffer_destroy(&database->name);
}

static CachedStatement *least_recently_used(Database *database)
{
    CachedStatement *oldest = database->cache;

    for (size_t i = 1; i < DATABASE_CACHED_STATEMENTS; i++) {
        if (database->cache[i].last_use < oldest->last_use) {
            oldest = &database->cache[i];
        }
    }
    return oldest;
}

Status database_prepare(Database *database, const char *sql, const char *table,
                        sqlite3_stmt **statement, Error *error)
{
    for (size_t i = 0; i < DATABASE_CACHED_STATEMENTS; i++) {
        CachedStatement *cached = &database->cache[i];

        if (cached->sql == sql && strcmp(cached->table, table) == 0) {
            cached->last_use = ++database->uses;
            *statement = cached->statement;
            return STATUS_OK;
        }
    }

    char *text = memory_check(sqlite3_mprintf(sql, table, table));
    int result =
        sqlite3_prepare_v3(database->handle, text, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL);

    sqlite3_free(text);
    if (result != SQLITE_OK) {
        return failure(database, error);
    }

    CachedStatement *slot = least_recently_used(database);
    evict(slot);
    *slot = (CachedStatement){sql, memory_check(strdup(table)), *statement, ++database->uses};
    return STATUS_OK;
}

Status database_step(Database *database, sqlite3_stmt *statement, bool *has_row, Error *error)
{
    int result = sqlite3_step(statement);

    *has_row = result == SQLITE_ROW;
    if (*has_row) {
        return STATUS_OK;
    }

    Status status = result == SQLITE_DONE ? STATUS_OK : failure(database, error);
    sqlite3_reset(statement);
    return status;
}

Status database_has_row(Database *database, sqlite3_stmt *statement, bool *has_row, Error *error)
{
    TRY(database_step(database, statement, has_row, error));
    sqlite3_reset(statement);
    return STATUS_OK;
}

Status database_finish(Database *database, sqlite3_stmt *statement, Error *error)
{
    bool has_row;

    return database_step(database, statement, &has_row, error);
}

Status database_run(Database *database, const char *sql, const char *table, Error *error)
{
    sqlite3_stmt *statement;

    TRY(database_prepare(database, sql, table, &statement, error));
    return database_finish(database, statement, error);
}

/* Waits for another writer by sleeping on the fiber, so that the thread goes on answering reads. */
Status database_begin(Database *database, Error *error)
{
    Millis deadline = clock_after(database->patience);

    for (fiber_share();; fiber_sleep(1)) {
        database->is_full = false;
        database->is_beginning = true;

        Status status = database_run(database, "BEGIN IMMEDIATE", "", error);

        database->is_beginning = false;
        if (status != STATUS_WAIT || clock_steady() >= deadline) {
            return status;
        }
    }
}

Status database_end(Database *database, Status status, Error *error)
{
    if (status == STATUS_OK) {
        status = database_run(database, "COMMIT", "", error);
    }
    if (!sqlite3_get_autocommit(database->handle)) {
        sqlite3_exec(database->handle, "ROLLBACK", NULL, NULL, NULL);
    }
    return status;
}

void database_bind(sqlite3_stmt *statement, int index, Bytes bytes)
{
    /* A NULL pointer would bind SQL's NULL. */
    const void *data = bytes.size > 0 ? (const void *)bytes.data : "";

    sqlite3_bind_blob64(statement, index, data, bytes.size, SQLITE_STATIC);
}

Bytes database_column(sqlite3_stmt *statement, int index)
{
    const void *data = sqlite3_column_blob(statement, index);

    return bytes_of(data, (size_t)sqlite3_column_bytes(statement, index));
}

Bytes database_argument(sqlite3_value *value)
{
    const void *data = sqlite3_value_blob(value);

    return bytes_of(data, (size_t)sqlite3_value_bytes(value));
}

Status sqlite_has(Store *store, const Schema *relation, bool *exists, Error *error)
{
    static const char sql[] = "SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE";
    sqlite3_stmt *statement;

    TRY(database_prepare(database_of(store), sql, "", &statement, error));
    sqlite3_bind_text(statement, 1, relation->name, -1, SQLITE_STATIC);
    return database_has_row(database_of(store), statement, exists, error);
}
