/*
 * A row written under the old layout after the check for rows would be lost to every reader. So:
 *
 *   1. The record is marked as changing, with a fence around the time in question.
 *   2. The barrier passes. From then on no node has the record cached, and one that is about to
 *      write inside the fence first lifts it.
 *   3. The time is checked for rows.
 *   4. The new layout replaces the marked record, by compare-and-set, which fails if the fence
 *      was lifted.
 *
 * A process that dies on the way leaves a mark, which costs that tenant its cache until the next
 * change or the next write inside the fence. The barrier's version is the new generation.
 */
#include "table/recut.h"

#include "runtime/fault.h"
#include "table/barrier.h"
#include "table/bounds.h"
#include "table/read.h"
#include "table/route.h"
#include "table/walk.h"

Status recut_find_newest_row(Table *table, const Cell *tenant, Span span, Instant *newest,
                             Error *error)
{
    Arena arena = {0};
    Read read = {
        .tenant = tenant,
        .range = bounds_of_span(table, span, &arena),
        .reverse = !bounds_go_back(table, false),
        .thorough = true,
    };
    Cursor cursor = {NULL, 1};
    Rows rows;
    Status status = table_read(table, &read, 1, &cursor, &arena, &rows, error);

    *newest = INSTANT_END;
    if (status == STATUS_OK && rows.count > 0) {
        *newest = table_instant_of(table, rows.rows[0]);
    }
    arena_destroy(&arena);
    return status;
}

typedef struct Gaps {
    Table *table;
    const Cell *tenant;
    Arena *arena;
    Span *spans;
    size_t count;
} Gaps;

static Status list_gaps(void *argument, Error *error)
{
    Gaps *gaps = argument;
    Span gap = SPAN_ALL;
    Route route;
    Stop stop;

    gaps->spans = NULL;
    gaps->count = 0;
    TRY(route_for_reading(gaps->table, gaps->tenant, gaps->arena, &route, error));

    Walk walk = {
        .table = gaps->table,
        .tenant = gaps->tenant,
        .layout = route.layout,
        .left = SPAN_ALL,
        .guessing = GUESS_NEVER,
        .arena = gaps->arena,
    };
    do {
        TRY(walk_next(&walk, &stop, error));
        Span opened = stop.segment == NULL ? (Span){INSTANT_END, INSTANT_END}
                                           : span_intersect(stop.bucket.span, stop.segment->span);

        gap.to = opened.from;
        if (!span_is_empty(gap)) {
            ARENA_PUSH(gaps->arena, gaps->spans, gaps->count, gap);
        }
        gap.from = opened.to;
    } while (stop.segment != NULL);
    return STATUS_OK;
}

Status recut_find_unopened(Table *table, const Cell *tenant, Arena *arena, Span **spans,
                           size_t *count, Error *error)
{
    Gaps gaps = {.table = table, .tenant = tenant, .arena = arena};

    TRY(table_run(table, list_gaps, &gaps, error));
    *spans = gaps.spans;
    *count = gaps.count;
    return STATUS_OK;
}

typedef struct Change {
    Table *table;
    Recut *recut;
    Bytes key;
    Registration record;
} Change;

static Status check_tenant(void *context, const Cell *tenant, Error *error)
{
    Change *change = context;
    Recut *recut = change->recut;

    for (size_t i = 0; i < recut->span_count && recut->outcome == RECUT_DONE; i++) {
        Instant newest;

        TRY_IN(recut_find_newest_row(change->table, tenant, recut->spans[i], &newest, error), error,
               "every replica must confirm that the time holds no rows");
        recut->outcome = newest == INSTANT_END ? RECUT_DONE : RECUT_HAS_ROWS;
    }
    return STATUS_OK;
}

static Status check_for_rows(Change *change, Error *error)
{
    if (change->recut->tenant == NULL) {
        return table_each_tenant(change->table, check_tenant, change, error);
    }
    return check_tenant(change, change->recut->tenant, error);
}

static Status write_record(Change *change, Error *error)
{
    Status status = registry_write(change->table, change->key, &change->record, error);

    if (status == STATUS_CONFLICT && change->recut->outcome == RECUT_DONE) {
        change->recut->outcome = RECUT_OVERTAKEN;
    }
    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

static Status put_up_fence(Change *change, Arena *arena, Error *error)
{
    Recut *recut = change->recut;

    /* This first check spares the other nodes a barrier for a change that cannot be made. */
    recut->outcome = RECUT_DONE;
    TRY(check_for_rows(change, error));
    if (recut->outcome != RECUT_DONE) {
        return STATUS_OK;
    }

    change->key = registry_key(change->table, recut->tenant, arena);
    TRY(registry_read(change->table, change->key, arena, &change->record, error));
    change->record.changing = true;
    change->record.fence = SPAN_NONE;
    for (size_t i = 0; i < recut->span_count; i++) {
        change->record.fence = span_cover(change->record.fence, recut->spans[i]);
    }
    return write_record(change, error);
}

static void apply_to_record(const Recut *recut, int64_t generation, Registration *record,
                            Arena *arena)
{
    Segment *segments = ARENA_ARRAY(arena, Segment, recut->span_count);
    size_t count = record->slot_count_count;

    for (size_t i = 0; i < recut->span_count; i++) {
        segments[i] = (Segment){recut->spans[i], recut->cut, generation, recut->pinned};
    }
    record->overrides =
        layout_overlay(record->overrides, (Layout){segments, recut->span_count}, arena);

    uint32_t current = count > 0 ? record->slot_counts[count - 1] : FIRST_SLOT_COUNT;
    if (recut->slot_count > current && count < REGISTRY_MAX_SLOT_COUNTS) {
        record->slot_counts[record->slot_count_count++] = recut->slot_count;
    }
}

static Status finish(Change *change, int64_t generation, Arena *arena, Error *error)
{
    TRY(check_for_rows(change, error));
    FAULT_POINT("recut.checked", error);
    if (change->recut->outcome == RECUT_DONE) {
        apply_to_record(change->recut, generation, &change->record, arena);
    }
    change->record.changing = false;
    return write_record(change, error);
}

static Status apply(Table *table, Recut *recuts, size_t count, Arena *arena, Error *error)
{
    Change *changes = ARENA_ARRAY(arena, Change, count);
    size_t fenced = 0;
    int64_t generation;

    for (size_t i = 0; i < count; i++) {
        changes[fenced] = (Change){.table = table, .recut = &recuts[i]};
        TRY(put_up_fence(&changes[fenced], arena, error));
        fenced += recuts[i].outcome == RECUT_DONE;
    }
    if (fenced == 0) {
        return STATUS_OK;
    }

    FAULT_POINT("recut.fenced", error);
    TRY(barrier_pass(table->node, &generation, error));
    for (size_t i = 0; i < fenced; i++) {
        TRY(finish(&changes[i], generation, arena, error));
    }
    return STATUS_OK;
}

Status recuts_apply(Table *table, Recut *recuts, size_t count, Error *error)
{
    Arena arena = {0};
    Status status = apply(table, recuts, count, &arena, error);

    arena_destroy(&arena);
    return status;
}
