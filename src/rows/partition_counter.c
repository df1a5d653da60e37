#include "rows/partition_counter.h"

void partition_counter_finish(PartitionCounter *counter)
{
    for (int shard = 0; shard < counter->bucket.cut.shards; shard++) {
        if (counter->shards[shard].rows > 0) {
            counter->listen(counter->context, counter, counter->shards[shard]);
        }
        counter->shards[shard] = (Size){0};
    }
}

static void enter_bucket(PartitionCounter *counter, Instant instant)
{
    if (!span_contains(counter->live, instant)) {
        const Segment *segment = layout_segment_at(counter->layout, instant);

        partition_counter_finish(counter);
        counter->bucket = segment_bucket_at(segment, instant);
        counter->live = span_intersect(segment->span, counter->bucket.span);
    }
}

void partition_counter_add(PartitionCounter *counter, Instant instant, Size size, size_t turn)
{
    enter_bucket(counter, instant);
    size_add(&counter->shards[turn % (size_t)counter->bucket.cut.shards], size);
}

Size partition_counter_add_row(PartitionCounter *counter, const Schema *schema, Instant instant,
                               Row row)
{
    Size size = size_of_row(schema, row);
    uint32_t shard = 0;

    enter_bucket(counter, instant);
    if (counter->bucket.cut.shards > 1) {
        Buffer key = {0};

        key_encode(schema, row, schema->clustering_count, &key);
        shard = shard_of_key(buffer_bytes(&key), (uint32_t)counter->bucket.cut.shards);
        buffer_destroy(&key);
    }
    size_add(&counter->shards[shard], size);
    return size;
}
