#include "autopilot/recount.h"

#include "autopilot/policy.h"
#include "table/bounds.h"
#include "table/page.h"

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

static Status count_shards(Recount *recount, const Cell *tenant, Layout live, const Usage *usage,
                           Arena *arena, Error *error)
{
    Table *table = recount->table;
    const Bucket *bucket = &usage->bucket;
    size_t fitting = page_size_for(table, usage->size.rows, usage->size.bytes, PAGE_MEMORY);
    Scan scan = {
        .slice.relation = table_relation(table, bucket->home),
        .limit = usage->size.rows == 0 ? FIRST_PAGE : MIN_OF(fitting, LARGEST_PAGE),
        .consistency = table->node->settings.consistency,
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
static Status sample_rows(Table *table, const Cell *tenant, Usage *usage, Arena *arena,
                          Error *error)
{
    Recount sample = {table, .shards_begun = 1};
    Scan scan = {
        {table_relation(table, usage->bucket.home),
         table_data_partition(table, tenant, &usage->bucket, 0, arena), key_range_all()},
        .limit = FIRST_PAGE,
        .consistency = table->node->settings.consistency,
    };
    Page page;

    TRY(table->store->operations->scan(table->store, &scan, arena, &page, error));
    status_ignore(add_page(&sample, &page, error)); /* it only says when to stop */
    usage->size = sample.size;
    return STATUS_OK;
}

Status recount_bucket(Table *table, const Cell *tenant, Layout live, Usage *usage, Error *error)
{
    Recount recount = {table};
    Arena arena = {0};
    Status status =
        usage->size.rows > 0 ? STATUS_OK : sample_rows(table, tenant, usage, &arena, error);

    if (status == STATUS_OK) {
        status = count_shards(&recount, tenant, live, usage, &arena, error);
    }
    arena_destroy(&arena);
    TRY(recount.is_cut_short ? STATUS_OK : status);

    Size size = size_scale(recount.size, usage->bucket.cut.shards / (double)recount.shards_begun);

    if (recount.is_cut_short) {
        size_raise(&size, usage->size);
    }
    usage_correct(usage, size, clock_wall_millis());
    return STATUS_OK;
}
