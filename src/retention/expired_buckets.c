#include "retention/expired_buckets.h"

#include "cql/protocol/reply.h"
#include "retention/stored_copies.h"
#include "rows/index/bucket_iterator.h"
#include "rows/index/directory.h"
#include "rows/read/read.h"
#include "table/router.h"
#include "table/time_bounds.h"

enum { BUCKETS_PER_STEP = 256 };

typedef struct Field {
    ExpiryScan *scan;
    const Cell *tenant;
    Arena *arena;
    ExpiredBuckets *found;
    Instant cutoff;
    Instant expired_until;
    Instant run_start; /* of the time since the last bucket that stays */
    Segment *runs;     /* of empty buckets, with the time between them */
    size_t run_count;

    /* Of one step. */
    Arena scratch;
    Route route;
    Instant from;
    LiveBucket stops[BUCKETS_PER_STEP];
    size_t stop_count;
} Field;

Instant expiry_scan_horizon(const ExpiryScan *scan)
{
    return scan->now - schema_default_ttl(scan->table->schema) * MILLIS_PER_SECOND;
}

static Status list_step(void *argument, Error *error)
{
    Field *field = argument;
    Table *table = field->scan->table;

    arena_rewind(&field->scratch);
    TRY(route_for_reading(table, field->tenant, &field->scratch, &field->route, error));

    BucketIterator iterator = {table,
                               field->tenant,
                               field->route.layout,
                               {field->from, field->scan->now},
                               .guessing = GUESS_NEVER,
                               .list_size = BUCKETS_PER_STEP,
                               .arena = &field->scratch};

    for (field->stop_count = 0; field->stop_count < BUCKETS_PER_STEP; field->stop_count++) {
        TRY(bucket_iterator_next(&iterator, &field->stops[field->stop_count], error));
        if (field->stops[field->stop_count].segment == NULL) {
            break;
        }
    }
    return STATUS_OK;
}

static void rest(ExpiryScan *scan, Millis began)
{
    fiber_sleep(
        throttle_rest(&scan->throttle, began, clock_steady(), 1, scan->table->store->overloads));
}

/* An object that cannot be read, or a partition with too many tombstones, is not known to be empty.
 */
static bool leaves_doubt(const Field *field, Span span, const Error *error)
{
    return error_code(error) == SERVER_READ_FAILURE ||
           route_reaches(&field->route, LOCATION_ARCHIVE, span);
}

static Status probe(Field *field, Span span, bool *is_empty, Error *error)
{
    ExpiryScan *scan = field->scan;
    Read read = {field->tenant, bounds_of_span(scan->table, span, &field->scratch)};
    Millis began = clock_steady();
    Rows rows;
    Status status =
        table_read(scan->table, &read, 1, &(Cursor){NULL, 1}, &field->scratch, &rows, error);

    rest(scan, began);
    *is_empty = status == STATUS_OK && rows.count == 0;
    return status != STATUS_OK && leaves_doubt(field, span, error) ? STATUS_OK : status;
}

typedef struct Grace {
    Field *field;
    const Bucket *bucket;
    bool lasts;
} Grace;

/* Tombstones go with their bucket, and a write that is replayed must meet them meanwhile. */
static Status look_for_recent_deletes(void *argument, Error *error)
{
    Grace *grace = argument;
    Field *field = grace->field;
    Table *table = field->scan->table;
    int64_t life = schema_tombstone_life(table->schema);
    int64_t oldest = clock_wall_micros() - life * MICROS_PER_SECOND;
    Arena arena = {.is_small = true};
    RecordedDelete *deletes;
    size_t count = 0;
    Status status = directory_read_deletes(table, field->tenant, grace->bucket->generation,
                                           bounds_of_span(table, grace->bucket->span, &arena),
                                           &arena, &deletes, &count, error);

    for (size_t i = 0; i < count; i++) {
        grace->lasts |= deletes[i].timestamp > oldest;
    }
    arena_destroy(&arena);
    return status;
}

/* A delete is recorded before it empties anything, so the records are read second. */
static Status probe_spent(Field *field, const Bucket *bucket, Span live, bool *is_spent,
                          Error *error)
{
    Grace grace = {field, bucket};

    TRY(probe(field, live, is_spent, error));
    if (*is_spent) {
        TRY(table_run(field->scan->table, look_for_recent_deletes, &grace, error));
    }
    *is_spent &= !grace.lasts;
    return STATUS_OK;
}

/* Taking such a bucket would wait for that move, or end the chance to roll it back. */
static bool is_being_moved(const Field *field, Span span)
{
    const Route *route = &field->route;

    for (size_t i = 0; i < route->tenant_move_count; i++) {
        if (layout_find(route->tenant_moves[i].source, span, false) != NULL) {
            return true;
        }
    }
    return layout_find(field->scan->busy, span, false) != NULL;
}

static Layout without_moves(const Field *field, Layout layout)
{
    for (size_t i = 0; i < field->route.tenant_move_count; i++) {
        layout = layout_without(layout, field->route.tenant_moves[i].source, field->arena);
    }
    return layout_without(layout, field->scan->busy, field->arena);
}

static Status tell(const Field *field, const Bucket *bucket, Verdict verdict, Error *error)
{
    const ExpiryScan *scan = field->scan;

    return scan->visit == NULL ? STATUS_OK
                               : scan->visit(scan->context, field->tenant, bucket, verdict, error);
}

static void add_empty(Field *field, Span live)
{
    Segment *last = field->run_count > 0 ? &field->runs[field->run_count - 1] : NULL;

    if (last != NULL && last->span.from == field->run_start) {
        last->span.to = live.to;
    } else {
        ARENA_PUSH(field->arena, field->runs, field->run_count,
                   ((Segment){{field->run_start, live.to}}));
    }
}

static Status judge_bucket(Field *field, const LiveBucket *live_bucket, Error *error)
{
    ExpiryScan *scan = field->scan;
    ExpiredBuckets *found = field->found;
    Span live = span_intersect(live_bucket->bucket.span, live_bucket->segment->span);
    bool may_go = location_has_buckets(live_bucket->bucket.location) && !field->route.is_held;
    bool has_expired = may_go && live.to <= field->cutoff && !is_being_moved(field, live);
    bool is_empty = false;

    if (may_go && !has_expired && live.to <= expiry_scan_horizon(scan) &&
        !is_being_moved(field, (Span){field->run_start, live.to})) {
        TRY(probe_spent(field, &live_bucket->bucket, live, &is_empty, error));
    }

    if (has_expired) {
        found->first_expiry = MIN_OF(found->first_expiry, live.to);
        field->expired_until = field->run_start = live.to;
    } else if (is_empty) {
        found->first_emptiness = MIN_OF(found->first_emptiness, live.to);
        add_empty(field, live);
    } else {
        found->first_kept = MIN_OF(found->first_kept, live.from);
        field->run_start = live.to;
        return STATUS_OK;
    }
    return tell(field, &live_bucket->bucket, has_expired ? VERDICT_EXPIRED : VERDICT_EMPTY, error);
}

/* It goes by what is stored, so a delete that was cut off halfway is found to be unfinished. */
static Status look_for_rows(Field *field, Span span, Error *error)
{
    Table *table = field->scan->table;
    Read read = {field->tenant, bounds_of_span(table, span, field->arena)};
    Millis began = clock_steady();
    StoredCopies copies;
    Status status = stored_copies_find(table, &read, DEPTH_ANY, field->arena, &copies, error);

    rest(field->scan, began);
    if (status != STATUS_OK && !leaves_doubt(field, span, error)) {
        return status;
    }
    field->found->has_expired_rows |= status != STATUS_OK || copies.count > 0;
    for (size_t i = 0; i < copies.count; i++) {
        TRY(tell(field, &copies.items[i].bucket, VERDICT_HAS_EXPIRED_ROWS, error));
    }
    if (status == STATUS_OK || copies.count > 0) {
        return STATUS_OK;
    }

    Bucket last =
        segment_bucket_at(layout_segment_at(field->route.layout, span.to - 1), span.to - 1);

    return tell(field, &last, VERDICT_HAS_EXPIRED_ROWS, error);
}

static Status find_expired_rows(Field *field, Error *error)
{
    ExpiredBuckets *found = field->found;

    if (field->route.is_held || field->cutoff <= INSTANT_FIRST) {
        return STATUS_OK;
    }
    found->day_cutoff = bucket_span(WIDTH_DAY, field->cutoff).from;

    Segment past = {{INSTANT_FIRST, found->day_cutoff}};
    Layout left = layout_without((Layout){&past, 1}, found->expired, field->arena);

    for (size_t i = 0; i < left.count; i++) {
        TRY(look_for_rows(field, left.segments[i].span, error));
    }
    return STATUS_OK;
}

static Status walk_field(Field *field, Error *error)
{
    Arena *arena = field->arena;

    do {
        TRY(table_run(field->scan->table, list_step, field, error));
        for (size_t i = 0; i < field->stop_count; i++) {
            const LiveBucket *live_bucket = &field->stops[i];

            TRY(judge_bucket(field, live_bucket, error));
            field->from = MIN_OF(live_bucket->bucket.span.to, live_bucket->segment->span.to);
        }
    } while (field->stop_count == BUCKETS_PER_STEP);

    Layout buckets = layout_in_buckets(field->route.layout, arena);

    field->found->expired = without_moves(
        field, layout_clip(buckets, (Span){INSTANT_FIRST, field->expired_until}, arena));
    field->found->emptied = layout_within(buckets, (Layout){field->runs, field->run_count}, arena);
    return find_expired_rows(field, error);
}

Status expired_buckets_find(ExpiryScan *scan, const Cell *tenant, Arena *arena,
                            ExpiredBuckets *found, Error *error)
{
    Field field = {scan,
                   tenant,
                   arena,
                   found,
                   .run_start = INSTANT_FIRST,
                   .expired_until = INSTANT_FIRST,
                   .from = INSTANT_FIRST};

    *found = (ExpiredBuckets){.first_kept = INSTANT_END,
                              .first_expiry = INSTANT_END,
                              .first_emptiness = INSTANT_END,
                              .day_cutoff = INSTANT_FIRST};
    field.cutoff =
        retention_cutoff(scan->retention, registry_key(scan->table, tenant, arena), scan->now);

    Status status = walk_field(&field, error);

    arena_destroy(&field.scratch);
    return status;
}
