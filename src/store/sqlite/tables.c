#include "store/sqlite/tables.h"

#include "cql/types/sort_key.h"
#include "store/sqlite/plain_table.h"
#include "store/sqlite/row_format.h"
#include "store/stamped_row.h"

enum { PAGE_BYTES = 4 * MIB, PARTITIONS_PER_LIST = 512 };

static const char *const create_statements[] = {
    "CREATE TABLE IF NOT EXISTS \"%w\" (key BLOB PRIMARY KEY, record BLOB) WITHOUT ROWID",
    "CREATE TABLE IF NOT EXISTS \"%w_deletes\" (partition BLOB, timestamp INTEGER, start BLOB,"
    " stop BLOB, expires INTEGER, PRIMARY KEY (partition, timestamp, start, stop)) WITHOUT ROWID",
    "CREATE INDEX IF NOT EXISTS \"%w_deletes_by_time\" ON \"%w_deletes\" (timestamp)",
    NULL,
};

static const char *const drop_statements[] = {
    "DROP TABLE IF EXISTS \"%w\"",
    "DROP TABLE IF EXISTS \"%w_deletes\"",
    NULL,
};

const char *relation_table(Database *database, const Schema *relation)
{
    if (!relation->handed_over) {
        return relation->name;
    }
    database->name.size = 0;
    buffer_printf(&database->name, "%s_pail_rows", relation->name);
    return (const char *)database->name.data;
}

static Status run_each(Database *database, const char *const *statements, const Schema *relation,
                       Error *error)
{
    for (; *statements != NULL; statements++) {
        TRY(database_run(database, *statements, relation_table(database, relation), error));
    }
    return STATUS_OK;
}

static Status create_tables(Database *database, const Schema *relation, Error *error)
{
    if (relation->handed_over) {
        TRY(plain_create(database, relation, error));
    }
    return run_each(database, create_statements, relation, error);
}

Status sqlite_create(Store *store, const Schema *relation, Error *error)
{
    Database *database = database_of(store);

    TRY(database_begin(database, error));
    return database_end(database, create_tables(database, relation, error), error);
}

Status sqlite_drop(Store *store, const Schema *relation, Error *error)
{
    Database *database = database_of(store);

    TRY(database_begin(database, error));
    return database_end(database, run_each(database, drop_statements, relation, error), error);
}

void sqlite_position(const Schema *relation, const Cell *partition, Buffer *out)
{
    for (size_t i = 0; i < relation->partition_count; i++) {
        sort_key_add_bytes(partition[i], out);
    }
}

void relation_start_key(const Schema *relation, const Cell *partition, Buffer *key)
{
    key->size = 0;
    sqlite_position(relation, partition, key);
}

void relation_bind_slice(Database *database, sqlite3_stmt *statement, const Slice *slice)
{
    relation_start_key(slice->relation, slice->partition, &database->key);
    relation_start_key(slice->relation, slice->partition, &database->bound);
    buffer_add(&database->key, slice->range.start.order);
    buffer_add(&database->bound, slice->range.end.order);
    database_bind(statement, 1, buffer_bytes(&database->key));
    database_bind(statement, 2, buffer_bytes(&database->bound));
}

/* Every write has the key's cells, so their stamp is the marker's. */
static void add_stamps(const Schema *relation, const Stamp *stamps, uint64_t now, Cell *row,
                       Arena *arena)
{
    Marker marker = {MARKER_PRESENT, stamps[0].written, TTL_NONE};

    if (stamps[0].expires != 0) {
        marker.state = stamps[0].expires > now ? MARKER_PRESENT : MARKER_ABSENT;
        marker.ttl = (int32_t)(stamps[0].expires - now);
    }
    marker_set(relation, row, marker, arena);
    for (size_t i = relation->clustering_count; i < schema_row_size(relation); i++) {
        Cell *cells = row + stamp_index(relation, i);
        bool expires = cell_has_value(row[i]) && stamps[i].expires != 0;

        cells[0] = cell_has_value(row[i]) ? cell_of_bigint(arena, stamps[i].written) : CELL_NULL;
        cells[1] = expires
                       ? cell_of_integer(arena, sizeof(int32_t), (int64_t)(stamps[i].expires - now))
                       : CELL_NULL;
    }
}

static Status read_page(Database *database, sqlite3_stmt *statement, const Scan *scan, Arena *arena,
                        Page *page, Error *error)
{
    const Schema *relation = scan->slice.relation;
    size_t row_size = schema_row_size(relation);
    uint64_t now = (uint64_t)clock_wall_micros() / MICROS_PER_SECOND;
    Stamp *stamps = scan->stamped ? ARENA_ARRAY(arena, Stamp, row_size) : NULL;
    size_t bytes = 0;
    Cell *row = NULL;

    while (page->count < scan->limit && bytes < PAGE_BYTES) {
        bool alive;

        TRY(database_step(database, statement, &page->more, error));
        if (!page->more) {
            break;
        }

        Bytes record = database_column(statement, 0);
        row = row != NULL ? row : arena_allocate(arena, scan_row_size(scan) * sizeof *row);
        if (!record_decode(record, relation->clustering_count, now, row, stamps, row_size,
                           &alive)) {
            return FAIL(error, "%s holds a damaged row in %s", database->path, relation->name);
        }
        if (!alive) {
            continue;
        }

        const uint8_t *copy = arena_copy(arena, record).data;
        for (size_t i = 0; i < row_size; i++) {
            row[i].data = row[i].data == NULL ? NULL : copy + (row[i].data - record.data);
        }
        if (scan->stamped) {
            add_stamps(relation, stamps, now, row, arena);
        }
        ARENA_PUSH(arena, page->rows, page->count, row);
        bytes += record.size;
        row = NULL;
    }
    return STATUS_OK;
}

Status sqlite_scan(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error)
{
    static const char forward[] = "SELECT record FROM \"%w\" WHERE key >= ? AND key < ?"
                                  " ORDER BY key";
    static const char reverse[] = "SELECT record FROM \"%w\" WHERE key >= ? AND key < ?"
                                  " ORDER BY key DESC";
    Database *database = database_of(store);
    sqlite3_stmt *statement;

    fiber_share();
    *page = (Page){0};
    TRY(database_prepare(database, scan->reverse ? reverse : forward,
                         relation_table(database, scan->slice.relation), &statement, error));
    relation_bind_slice(database, statement, &scan->slice);

    Status status = read_page(database, statement, scan, arena, page, error);
    sqlite3_reset(statement);
    return status;
}

static Row decode_partition(const Schema *relation, Bytes key, Buffer *scratch, Arena *arena)
{
    Cell *cells = ARENA_ARRAY(arena, Cell, relation->partition_count);
    Reader reader = reader_of(key);

    for (size_t i = 0; i < relation->partition_count; i++) {
        scratch->size = 0;
        sort_key_read_bytes(&reader, scratch);
        cells[i] = arena_copy(arena, buffer_bytes(scratch));
    }
    return cells;
}

/* Seeks from each partition's first key to the next one's. */
Status sqlite_list_partitions(Store *store, const PartitionQuery *query, Arena *arena,
                              PartitionList *list, Error *error)
{
    static const char sql[] = "SELECT key FROM \"%w\" WHERE key >= ? ORDER BY key LIMIT 1";
    Database *database = database_of(store);
    const Schema *relation = query->relation;
    Cell resume = cell_has_value(query->resume) ? query->resume : query->from;
    sqlite3_stmt *statement;
    bool found;

    *list = (PartitionList){0};
    TRY(database_prepare(database, sql, relation_table(database, relation), &statement, error));
    while (list->count < PARTITIONS_PER_LIST) {
        database_bind(statement, 1, resume);
        TRY(database_step(database, statement, &found, error));
        if (!found ||
            (query->to.size > 0 && bytes_compare(database_column(statement, 0), query->to) >= 0)) {
            sqlite3_reset(statement);
            return STATUS_OK;
        }

        Row key =
            decode_partition(relation, database_column(statement, 0), &database->bound, arena);
        sqlite3_reset(statement);
        ARENA_PUSH(arena, list->keys, list->count, key);

        relation_start_key(relation, key, &database->key);
        buffer_add(&database->key, key_range_all().end.order);
        resume = buffer_bytes(&database->key);
    }
    list->resume = arena_copy(arena, resume);
    return STATUS_OK;
}
