/*
 * A delete removes what it covers at once, and leaves a tombstone against older writes that come
 * later. A write checks the tombstones and merges with the row that is there. So reads never need
 * to look at tombstones.
 */
#include "store/sqlite/writes.h"

#include "runtime/fault.h"
#include "store/sqlite/plain_table.h"
#include "store/sqlite/row_format.h"
#include "store/sqlite/tables.h"

static void return_record(sqlite3_context *context, bool intact, Buffer *record)
{
    if (intact) {
        sqlite3_result_blob64(context, record->data, record->size, free);
    } else {
        sqlite3_result_error(context, "a stored row is damaged", -1);
        buffer_destroy(record);
    }
}

static void merge_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    Buffer merged = {0};
    bool intact =
        record_merge(database_argument(arguments[0]), database_argument(arguments[1]), &merged);

    (void)count;
    return_record(context, intact, &merged);
}

static void purge_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    Buffer purged = {0};
    bool intact =
        record_purge(database_argument(arguments[0]), (size_t)sqlite3_value_int64(arguments[1]),
                     sqlite3_value_int64(arguments[2]), &purged);

    (void)count;
    return_record(context, intact, &purged);
}

static void written_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    sqlite3_result_int64(context, record_written(database_argument(arguments[0])));
}

void sqlite_register_functions(Database *database)
{
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY;
    sqlite3 *handle = database->handle;

    sqlite3_create_function(handle, "merged", 2, flags, NULL, merge_function, NULL, NULL);
    sqlite3_create_function(handle, "purged", 3, flags, NULL, purge_function, NULL, NULL);
    sqlite3_create_function(handle, "written", 1, flags, NULL, written_function, NULL, NULL);
}

typedef struct Writer {
    Database *database;
    const Schema *relation;
    sqlite3_stmt *upsert;
    sqlite3_stmt *find_tombstone;
    int64_t newest_tombstone;
    int64_t default_ttl;
    int64_t now;
    const Cell *partition; /* whose key is at the start of the database's key buffer */
    size_t partition_key_size;
} Writer;

static Status prepare_writer(Writer *writer, Error *error)
{
    static const char upsert[] = "INSERT INTO \"%w\" VALUES (?, ?) ON CONFLICT DO UPDATE"
                                 " SET record = merged(record, excluded.record)";
    static const char find_tombstone[] = "SELECT 1 FROM \"%w_deletes\" WHERE partition = ?1"
                                         " AND timestamp >= ?2 AND start <= ?3 AND stop > ?3";
    static const char find_newest[] =
        "SELECT timestamp FROM \"%w_deletes\" ORDER BY timestamp DESC LIMIT 1";
    Database *database = writer->database;
    const char *table = relation_table(database, writer->relation);
    sqlite3_stmt *newest;
    bool any;

    TRY(plain_follow(database, writer->relation, table, error));
    TRY(database_prepare(database, upsert, table, &writer->upsert, error));
    TRY(database_prepare(database, find_tombstone, table, &writer->find_tombstone, error));
    TRY(database_prepare(database, find_newest, table, &newest, error));
    TRY(database_step(database, newest, &any, error));
    writer->newest_tombstone = any ? sqlite3_column_int64(newest, 0) : INT64_MIN;
    sqlite3_reset(newest);
    return STATUS_OK;
}

static Status check_tombstones(Writer *writer, int64_t timestamp, bool *deleted, Error *error)
{
    Bytes key = buffer_bytes(&writer->database->key);

    *deleted = false;
    if (timestamp > writer->newest_tombstone) {
        return STATUS_OK;
    }
    database_bind(writer->find_tombstone, 1, bytes_of(key.data, writer->partition_key_size));
    sqlite3_bind_int64(writer->find_tombstone, 2, timestamp);
    database_bind(writer->find_tombstone, 3, bytes_after(key, writer->partition_key_size));
    return database_has_row(writer->database, writer->find_tombstone, deleted, error);
}

static Status write_row(Writer *writer, const Write *write, Error *error)
{
    Database *database = writer->database;
    const Schema *relation = writer->relation;
    int64_t ttl = write->ttl == TTL_DEFAULT ? writer->default_ttl : write->ttl;
    Stamp stamp = {write->timestamp, ttl > 0 ? (uint64_t)(writer->now + ttl) : 0};
    bool deleted;

    if (write->partition != writer->partition) {
        relation_start_key(relation, write->partition, &database->key);
        writer->partition = write->partition;
        writer->partition_key_size = database->key.size;
    }
    database->key.size = writer->partition_key_size;
    if (!key_encode(relation, write->row, relation->clustering_count, &database->key)) {
        return FAIL(error, "a row's key is missing or malformed");
    }
    TRY(check_tombstones(writer, write->timestamp, &deleted, error));
    if (deleted) {
        return STATUS_OK;
    }

    database->record.size = 0;
    record_encode(write->row, schema_row_size(relation), stamp, &database->record);
    database_bind(writer->upsert, 1, buffer_bytes(&database->key));
    database_bind(writer->upsert, 2, buffer_bytes(&database->record));
    return database_finish(database, writer->upsert, error);
}

static Status write_rows(Writer *writer, const Write *writes, size_t count, Error *error)
{
    TRY(prepare_writer(writer, error));
    for (size_t i = 0; i < count; i++) {
        TRY(write_row(writer, &writes[i], error));
    }
    FAULT_POINT("sqlite.before_commit", error);
    return STATUS_OK;
}

Status sqlite_write(Store *store, const Schema *relation, const Write *writes, size_t count,
                    Consistency consistency, Error *error)
{
    Writer writer = {
        .database = database_of(store),
        .relation = relation,
        .default_ttl = schema_default_ttl(relation),
        .now = clock_wall_micros() / MICROS_PER_SECOND,
    };

    (void)consistency;
    TRY(database_begin(writer.database, error));
    return database_end(writer.database, write_rows(&writer, writes, count, error), error);
}

/*
 * Written as INSERTs, like every write to SQLite, so that a marker stays that of the newest cell.
 */
Status sqlite_update_cells(Store *store, const Schema *relation, const CellUpdate *cell_updates,
                           size_t count, Consistency consistency, Error *error)
{
    ScopedArena arena = {0};
    Write *writes = ARENA_ARRAY(&arena, Write, count);

    for (size_t i = 0; i < count; i++) {
        const StampedCell *cell = &cell_updates[i].stamped_cell;
        Cell *row = row_of_key(relation, cell_updates[i].key, &arena);

        row[cell->column] = cell->value;
        writes[i] = (Write){cell_updates[i].partition, row, cell->written, cell->ttl};
    }

    return sqlite_write(store, relation, writes, count, consistency, error);
}

static Status remove_covered(Database *database, const Slice *slice, int64_t timestamp,
                             Error *error)
{
    static const char remove_rows[] =
        "DELETE FROM \"%w\" WHERE key >= ?1 AND key < ?2 AND written(record) <= ?3";
    static const char remove_cells[] =
        "UPDATE \"%w\" SET record = purged(record, ?4, ?3) WHERE key >= ?1 AND key < ?2";
    sqlite3_stmt *statement;

    TRY(database_prepare(database, remove_rows, relation_table(database, slice->relation),
                         &statement, error));
    relation_bind_slice(database, statement, slice);
    sqlite3_bind_int64(statement, 3, timestamp);
    TRY(database_finish(database, statement, error));

    TRY(database_prepare(database, remove_cells, relation_table(database, slice->relation),
                         &statement, error));
    relation_bind_slice(database, statement, slice);
    sqlite3_bind_int64(statement, 3, timestamp);
    sqlite3_bind_int64(statement, 4, (int64_t)slice->relation->clustering_count);
    return database_finish(database, statement, error);
}

static Status add_tombstone(Database *database, const Slice *slice, int64_t timestamp, Error *error)
{
    static const char sql[] = "INSERT OR REPLACE INTO \"%w_deletes\" VALUES (?, ?, ?, ?, ?)";
    int64_t now = clock_wall_micros() / MICROS_PER_SECOND;
    sqlite3_stmt *statement;

    TRY(database_prepare(database, sql, relation_table(database, slice->relation), &statement,
                         error));
    relation_start_key(slice->relation, slice->partition, &database->key);
    database_bind(statement, 1, buffer_bytes(&database->key));
    sqlite3_bind_int64(statement, 2, timestamp);
    database_bind(statement, 3, slice->range.start.order);
    database_bind(statement, 4, slice->range.end.order);
    sqlite3_bind_int64(statement, 5, now + schema_tombstone_life(slice->relation));
    return database_finish(database, statement, error);
}

/* The condition on the timestamp lets the index pass over every recent tombstone. */
static Status forget_old_tombstones(Database *database, const Schema *relation, Error *error)
{
    static const char sql[] = "DELETE FROM \"%w_deletes\" WHERE timestamp < ? AND expires < ?";
    int64_t now = clock_wall_micros() / MICROS_PER_SECOND;
    sqlite3_stmt *statement;

    TRY(database_prepare(database, sql, relation_table(database, relation), &statement, error));
    sqlite3_bind_int64(statement, 1, (now - schema_tombstone_life(relation)) * MICROS_PER_SECOND);
    sqlite3_bind_int64(statement, 2, now);
    return database_finish(database, statement, error);
}

static Status erase_slices(Database *database, const Slice *slices, size_t count, int64_t timestamp,
                           Error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || slices[i].relation != slices[i - 1].relation) {
            const Schema *relation = slices[i].relation;

            TRY(plain_follow(database, relation, relation_table(database, relation), error));
            TRY(forget_old_tombstones(database, relation, error));
        }
        TRY(remove_covered(database, &slices[i], timestamp, error));
        TRY(add_tombstone(database, &slices[i], timestamp, error));
    }
    return STATUS_OK;
}

Status sqlite_erase(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                    Consistency consistency, Error *error)
{
    Database *database = database_of(store);

    (void)consistency;
    TRY(database_begin(database, error));
    return database_end(database, erase_slices(database, slices, count, timestamp, error), error);
}
