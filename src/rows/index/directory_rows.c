#include "rows/index/directory_rows.h"

enum {
    /* The rows of this generation are deletes: `start` is the timestamp, `bounds` the range. */
    DELETES_GENERATION = -1,
    ROWS_PER_PAGE = 1000,
};

static Cell *new_row(int64_t generation, int64_t start, Bytes bounds, Arena *arena)
{
    Cell *row = ARENA_ARRAY(arena, Cell, DIRECTORY_CELL_COUNT);

    for (size_t i = 0; i < DIRECTORY_CELL_COUNT; i++) {
        row[i] = CELL_UNSET;
    }
    row[DIRECTORY_GENERATION] = cell_of_bigint(arena, generation);
    row[DIRECTORY_START] = cell_of_bigint(arena, start);
    row[DIRECTORY_BOUNDS] = bounds;
    return row;
}

Row directory_entry_row(const Bucket *bucket, Arena *arena)
{
    Cell *row = new_row(bucket->generation, bucket->span.from, bytes_of_string(""), arena);

    row[DIRECTORY_WIDTH] = cell_of_integer(arena, sizeof(int32_t), bucket->cut.width);
    row[DIRECTORY_SHARDS] = cell_of_integer(arena, sizeof(int32_t), bucket->cut.shards);
    return row;
}

Cell *directory_delete_row(int64_t timestamp, Bytes bounds, Arena *arena)
{
    return new_row(DELETES_GENERATION, timestamp, bounds, arena);
}

static Status bucket_of(Row entry, Bucket *bucket, Error *error)
{
    Cut cut = {(Width)cell_integer(entry[DIRECTORY_WIDTH]),
               (int)cell_integer(entry[DIRECTORY_SHARDS])};

    if (cut.width < WIDTH_MINUTE || cut.shards < 1 || cut.shards > MAX_SHARDS) {
        return FAIL(error, "an entry of the directory is damaged");
    }
    *bucket = (Bucket){bucket_span(cut.width, cell_integer(entry[DIRECTORY_START])), cut,
                       cell_integer(entry[DIRECTORY_GENERATION])};
    return STATUS_OK;
}

static Scan scan_of(const Table *table, const Cell *tenant, KeyRange range)
{
    return (Scan){
        .slice = {&table->backing.directory, tenant, range},
        .limit = ROWS_PER_PAGE,
        .consistency = CONSISTENCY_QUORUM,
    };
}

static KeyRange range_of_deletes(const Table *table, Arena *arena)
{
    Row row = new_row(DELETES_GENERATION, 0, CELL_NULL, arena);

    return key_range_of_prefix(&table->backing.directory, row, 1, arena);
}

Scan directory_scan_of_deletes(const Table *table, const Cell *tenant, Arena *arena)
{
    return scan_of(table, tenant, range_of_deletes(table, arena));
}

static Status read_buckets(const Page *page, Arena *arena, BucketList *list, Error *error)
{
    *list = (BucketList){ARENA_ARRAY(arena, Bucket, page->count), page->count, page->more};
    for (size_t i = 0; i < page->count; i++) {
        TRY(bucket_of(page->rows[i], &list->buckets[i], error));
    }
    return STATUS_OK;
}

Status directory_list(Table *table, const BucketQuery *query, Arena *arena, BucketList *list,
                      Error *error)
{
    const Segment *segment = query->segment;
    Span span = query->span;
    const Schema *relation = &table->backing.directory;
    Instant first_start = bucket_span(segment->cut.width, span.from).from;
    Row first = new_row(segment->generation, first_start, CELL_NULL, arena);
    Row beyond = new_row(segment->generation, span.to, CELL_NULL, arena);
    KeyRange range = {key_bound(relation, first, DIRECTORY_START + 1, false, arena),
                      key_bound(relation, beyond, DIRECTORY_START + 1, false, arena)};
    Scan scan = scan_of(table, query->tenant, range);
    Page page;

    scan.reverse = query->newest_first;
    scan.limit = query->limit;
    TRY(store_scan(table->store, &scan, arena, &page, error));
    return read_buckets(&page, arena, list, error);
}

typedef struct ListVisits {
    BucketListVisitor *visit;
    void *context;
} ListVisits;

static Status visit_page(void *context, const Page *page, Error *error)
{
    const ListVisits *visits = context;
    ScopedArena arena = {0};
    BucketList list;

    TRY(read_buckets(page, &arena, &list, error));
    return visits->visit(visits->context, &list, error);
}

Status directory_each_list(Table *table, const Cell *tenant, BucketListVisitor *visit,
                           void *context, Error *error)
{
    ScopedArena arena = {.is_small = true};
    KeyRange entries = {range_of_deletes(table, &arena).end, key_range_all().end};

    return store_scan_all(table->store, scan_of(table, tenant, entries), visit_page,
                          &(ListVisits){visit, context}, error);
}

typedef struct BucketVisits {
    BucketVisitor *visit;
    void *context;
} BucketVisits;

static Status visit_list(void *context, const BucketList *list, Error *error)
{
    const BucketVisits *visits = context;

    for (size_t i = 0; i < list->count; i++) {
        TRY(visits->visit(visits->context, &list->buckets[i], error));
    }
    return STATUS_OK;
}

Status directory_each(Table *table, const Cell *tenant, BucketVisitor *visit, void *context,
                      Error *error)
{
    return directory_each_list(table, tenant, visit_list, &(BucketVisits){visit, context}, error);
}

static Scan scan_of_entry(const Table *table, const Cell *tenant, const Bucket *bucket,
                          Arena *arena)
{
    const Schema *relation = &table->backing.directory;

    return scan_of(table, tenant,
                   key_range_of_prefix(relation, directory_entry_row(bucket, arena),
                                       relation->clustering_count, arena));
}

Status directory_has(Table *table, const Cell *tenant, const Bucket *bucket, bool *listed,
                     Error *error)
{
    ScopedArena arena = {0};
    Scan scan = scan_of_entry(table, tenant, bucket, &arena);
    Page page;
    Status status = store_scan(table->store, &scan, &arena, &page, error);

    *listed = status == STATUS_OK && page.count > 0 &&
              cells_equal(page.rows[0], directory_entry_row(bucket, &arena), DIRECTORY_SHARDS + 1);
    return status;
}

Status directory_remove_entry(Table *table, const Cell *tenant, const Bucket *bucket, Error *error)
{
    ScopedArena arena = {0};
    Scan scan = scan_of_entry(table, tenant, bucket, &arena);

    return store_erase(table->store, &scan.slice, 1, clock_write_time(), CONSISTENCY_QUORUM, error);
}
