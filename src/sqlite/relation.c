#include "sqlite/relation.h"

#include "cql/sort_key.h"
#include "sqlite/record.h"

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

static Status run_together(Database *database, const char *const *statements, const char *table,
                           Error *error)
{
    Status status = STATUS_OK;

    TRY(database_begin(database, error));
    for (; status == STATUS_OK && *statements != NULL; statements++) {
        status = database_run(database, *statements, table, error);
    }
    return database_end(database, status, error);
}

Status sqlite_create(Store *store, const Schema *relation, Error *error)
{
    return run_together(database_of(store), create_statements, relation->name, error);
}

Status sqlite_drop(Store *store, const Schema *relation, Error *error)
{
    return run_together(database_of(store), drop_statements, relation->name, error);
}

void relation_start_key(const Schema *relation, const Cell *partition, Buffer *key)
{
    key->size = 0;
    for (size_t i = 0; i < relation->partition_count; i++) {
        sort_key_add_bytes(partition[i], key);
    }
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

static Status read_page(Database *database, sqlite3_stmt *statement, const Scan *scan, Arena *arena,
                        Page *page, Error *error)
{
    const Schema *relation = scan->slice.relation;
    size_t row_size = schema_row_size(relation);
    uint64_t now = (uint64_t)clock_wall_micros() / 1000000;
    size_t bytes = 0;
    Cell *row = NULL;

    while (page->count < scan->limit && bytes < PAGE_BYTES) {
        bool alive;

        TRY(database_step(database, statement, &page->more, error));
        if (!page->more) {
            break;
        }

        Bytes record = database_column(statement, 0);
        row = row != NULL ? row : arena_allocate(arena, row_size * sizeof *row);
        if (!record_decode(record, relation->clustering_count, now, row, row_size, &alive)) {
            return FAIL(error, "%s holds a damaged row in %s", database->path, relation->name);
        }
        if (!alive) {
            continue;
        }

        const uint8_t *copy = arena_copy(arena, record).data;
        for (size_t i = 0; i < row_size; i++) {
            row[i].data = row[i].data == NULL ? NULL : copy + (row[i].data - record.data);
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
    TRY(database_prepare(database, scan->reverse ? reverse : forward, scan->slice.relation->name,
                         &statement, error));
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
Status sqlite_list_partitions(Store *store, const Schema *relation, Cell resume, Arena *arena,
                              PartitionList *list, Error *error)
{
    static const char sql[] = "SELECT key FROM \"%w\" WHERE key >= ? ORDER BY key LIMIT 1";
    Database *database = database_of(store);
    sqlite3_stmt *statement;
    bool found;

    *list = (PartitionList){0};
    TRY(database_prepare(database, sql, relation->name, &statement, error));
    while (list->count < PARTITIONS_PER_LIST) {
        database_bind(statement, 1, resume);
        TRY(database_step(database, statement, &found, error));
        if (!found) {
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
