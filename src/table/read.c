/*
 * A page is read in waves. The first opens one bucket; while pages come back short, each further
 * wave opens more at once. Rows are taken from the buckets strictly in order.
 */
#include "table/read.h"

#include "table/bounds.h"
#include "table/find.h"
#include "table/merge.h"
#include "table/route.h"
#include "table/row_limits.h"
#include "table/walk.h"

enum {
    PAGE_BYTES = 4 * MIB,
    WAVE_GROWTH = 4,
    LARGEST_WAVE = 64,
    ROWS_PER_LISTED_BUCKET = 16, /* a guess, to size the first look at the directory */
};

typedef struct PageRead {
    Table *table;
    const Read *read;
    KeyRange range; /* what is left of the read's */
    bool resumed;
    size_t wanted;
    Arena *arena;
    Rows *rows;
    Row last; /* where the next page starts; NULL if there is none */
} PageRead;

static bool is_full(const PageRead *page)
{
    return page->rows->count == page->wanted || page->rows->bytes >= PAGE_BYTES;
}

static Merge merge_shards(const PageRead *page, const Stop *stop)
{
    Table *table = page->table;
    Merge merge = {.store = table->store, .arena = page->arena};
    KeyRange live = bounds_of_span(table, stop->segment->span, page->arena);
    Scan scan = {
        .slice = {&table->relations.data, NULL, key_range_intersect(page->range, live)},
        .reverse = page->read->reverse,
        .consistency = page->read->thorough ? CONSISTENCY_ALL : table->node->settings.consistency,
    };

    for (uint32_t shard = 0; shard < (uint32_t)stop->bucket.cut.shards; shard++) {
        scan.slice.partition =
            table_data_partition(table, page->read->tenant, &stop->bucket, shard, page->arena);
        merge_add(&merge, scan);
    }
    return merge;
}

static Status drain(PageRead *page, Merge *merge, Error *error)
{
    Rows *rows = page->rows;
    size_t row_size = schema_row_size(page->table->schema);

    while (!is_full(page)) {
        Row row;

        TRY(merge_next(merge, page->wanted - rows->count, &row, error));
        if (row == NULL) {
            break;
        }
        ARENA_PUSH(page->arena, rows->rows, rows->count, row);
        rows->bytes += cells_size(row, row_size);
    }
    return STATUS_OK;
}

/* Opens buckets until they have `width` partitions between them, and takes their rows. */
static Status read_wave(PageRead *page, Walk *walk, size_t width, bool *ended, Error *error)
{
    Merge merges[LARGEST_WAVE];
    size_t count = 0;

    for (size_t partitions = 0; partitions < width && !*ended;) {
        Stop stop;

        TRY(walk_next(walk, &stop, error));
        *ended = stop.segment == NULL;
        if (!*ended) {
            merges[count++] = merge_shards(page, &stop);
            partitions += (size_t)stop.bucket.cut.shards;
        }
    }
    TRY(merges_start(merges, count, page->wanted - page->rows->count, error));
    for (size_t i = 0; i < count; i++) {
        TRY(drain(page, &merges[i], error));
    }
    return STATUS_OK;
}

static Status read_range(PageRead *page, Layout layout, Error *error)
{
    Table *table = page->table;
    Walk walk = {
        .table = table,
        .tenant = page->read->tenant,
        .layout = layout,
        .left = bounds_span(table, page->range, page->arena),
        .newest_first = bounds_go_back(table, page->read->reverse),
        .guessing = page->resumed ? GUESS_FIRST : GUESS_IF_NARROW,
        .list_size = page->wanted / ROWS_PER_LISTED_BUCKET,
        .arena = page->arena,
    };
    size_t widest = MIN_OF(table->store->parallelism, LARGEST_WAVE);
    bool ended = false;

    /* A bucket that was never opened needs no replica to vouch for it. */
    if (page->read->thorough) {
        walk.guessing = GUESS_NEVER;
    }
    for (size_t width = 1; !ended && !is_full(page); width = MIN_OF(width * WAVE_GROWTH, widest)) {
        TRY(read_wave(page, &walk, width, &ended, error));
    }
    page->last = is_full(page) ? page->rows->rows[page->rows->count - 1] : NULL;
    return STATUS_OK;
}

static Status read_page(void *argument, Error *error)
{
    PageRead *page = argument;
    Read narrowed = *page->read;
    Route route;

    *page->rows = (Rows){0};
    TRY(route_for_reading(page->table, narrowed.tenant, page->arena, &route, error));
    if (!cell_has_value(narrowed.reference)) {
        return read_range(page, route.layout, error);
    }
    narrowed.range = page->range;
    return find_page(page->table, &narrowed, &route, page->wanted, page->arena, page->rows,
                     &page->last, error);
}

Status table_read(Table *table, const Read *read, size_t page_size, Cursor *cursor, Arena *arena,
                  Rows *rows, Error *error)
{
    PageRead page = {
        .table = table,
        .read = read,
        .range = read->range,
        .resumed = cursor->after != NULL,
        .wanted = MIN_OF(page_size, cursor->remaining),
        .arena = arena,
        .rows = rows,
    };

    *rows = (Rows){0};
    TRY(limits_check_tenant(table->schema, read->tenant, error));
    if (page.wanted == 0) {
        return STATUS_OK;
    }
    if (page.resumed) {
        page.range = key_range_past(table->schema, page.range, cursor->after, read->reverse, arena);
    }
    TRY(table_run(table, read_page, &page, error));

    cursor->after = page.last;
    if (page.last == NULL) {
        cursor->remaining = 0;
    } else if (cursor->remaining != NO_LIMIT) {
        cursor->remaining -= rows->count;
    }
    return STATUS_OK;
}
