/*
 * A bucket that nothing else uses gets one tombstone for each shard, and then loses its directory
 * entry. One that is partly live gets a range tombstone. These carry the present time, because one
 * from the far future would upset time-window compaction, so rows that are stamped later than that
 * are looked for and deleted one by one.
 */
#include "move/retire.h"

#include "move/difference.h"
#include "runtime/fault.h"
#include "table/bounds.h"
#include "table/cold.h"
#include "table/strays.h"
#include "table/tenants.h"

enum { BUCKETS_PER_STEP = 32, BUCKETS_AT_ONCE = 8, LEFTOVERS_PER_PAGE = 500 };

/* The dead time of one bucket. */
typedef struct Grave {
    Segment segment;
    Bucket bucket;
} Grave;

typedef struct Retirement {
    Leg *leg;
    int64_t checked_at;
    Route route;
    const Passage *passage;
    Instant from; /* where this step starts */
    Instant next;
    Grave graves[BUCKETS_PER_STEP];
    size_t grave_count;
    Findings findings; /* of this step */
} Retirement;

static bool is_in_use(const Retirement *retirement, const Bucket *bucket)
{
    const Route *route = &retirement->route;
    bool used = layout_uses_bucket(route->layout, bucket);

    for (size_t i = 0; i < route_move_count(route); i++) {
        const Passage *other = route_move(route, i);
        bool has_rows = i < route->passage_count || other->stage == STAGE_RETAINED;

        used |= other != retirement->passage && has_rows &&
                (layout_uses_bucket(other->source, bucket) ||
                 layout_uses_bucket(other->target, bucket));
    }
    return used;
}

static Status erase_slices(const Leg *leg, const Slice *slices, size_t count, int64_t timestamp,
                           Error *error)
{
    Store *store = leg->table->store;

    return store->operations->erase(store, slices, count, timestamp, CONSISTENCY_QUORUM, error);
}

/* A leftover in the origin may be a forgotten client's, and the only copy. */
static Status is_in_target(const Retirement *retirement, const Leg *leg, Row row, bool *found,
                           Error *error)
{
    const Schema *schema = leg->table->schema;
    KeyRange key = key_range_of_prefix(schema, row, schema->clustering_count, leg->arena);
    Rows target;

    TRY(leg_read(leg, retirement->route.layout, key, 1, CONSISTENCY_QUORUM, &target, error));
    Row copy = target.count > 0 ? target.rows[0] : NULL;

    *found = difference_of(leg->table, row, copy, true, 0, leg->arena).print_count == 0;
    return STATUS_OK;
}

static Status erase_leftover(Retirement *retirement, const Leg *leg, Layout dead, Row row,
                             Error *error)
{
    Table *table = leg->table;
    Atoms atoms = atoms_of(table->store, table->schema, row, leg->arena);
    int64_t written = atoms.count > 0 ? atoms_newest(atoms) : clock_write_time();
    bool may_go = true;
    Slice slice;

    if (dead.segments->home == HOME_ORIGIN) {
        TRY(is_in_target(retirement, leg, row, &may_go, error));
    }
    if (!may_go) {
        findings_add_differing(&retirement->findings,
                               tenant_show_row(table, leg->tenant, row, leg->arena),
                               "is only in the origin");
        return STATUS_OK;
    }
    return table_row_slice(table, leg->tenant, dead, row, leg->arena, &slice)
               ? erase_slices(leg, &slice, 1, written, error)
               : STATUS_OK;
}

/* `key` is the last one that was looked at, packed. */
static Status erase_leftover_page(Retirement *retirement, const Leg *leg, Layout dead, Buffer *key,
                                  bool *more, Error *error)
{
    const Schema *schema = leg->table->schema;
    KeyRange range = key_range_all();
    Rows rows;

    if (key->size > 0) {
        Reader reader = reader_of(arena_copy(leg->arena, buffer_bytes(key)));
        Row after = cells_unpack(&reader, leg->arena, schema->clustering_count);

        range = key_range_past(schema, range, after, false, leg->arena);
    }
    TRY(leg_read(leg, dead, range, LEFTOVERS_PER_PAGE, CONSISTENCY_QUORUM, &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        TRY(erase_leftover(retirement, leg, dead, rows.rows[i], error));
    }
    *more = rows.last != NULL;
    if (*more) {
        key->size = 0;
        cells_pack(key, rows.last, schema->clustering_count);
    }
    return STATUS_OK;
}

static Status erase_leftovers(Retirement *retirement, const Grave *grave, Error *error)
{
    Arena arena = {0};
    Buffer key = {0};
    Leg leg = *retirement->leg;
    Status status = STATUS_OK;

    leg.arena = &arena;
    for (bool more = true; status == STATUS_OK && more; arena_rewind(&arena)) {
        status =
            erase_leftover_page(retirement, &leg, (Layout){&grave->segment, 1}, &key, &more, error);
    }
    buffer_destroy(&key);
    arena_destroy(&arena);
    return status;
}

static Status remove_object(const Leg *leg, const Bucket *bucket, Error *error)
{
    ColdBucket cold = {leg->table, leg->tenant, *bucket};
    Slice marks = cold_marks(&cold, key_range_all(), leg->arena);

    TRY(archives_remove(&cold, error));
    return erase_slices(leg, &marks, 1, clock_write_time(), error);
}

static Status bury(void *argument, size_t index, Error *error)
{
    Retirement *retirement = argument;
    const Leg *leg = retirement->leg;
    Table *table = leg->table;
    Grave *grave = &retirement->graves[index];
    const Bucket *bucket = &grave->bucket;
    bool in_buckets = home_has_buckets(bucket->home);
    bool is_all_dead = in_buckets && !is_in_use(retirement, bucket);
    size_t shard_count = in_buckets ? (size_t)bucket->cut.shards : 1;
    Slice *slices = ARENA_ARRAY(leg->arena, Slice, shard_count);

    if (is_all_dead) {
        grave->segment.span = bucket->span;
    }
    for (uint32_t shard = 0; shard < shard_count; shard++) {
        slices[shard] = (Slice){
            table_relation(table, bucket->home),
            table_data_partition(table, leg->tenant, bucket, shard, leg->arena),
            is_all_dead ? key_range_all() : bounds_of_span(table, grave->segment.span, leg->arena),
        };
    }
    TRY(erase_slices(leg, slices, shard_count,
                     bucket->home == HOME_ORIGIN ? retirement->checked_at : clock_write_time(),
                     error));
    if (bucket->home == HOME_ARCHIVE && !is_all_dead) {
        return STATUS_OK;
    }
    TRY(bucket->home == HOME_ARCHIVE ? remove_object(leg, bucket, error) : STATUS_OK);
    TRY(erase_leftovers(retirement, grave, error));
    FAULT_POINT("retire.before_entry", error);
    return is_all_dead ? directory_retire(table, leg->tenant, bucket, error) : STATUS_OK;
}

static Status take_step(void *argument, Error *error)
{
    Retirement *retirement = argument;
    const Leg *leg = retirement->leg;

    arena_rewind(leg->arena);
    TRY(leg_find_passage(leg, STAGE_DETACHED, STAGE_DISCARDING, &retirement->route,
                         &retirement->passage, error));

    const Passage *passage = retirement->passage;
    Walk walk = {
        .table = leg->table,
        .tenant = leg->tenant,
        .layout = passage->stage == STAGE_DETACHED ? passage->source : passage->target,
        .left = {retirement->from, INSTANT_END},
        .guessing = GUESS_NEVER,
        .list_size = BUCKETS_PER_STEP,
        .arena = leg->arena,
    };

    retirement->findings = (Findings){0};
    for (retirement->grave_count = 0; retirement->grave_count < BUCKETS_PER_STEP;) {
        Stop stop;

        TRY(walk_next(&walk, &stop, error));
        if (stop.segment == NULL) {
            retirement->next = INSTANT_END;
            break;
        }

        Grave grave = {*stop.segment, stop.bucket};
        grave.segment.span = span_intersect(stop.segment->span, stop.bucket.span);
        retirement->graves[retirement->grave_count++] = grave;
        retirement->next = grave.segment.span.to;
    }
    FAULT_POINT("retire.listed", error);
    return tasks_run(retirement->grave_count,
                     MIN_OF(leg->table->store->parallelism, BUCKETS_AT_ONCE), bury, retirement,
                     error);
}

Status retire_leg(Leg *leg, int64_t checked_at, Error *error)
{
    Retirement retirement = {.leg = leg, .checked_at = checked_at, .from = INSTANT_FIRST};

    leg->findings = (Findings){0};
    leg->last = NULL;
    for (; retirement.from != INSTANT_END; retirement.from = retirement.next) {
        TRY(table_run(leg->table, take_step, &retirement, error));
        findings_add(&leg->findings, &retirement.findings);
    }

    const Passage *passage = retirement.passage;
    bool has_archive =
        passage != NULL && (layout_at_home(passage->source, HOME_ARCHIVE, leg->arena).count > 0 ||
                            layout_at_home(passage->target, HOME_ARCHIVE, leg->arena).count > 0);

    return has_archive ? strays_remove(leg->table, leg->tenant, error) : STATUS_OK;
}
