#include "bulk/import/partition_counts.h"

#include "table/router.h"

static int compare_cut_counts(const void *left, const void *right)
{
    return cuts_compare(((const CutCount *)left)->cut, ((const CutCount *)right)->cut);
}

static void close_bucket(Tally *tally)
{
    Loaded *loaded = tally->loaded;

    for (int shard = 0; shard < tally->bucket.cut.shards; shard++) {
        Size size = tally->shards[shard];

        loaded->partition_count += size.rows > 0;
        loaded->oversized_count += !size_fits(size, tally->table->definition.target);
        size_raise(&loaded->largest_partition, size);
        tally->shards[shard] = (Size){0};
    }
    tally->bucket = (Bucket){0};
    tally->live = SPAN_NONE;
}

static void close_tenant(Tally *tally)
{
    Loaded *loaded = tally->loaded;
    size_t index = 0;

    close_bucket(tally);
    if (tally->tenant == NULL) {
        return;
    }
    while (index < loaded->cut_count && !cuts_equal(loaded->cuts[index].cut, tally->narrowest)) {
        index++;
    }
    if (index == loaded->cut_count) {
        ARENA_PUSH(tally->arena, loaded->cuts, loaded->cut_count,
                   (CutCount){.cut = tally->narrowest});
    }
    loaded->cuts[index].tenants++;
}

static Status open_tenant(Tally *tally, const Cell *tenant, Error *error)
{
    size_t count = tally->table->schema->partition_count;

    if (tally->tenant != NULL && cells_equal(tenant, tally->tenant, count)) {
        return STATUS_OK;
    }
    close_tenant(tally);
    arena_rewind(&tally->tenant_arena);
    tally->tenant = cells_copy(&tally->tenant_arena, tenant, count);
    tally->narrowest = (Cut){WIDTH_YEAR, 1};
    return route_look_up(tally->table, tally->tenant, &tally->tenant_arena, &tally->route, error);
}

static void add_row(Tally *tally, Row row)
{
    const Schema *schema = tally->table->schema;
    Instant instant = table_instant_of(tally->table, row);
    uint32_t shard = 0;

    if (!span_contains(tally->live, instant)) {
        const Segment *segment = layout_segment_at(tally->route.layout, instant);

        close_bucket(tally);
        tally->bucket = segment_bucket_at(segment, instant);
        tally->live = span_intersect(tally->bucket.span, segment->span);
        if (cuts_compare(segment->cut, tally->narrowest) > 0) {
            tally->narrowest = segment->cut;
        }
    }
    if (tally->bucket.cut.shards > 1) {
        tally->key.size = 0;
        key_encode(schema, row, schema->clustering_count, &tally->key);
        shard = shard_of_key(buffer_bytes(&tally->key), (uint32_t)tally->bucket.cut.shards);
    }
    size_add(&tally->shards[shard], (Size){1, cells_size(row, schema_row_size(schema))});
}

Status tally_add(Tally *tally, const Write *rows, size_t count, Error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || rows[i].partition != rows[i - 1].partition) {
            TRY(open_tenant(tally, rows[i].partition, error));
        }
        add_row(tally, rows[i].row);
    }
    tally->loaded->rows += count;
    return STATUS_OK;
}

void tally_finish(Tally *tally)
{
    Loaded *loaded = tally->loaded;

    close_tenant(tally);
    if (loaded->cut_count > 0) {
        qsort(loaded->cuts, loaded->cut_count, sizeof *loaded->cuts, compare_cut_counts);
    }
    arena_destroy(&tally->tenant_arena);
    buffer_destroy(&tally->key);
}
