#include "rows/read/partition_sizes.h"

#include "rows/archived/archived_scan.h"
#include "rows/index/bucket_iterator.h"
#include "table/router.h"
#include "table/time_bounds.h"

/* Each step is a request, so that a large tenant does not hold up a change of layout. */
enum { PARTITIONS_PER_STEP = 32, COUNTED_AT_ONCE = 8, ROWS_PER_PAGE = 1000 };

typedef struct Tally {
    const Schema *schema;
    Bucket bucket;
    uint32_t shard;
    Size size;
} Tally;

typedef struct PartitionScan {
    Table *table;
    const Cell *tenant;
    Instant from; /* where this step starts */
    Instant next;
    Arena arena;
    Layout layout;
    Tally *tallies;
    size_t tally_count;
} PartitionScan;

static bool makes_live(const Segment *segment, const Bucket *bucket)
{
    return segment->generation == bucket->generation && spans_overlap(segment->span, bucket->span);
}

/* A bucket that another segment cuts in two is met twice, and counted whole the first time. */
static bool was_met_before(Layout layout, const LiveBucket *live_bucket)
{
    const Segment *segment = layout_segment_at(layout, live_bucket->bucket.span.from);

    while (!makes_live(segment, &live_bucket->bucket)) {
        segment++;
    }
    return segment != live_bucket->segment;
}

static Status add_page(void *context, const Page *page, Error *error)
{
    Tally *tally = context;

    (void)error;
    for (size_t i = 0; i < page->count; i++) {
        size_add(&tally->size,
                 (Size){1, cells_size(page->rows[i], schema_row_size(tally->schema))});
    }
    return STATUS_OK;
}

static Status count_archived(const PartitionScan *census, Tally *tally, Scan scan, Error *error)
{
    ArchivedBucket archived = {census->table, census->tenant, tally->bucket};

    return scan_all_with(archived_scan, &archived, scan, add_page, tally, error);
}

static Status count_partition(void *argument, size_t index, Error *error)
{
    PartitionScan *census = argument;
    Table *table = census->table;
    Tally *tally = &census->tallies[index];
    const Segment *segment = layout_segment_at(census->layout, tally->bucket.span.from);
    const Segment *last = layout_segment_at(census->layout, tally->bucket.span.to - 1);
    Scan scan = {
        .slice.relation = table_relation(table, tally->bucket.location),
        .slice.partition = table_data_partition(table, census->tenant, &tally->bucket, tally->shard,
                                                &census->arena),
        .limit = ROWS_PER_PAGE,
        .consistency = table->process->settings.consistency,
    };

    for (; segment <= last; segment++) {
        if (makes_live(segment, &tally->bucket)) {
            scan.slice.range = bounds_of_span(table, segment->span, &census->arena);
            TRY(tally->bucket.location == LOCATION_ARCHIVE
                    ? count_archived(census, tally, scan, error)
                    : store_scan_all(table->store, scan, add_page, tally, error));
        }
    }
    return STATUS_OK;
}

static void add_tallies(PartitionScan *census, const Bucket *bucket)
{
    int count = bucket->location == LOCATION_ARCHIVE ? 1 : bucket->cut.shards;

    for (uint32_t shard = 0; shard < (uint32_t)count; shard++) {
        Tally tally = {.schema = census->table->schema, .bucket = *bucket, .shard = shard};

        ARENA_PUSH(&census->arena, census->tallies, census->tally_count, tally);
    }
}

static Status take_step(void *argument, Error *error)
{
    PartitionScan *census = argument;
    Route route;

    arena_rewind(&census->arena);
    census->tallies = NULL;
    census->tally_count = 0;
    TRY(route_for_reading(census->table, census->tenant, &census->arena, &route, error));
    census->layout = route.layout;

    BucketIterator iterator = {
        .table = census->table,
        .tenant = census->tenant,
        .layout = route.layout,
        .left = {census->from, INSTANT_END},
        .guessing = GUESS_NEVER,
        .list_size = PARTITIONS_PER_STEP,
        .arena = &census->arena,
    };
    while (census->tally_count < PARTITIONS_PER_STEP) {
        LiveBucket live_bucket;

        TRY(bucket_iterator_next(&iterator, &live_bucket, error));
        if (live_bucket.segment == NULL) {
            census->next = INSTANT_END;
            break;
        }
        census->next = MIN_OF(live_bucket.bucket.span.to, live_bucket.segment->span.to);
        if (!was_met_before(route.layout, &live_bucket)) {
            add_tallies(census, &live_bucket.bucket);
        }
    }
    return tasks_run(census->tally_count,
                     MIN_OF(census->table->store->parallelism, COUNTED_AT_ONCE), count_partition,
                     census, error);
}

static Status run(PartitionScan *census, PartitionVisitor *visit, void *context, Error *error)
{
    for (; census->from != INSTANT_END; census->from = census->next) {
        TRY(table_run(census->table, take_step, census, error));
        for (size_t i = 0; i < census->tally_count; i++) {
            const Tally *tally = &census->tallies[i];
            PartitionSize partition = {
                .bucket = bucket_name(&tally->bucket),
                .part = bucket_part(&tally->bucket, tally->shard),
                .location = tally->bucket.location,
                .size = tally->size,
            };

            if (partition.size.rows > 0) {
                TRY(visit(context, census->tenant, &partition, error));
            }
        }
    }
    return STATUS_OK;
}

Status partition_sizes_each(Table *table, const Cell *tenant, PartitionVisitor *visit,
                            void *context, Error *error)
{
    PartitionScan census = {.table = table, .tenant = tenant, .from = INSTANT_FIRST};
    Status status = run(&census, visit, context, error);

    arena_destroy(&census.arena);
    return status;
}
