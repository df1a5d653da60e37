#include "autopilot/stats/recount.h"

#include "autopilot/policy.h"
#include "rows/read/page.h"
#include "table/time_bounds.h"

enum { ENOUGH_ROWS = 10000, LARGEST_PAGE = 2000, PAGE_MEMORY = MIB, FIRST_PAGE = 32 };

typedef struct Recount {
    Table *table;
    Size size;
    size_t shards_begun;
    bool is_cut_short;
} Recount;

/* STATUS_CONFLICT ends the scan early. */
static Status add_page(void *context, const Page *page, Error *error)
{
    Recount *recount = context;
    const Table *table = recount->table;

    (void)error;
    for (size_t i = 0; i < page->count; i++) {
        size_add(&recount->size,
                 (Size){1, cells_size(page->rows[i], schema_row_size(table->schema))});
    }
    fiber_share();
    recount->is_cut_short = size_share(recount->size, table->definition.target) >
                            FULLEST_COUNT * (double)recount->shards_begun;
    return recount->is_cut_short ? STATUS_CONFLICT : STATUS_OK;
}

static Status count_shards(Recount *recount, const Cell *tenant, Layout live, const Bucket *bucket,
                           Size expected, Arena *arena, Error *error)
{
    Table *table = recount->table;
    size_t fitting = page_size_for(table, expected.rows, expected.bytes, PAGE_MEMORY);
    Scan scan = {
        .slice.relation = table_relation(table, bucket->location),
        .limit = expected.rows == 0 ? FIRST_PAGE : MIN_OF(fitting, LARGEST_PAGE),
        .consistency = table->process->settings.consistency,
    };

    while (recount->shards_begun < (size_t)bucket->cut.shards && recount->size.rows < ENOUGH_ROWS) {
        scan.slice.partition =
            table_data_partition(table, tenant, bucket, (uint32_t)recount->shards_begun++, arena);
        for (size_t i = 0; i < live.count; i++) {
            scan.slice.range = bounds_of_span(table, live.segments[i].span, arena);
            TRY(store_scan_all(table->store, scan, add_page, recount, error));
        }
    }
    return STATUS_OK;
}

/* One small page tells how large the rows are, and so how many the other pages can take. */
static Status sample_rows(Table *table, const Cell *tenant, const Bucket *bucket, Arena *arena,
                          Size *size, Error *error)
{
    Recount sample = {table, .shards_begun = 1};
    Scan scan = {
        {table_relation(table, bucket->location),
         table_data_partition(table, tenant, bucket, 0, arena), key_range_all()},
        .limit = FIRST_PAGE,
        .consistency = table->process->settings.consistency,
    };
    Page page;

    TRY(table->store->operations->scan(table->store, &scan, arena, &page, error));
    status_ignore(add_page(&sample, &page, error)); /* it only says when to stop */
    *size = sample.size;
    return STATUS_OK;
}

Status recount_bucket(Table *table, const Cell *tenant, Layout live, BucketUsage *usage,
                      Error *error)
{
    Recount recount = {table};
    Arena arena = {0};
    Size expected = usage_of_rows(usage);
    Status status = expected.rows > 0
                        ? STATUS_OK
                        : sample_rows(table, tenant, &usage->bucket, &arena, &expected, error);

    if (status == STATUS_OK) {
        status = count_shards(&recount, tenant, live, &usage->bucket, expected, &arena, error);
    }
    arena_destroy(&arena);
    TRY(recount.is_cut_short ? STATUS_OK : status);

    Size size = size_scale(recount.size, usage->bucket.cut.shards / (double)recount.shards_begun);

    if (recount.is_cut_short) {
        size_raise(&size, expected);
    }
    if (usage->deleted_at + schema_tombstone_life(table->schema) * (int64_t)MILLIS_PER_SECOND <
        clock_wall_millis()) {
        usage->tombstones = 0;
    }
    usage_correct(usage, size, clock_wall_millis());
    return STATUS_OK;
}
