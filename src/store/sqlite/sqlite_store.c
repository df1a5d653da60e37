/* Opens the SQLite store, keeps its control records, and retries changes after a full disk. */
#include "store/sqlite/sqlite_store.h"

#include "store/sqlite/disk_reserve.h"
#include "store/sqlite/plain_table.h"
#include "store/sqlite/tables.h"
#include "store/sqlite/writes.h"

static void sqlite_close(Store *store)
{
    database_destroy(database_of(store));
    free(store);
}

static Status prepare_control(Store *store, const char *sql, const char *scope, Bytes key,
                              sqlite3_stmt **statement, Error *error)
{
    TRY(database_prepare(database_of(store), sql, "", statement, error));
    sqlite3_bind_text(*statement, 1, scope, -1, SQLITE_STATIC);
    database_bind(*statement, 2, key);
    return STATUS_OK;
}

static Status read_records(Store *store, const char *sql, const char *scope, Bytes key,
                           Arena *arena, ControlPage *page, Error *error)
{
    sqlite3_stmt *statement;
    bool found;

    *page = (ControlPage){0};
    TRY(prepare_control(store, sql, scope, key, &statement, error));
    for (;;) {
        TRY(database_step(database_of(store), statement, &found, error));
        if (!found) {
            return STATUS_OK;
        }

        ControlRecord record = {
            .key = arena_copy(arena, database_column(statement, 0)),
            .version = sqlite3_column_int64(statement, 1),
            .value = arena_copy(arena, database_column(statement, 2)),
        };
        ARENA_PUSH(arena, page->records, page->count, record);
    }
}

static Status control_get(Store *store, const char *scope, Bytes key, Arena *arena,
                          ControlRecord *record, Error *error)
{
    static const char sql[] =
        "SELECT key, version, value FROM pail_control WHERE scope = ? AND key = ?";
    ControlPage page;

    TRY(read_records(store, sql, scope, key, arena, &page, error));
    *record = page.count > 0 ? page.records[0] : (ControlRecord){.key = key};
    return STATUS_OK;
}

static Status control_scan(Store *store, const char *scope, Cell after, Arena *arena,
                           ControlPage *page, Error *error)
{
    static const char sql[] = "SELECT key, version, value FROM pail_control"
                              " WHERE scope = ? AND key > ? ORDER BY key LIMIT 1000";

    return read_records(store, sql, scope, after, arena, page, error);
}

static Status swap_once(Store *store, const char *scope, int64_t expected,
                        const ControlRecord *record, Error *error)
{
    static const char insert[] = "INSERT OR IGNORE INTO pail_control VALUES (?1, ?2, ?4, ?5)";
    static const char update[] = "UPDATE pail_control SET version = ?4, value = ?5"
                                 " WHERE scope = ?1 AND key = ?2 AND version = ?3";
    static const char remove[] =
        "DELETE FROM pail_control WHERE scope = ?1 AND key = ?2 AND version = ?3";
    const char *write = expected == 0 ? insert : update;
    Database *database = database_of(store);
    sqlite3_stmt *statement;

    database->is_full = false;
    TRY(prepare_control(store, record->version == 0 ? remove : write, scope, record->key,
                        &statement, error));
    sqlite3_bind_int64(statement, 3, expected);
    if (record->version != 0) {
        sqlite3_bind_int64(statement, 4, record->version);
        database_bind(statement, 5, record->value);
    }
    TRY(database_finish(database, statement, error));
    return sqlite3_changes(database->handle) > 0 ? STATUS_OK : CONTROL_CONFLICT(error);
}

static Status control_swap(Store *store, const char *scope, int64_t expected,
                           const ControlRecord *record, Error *error)
{
    Status status;
    int tries = 0;

    do {
        status = swap_once(store, scope, expected, record, error);
    } while (reserve_make_room(database_of(store), status, true, &tries));
    return status;
}

/*
 * Whether the relation holds users' rows. The others, such as leases, the audit log and
 * directories, may use the reserve, because an erase must write to them too.
 */
static bool holds_rows(const Schema *relation)
{
    const char *role = strrchr(relation->name, '_');

    return relation->handed_over ||
           (role != NULL && (strcmp(role, "_data") == 0 || strcmp(role, "_refs") == 0));
}

static Status write_with_room(Store *store, const Schema *relation, const Write *writes,
                              size_t count, Consistency consistency, Error *error)
{
    bool keeps_reserve = holds_rows(relation);
    size_t bytes = 0;
    Status status;
    int tries = 0;

    for (size_t i = 0; i < count; i++) {
        bytes += cells_size(writes[i].row, schema_row_size(relation));
    }
    do {
        status = keeps_reserve ? reserve_fill(database_of(store), bytes, error) : STATUS_OK;
        if (status == STATUS_OK) {
            status = sqlite_write(store, relation, writes, count, consistency, error);
        }
    } while (reserve_make_room(database_of(store), status, !keeps_reserve, &tries));
    return status;
}

static Status erase_retrying(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                             Error *error)
{
    Status status;
    int tries = 0;

    do {
        status = sqlite_erase(store, slices, count, timestamp, CONSISTENCY_ONE, error);
    } while (reserve_make_room(database_of(store), status, true, &tries));
    return status;
}

static Status erase_with_room(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                              Consistency consistency, Error *error)
{
    Status status = erase_retrying(store, slices, count, timestamp, error);

    (void)consistency;
    if (status == STATUS_OK || !database_of(store)->is_full) {
        return status;
    }
    for (size_t i = 0; i < count; i++) {
        TRY(reserve_remove_in_steps(database_of(store), &slices[i], timestamp, error));
        TRY(erase_retrying(store, &slices[i], 1, timestamp, error));
    }
    return STATUS_OK;
}

/* A handed-over relation is not emptied in steps: the triggers would empty its plain table too. */
static Status drop_with_room(Store *store, const Schema *relation, Error *error)
{
    Status status = sqlite_drop(store, relation, error);

    for (int tries = 0; reserve_make_room(database_of(store), status, true, &tries);) {
        if (!relation->handed_over) {
            TRY(reserve_remove_in_steps(database_of(store), &(Slice){relation}, 0, error));
        }
        status = sqlite_drop(store, relation, error);
    }
    return status;
}

static const RowStore rows = {
    .has = sqlite_has,
    .create = sqlite_create,
    .drop = drop_with_room,
    .scan = sqlite_scan,
    .write = write_with_room,
    .update_cells = sqlite_update_cells,
    .erase = erase_with_room,
    .list_partitions = sqlite_list_partitions,
    .position = sqlite_position,
};

static const ControlStore control = {
    .get = control_get, .scan = control_scan, .swap = control_swap};

Status sqlite_store_open(const char *path, bool create, Millis patience, Store **store,
                         Error *error)
{
    Database *database = memory_new(1, sizeof *database);

    Status status = database_init(database, path, create, patience, error);

    /* Even to read, SQLite makes an index of its log. */
    if (status != STATUS_OK && database->is_full) {
        reserve_release(database);
        database_destroy(database);
        *database = (Database){0};
        status = database_init(database, path, create, patience, error);
    }
    if (status != STATUS_OK) {
        sqlite_close(&database->store);
        return STATUS_FAILED;
    }
    sqlite_register_functions(database);
    plain_register_functions(database);
    database->store = (Store){
        .rows = &rows,
        .control = &control,
        .close = sqlite_close,
        .kind = "sqlite",
        .parallelism = 1,
        .defaults = {.move_jobs = 1, .move_ranges = 4},
    };
    *store = &database->store;
    return STATUS_OK;
}
