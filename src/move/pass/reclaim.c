/*
 * A bucket that nothing else uses gets a partition tombstone for each shard, and then loses its
 * directory entry. A partly live bucket gets a range tombstone. The tombstones carry the current
 * time, because one from the far future would upset time-window compaction. Rows with later write
 * times survive them, so those leftovers are found and deleted one by one.
 */
#include "move/pass/reclaim.h"

#include "move/pass/difference.h"
#include "rows/archived/archived_scan.h"
#include "rows/archived/orphan_files.h"
#include "runtime/fault.h"
#include "table/tenants.h"
#include "table/time_bounds.h"

enum { BUCKETS_PER_STEP = 32, BUCKETS_AT_ONCE = 8, LEFTOVERS_PER_PAGE = 500 };

/* The part of one bucket that is to be deleted. */
typedef struct DeadBucket {
    Segment segment;
    Bucket bucket;
} DeadBucket;

typedef struct Reclaim {
    MovePage *move_page;
    int64_t checked_at;
    Route route;
    const TenantMove *tenant_move;
    Instant from; /* where this step starts */
    Instant next;
    DeadBucket dead_buckets[BUCKETS_PER_STEP];
    size_t dead_count;
    Findings findings; /* of this step */
} Reclaim;

static bool is_in_use(const Reclaim *reclaim, const Bucket *bucket)
{
    const Route *route = &reclaim->route;
    bool used = layout_uses_bucket(route->layout, bucket);

    for (size_t i = 0; i < route_move_count(route); i++) {
        const TenantMove *other = route_move_at(route, i);
        bool has_rows = i < route->tenant_move_count || other->stage == STAGE_RETAINED;

        used |= other != reclaim->tenant_move && has_rows &&
                (layout_uses_bucket(other->source, bucket) ||
                 layout_uses_bucket(other->destination, bucket));
    }
    return used;
}

static Status erase_slices(const MovePage *move_page, const Slice *slices, size_t count,
                           int64_t timestamp, Error *error)
{
    Store *store = move_page->table->store;

    return store_erase(store, slices, count, timestamp, CONSISTENCY_QUORUM, error);
}

/* A leftover in the origin may come from a client that bypasses pail, and be the only copy. */
static Status is_in_destination(const Reclaim *reclaim, const MovePage *move_page, Row row,
                                bool *found, Error *error)
{
    const Schema *schema = move_page->table->schema;
    KeyRange key = key_range_of_prefix(schema, row, schema->clustering_count, move_page->arena);
    Rows destination;

    TRY(move_page_read(move_page, reclaim->route.layout, key, 1, CONSISTENCY_QUORUM, &destination,
                       error));
    Row copy = destination.count > 0 ? destination.rows[0] : NULL;

    *found =
        difference_of(move_page->table, row, copy, true, 0, move_page->arena).fingerprint_count ==
        0;
    return STATUS_OK;
}

static Status erase_leftover(Reclaim *reclaim, const MovePage *move_page, Layout dead, Row row,
                             Error *error)
{
    Table *table = move_page->table;
    StampedCells stamped_cells =
        stamped_cells_of(table->store, table->schema, row, move_page->arena);
    int64_t written =
        stamped_cells.count > 0 ? stamped_cells_newest(stamped_cells) : clock_write_time();
    bool may_go = true;
    Slice slice;

    if (dead.segments->location == LOCATION_ORIGIN) {
        TRY(is_in_destination(reclaim, move_page, row, &may_go, error));
    }
    if (!may_go) {
        findings_add_differing(&reclaim->findings,
                               tenant_show_row(table, move_page->tenant, row, move_page->arena),
                               "is only in the origin");
        return STATUS_OK;
    }
    return table_row_slice(table, move_page->tenant, dead, row, move_page->arena, &slice)
               ? erase_slices(move_page, &slice, 1, written, error)
               : STATUS_OK;
}

/* `key` holds the last key that was read, packed. */
static Status erase_leftover_page(Reclaim *reclaim, const MovePage *move_page, Layout dead,
                                  Buffer *key, bool *more, Error *error)
{
    const Schema *schema = move_page->table->schema;
    KeyRange range = key_range_all();
    Rows rows;

    if (key->size > 0) {
        Reader reader = reader_of(arena_copy(move_page->arena, buffer_bytes(key)));
        Row after = cells_unpack(&reader, move_page->arena, schema->clustering_count);

        range = key_range_past(schema, range, after, false, move_page->arena);
    }
    TRY(move_page_read(move_page, dead, range, LEFTOVERS_PER_PAGE, CONSISTENCY_QUORUM, &rows,
                       error));
    for (size_t i = 0; i < rows.count; i++) {
        TRY(erase_leftover(reclaim, move_page, dead, rows.rows[i], error));
    }
    *more = rows.last != NULL;
    if (*more) {
        key->size = 0;
        cells_pack(key, rows.last, schema->clustering_count);
    }
    return STATUS_OK;
}

static Status erase_leftovers(Reclaim *reclaim, const DeadBucket *dead_bucket, Error *error)
{
    ScopedArena arena = {0};
    ScopedBuffer key = {0};
    MovePage move_page = *reclaim->move_page;
    Status status = STATUS_OK;

    move_page.arena = &arena;
    for (bool more = true; status == STATUS_OK && more; arena_rewind(&arena)) {
        status = erase_leftover_page(reclaim, &move_page, (Layout){&dead_bucket->segment, 1}, &key,
                                     &more, error);
    }
    return status;
}

static Status remove_object(const MovePage *move_page, const Bucket *bucket, Error *error)
{
    ArchivedBucket archived = {move_page->table, move_page->tenant, *bucket};
    Slice marks = archived_marks(&archived, key_range_all(), move_page->arena);

    TRY(archive_record_remove(&archived, error));
    return erase_slices(move_page, &marks, 1, clock_write_time(), error);
}

static Status delete_bucket(void *argument, size_t index, Error *error)
{
    Reclaim *reclaim = argument;
    const MovePage *move_page = reclaim->move_page;
    Table *table = move_page->table;
    DeadBucket *dead_bucket = &reclaim->dead_buckets[index];
    const Bucket *bucket = &dead_bucket->bucket;
    bool in_buckets = location_has_buckets(bucket->location);
    bool is_all_dead = in_buckets && !is_in_use(reclaim, bucket);
    size_t shard_count = in_buckets ? (size_t)bucket->cut.shards : 1;
    Slice *slices = ARENA_ARRAY(move_page->arena, Slice, shard_count);

    if (is_all_dead) {
        dead_bucket->segment.span = bucket->span;
    }
    for (uint32_t shard = 0; shard < shard_count; shard++) {
        slices[shard] = (Slice){
            table_relation(table, bucket->location),
            table_data_partition(table, move_page->tenant, bucket, shard, move_page->arena),
            is_all_dead ? key_range_all()
                        : bounds_of_span(table, dead_bucket->segment.span, move_page->arena),
        };
    }
    TRY(erase_slices(move_page, slices, shard_count,
                     bucket->location == LOCATION_ORIGIN ? reclaim->checked_at : clock_write_time(),
                     error));
    if (bucket->location == LOCATION_ARCHIVE && !is_all_dead) {
        return STATUS_OK;
    }
    TRY(bucket->location == LOCATION_ARCHIVE ? remove_object(move_page, bucket, error) : STATUS_OK);
    TRY(erase_leftovers(reclaim, dead_bucket, error));
    FAULT_POINT("retire.before_entry", error);
    return is_all_dead ? directory_remove_entry(table, move_page->tenant, bucket, error)
                       : STATUS_OK;
}

static Status take_step(void *argument, Error *error)
{
    Reclaim *reclaim = argument;
    const MovePage *move_page = reclaim->move_page;

    arena_rewind(move_page->arena);
    TRY(move_page_find_tenant_move(move_page, STAGE_DETACHED, STAGE_DISCARDING, &reclaim->route,
                                   &reclaim->tenant_move, error));

    const TenantMove *tenant_move = reclaim->tenant_move;
    BucketIterator iterator = {
        .table = move_page->table,
        .tenant = move_page->tenant,
        .layout =
            tenant_move->stage == STAGE_DETACHED ? tenant_move->source : tenant_move->destination,
        .left = {reclaim->from, INSTANT_END},
        .guessing = GUESS_NEVER,
        .list_size = BUCKETS_PER_STEP,
        .arena = move_page->arena,
    };

    reclaim->findings = (Findings){0};
    for (reclaim->dead_count = 0; reclaim->dead_count < BUCKETS_PER_STEP;) {
        LiveBucket live_bucket;

        TRY(bucket_iterator_next(&iterator, &live_bucket, error));
        if (live_bucket.segment == NULL) {
            reclaim->next = INSTANT_END;
            break;
        }

        DeadBucket dead_bucket = {*live_bucket.segment, live_bucket.bucket};
        dead_bucket.segment.span =
            span_intersect(live_bucket.segment->span, live_bucket.bucket.span);
        reclaim->dead_buckets[reclaim->dead_count++] = dead_bucket;
        reclaim->next = dead_bucket.segment.span.to;
    }
    FAULT_POINT("retire.listed", error);
    return tasks_run(reclaim->dead_count,
                     MIN_OF(move_page->table->store->parallelism, BUCKETS_AT_ONCE), delete_bucket,
                     reclaim, error);
}

Status reclaim_move_page(MovePage *move_page, int64_t checked_at, Error *error)
{
    Reclaim reclaim = {.move_page = move_page, .checked_at = checked_at, .from = INSTANT_FIRST};

    move_page->findings = (Findings){0};
    move_page->last = NULL;
    for (; reclaim.from != INSTANT_END; reclaim.from = reclaim.next) {
        TRY(table_run(move_page->table, take_step, &reclaim, error));
        findings_add(&move_page->findings, &reclaim.findings);
    }

    const TenantMove *tenant_move = reclaim.tenant_move;
    bool has_archive =
        tenant_move != NULL &&
        (layout_at_location(tenant_move->source, LOCATION_ARCHIVE, move_page->arena).count > 0 ||
         layout_at_location(tenant_move->destination, LOCATION_ARCHIVE, move_page->arena).count >
             0);

    return has_archive ? orphan_files_remove(move_page->table, move_page->tenant, error)
                       : STATUS_OK;
}
