#include "autopilot/stats/recount.h"

#include "autopilot/policy.h"
#include "rows/read/measure.h"

enum { ENOUGH_ROWS = 10000, LARGEST_PAGE = 2000, FIRST_PAGE = 32 };

static Status count_shards(Table *table, PartitionToMeasure partition, Size expected, Size *size,
                           Error *error)
{
    ScopedArena arena = {0};
    Measurement counted = {0};

    /* With no estimate to go by, one small page tells how large the rows are. */
    if (expected.rows == 0) {
        PartitionToMeasure first_page = partition;
        Measurement sample = {0};

        first_page.layout =
            (Layout){&(Segment){SPAN_ALL, .generation = partition.bucket.generation}, 1};
        TRY(measure_partition(table, &first_page, &arena, &sample, error));
        expected = sample.size;
    }
    if (expected.rows > 0) {
        size_t fitting = page_size_for(table, expected.rows, expected.bytes, MIB);

        partition.page_rows = MIN_OF(fitting, LARGEST_PAGE);
    }
    do {
        partition.most_targets = FULLEST_COUNT * (partition.shard + 1);
        TRY(measure_partition(table, &partition, &arena, &counted, error));
    } while (++partition.shard < (uint32_t)partition.bucket.cut.shards &&
             counted.size.rows < ENOUGH_ROWS && !counted.is_estimate);

    *size = size_scale(counted.size, partition.bucket.cut.shards / (double)partition.shard);
    if (counted.is_estimate) {
        size_raise(size, expected);
    }
    return STATUS_OK;
}

Status recount_bucket(Table *table, const Cell *tenant, Layout live, BucketUsage *usage,
                      Error *error)
{
    PartitionToMeasure first = {tenant, usage->bucket, .layout = live, .page_rows = FIRST_PAGE};
    Size size = {0};

    TRY(count_shards(table, first, usage_of_rows(usage), &size, error));
    if (usage->deleted_at + schema_tombstone_life(table->schema) * (int64_t)MILLIS_PER_SECOND <
        clock_wall_millis()) {
        usage->tombstones = 0;
    }
    usage_correct(usage, size, clock_wall_millis());
    return STATUS_OK;
}
