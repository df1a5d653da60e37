#include "table/staging.h"

#include "runtime/fault.h"
#include "runtime/metrics.h"
#include "table/bounds.h"
#include "table/held_writes.h"
#include "table/holds.h"
#include "table/mirror.h"
#include "table/router.h"
#include "table/row_limits.h"

struct Run {
    const Write *rows;
    size_t count;
    Span span;
    Route route;
};

typedef struct Runs {
    Staging *staging;
    Run *items;
    size_t count;
} Runs;

Staging staging_begin(Table *table, size_t most_rows, Arena *arena)
{
    Placement placement = {table, arena, most_rows};

    return (Staging){table, arena, .first = placement, .second = placement,
                     .replays = {table, arena, node_lease(table->node)}};
}

static Status check_and_group(Runs *runs, const Write *rows, size_t count, Error *error)
{
    const Table *table = runs->staging->table;
    bool has_reference = table->definition.reference != NULL;
    size_t reference = has_reference ? table_reference_index(table) : 0;

    for (size_t i = 0; i < count; i++) {
        const Write *write = &rows[i];

        if (write == rows || write->partition != write[-1].partition) {
            TRY(limits_check_tenant(table->schema, write->partition, error));
            ARENA_PUSH(runs->staging->arena, runs->items, runs->count,
                       ((Run){.rows = write, .span = SPAN_NONE}));
        }
        TRY(limits_check_row(table->schema, write->row,
                             has_reference ? write->row[reference] : CELL_NULL, error));

        Run *run = &runs->items[runs->count - 1];
        Instant instant = table_instant_of(table, write->row);

        run->span = span_cover(run->span, span_of_instant(instant));
        run->count++;
    }
    return STATUS_OK;
}

static Status route_run(void *argument, size_t index, Error *error)
{
    Runs *runs = argument;
    Run *run = &runs->items[index];

    return route_for_writing(runs->staging->table, run->rows->partition, run->span,
                             runs->staging->arena, &run->route, error);
}

static bool is_read_from(const Run *run, Layout side)
{
    const Segment *segment = layout_find(side, run->span, false);

    return segment != NULL &&
           segment->generation == layout_segment_at(run->route.layout, run->span.from)->generation;
}

static Status begin_mirroring(Staging *staging, const Run *run, Error *error)
{
    if (run->route.passage_count == 0) {
        return STATUS_OK;
    }
    ARENA_PUSH(staging->arena, staging->mirrored, staging->mirrored_count, *run);
    return mirror_begin(staging->table, &run->route, run->span, error);
}

static Status place_run(Staging *staging, const Run *run, Error *error)
{
    Table *table = staging->table;
    bool deletes = write_deletes(run->rows);
    Layout first;
    Layout second;

    TRY(held_writes_check(table, &run->route, run->rows, run->count, error));
    TRY(begin_mirroring(staging, run, error));
    replays_add(&staging->replays, &run->route, run->rows, run->count);
    route_for_writes(&run->route, deletes, staging->arena, &first, &second);
    staging->rows_read_from_second += is_read_from(run, second);
    TRY(placement_add(&staging->first, first, run->rows, run->count, error));
    TRY(placement_add(&staging->second, second, run->rows, run->count, error));
    if (deletes || table->definition.reference == NULL ||
        !route_reaches_buckets(&run->route, run->span)) {
        return STATUS_OK;
    }
    return references_collect(table, &run->route, run->rows, run->count, staging->arena,
                              &staging->entries, error);
}

Status staging_add(Staging *staging, const Write *rows, size_t count, Error *error)
{
    Runs runs = {staging};

    TRY(check_and_group(&runs, rows, count, error));
    TRY(tasks_run(runs.count, staging->table->store->parallelism, route_run, &runs, error));
    for (size_t i = 0; i < runs.count; i++) {
        TRY(place_run(staging, &runs.items[i], error));
    }
    return STATUS_OK;
}

Status staging_add_range(Staging *staging, const Write *write, Route *route, Error *error)
{
    Table *table = staging->table;

    TRY(route_for_reading(table, write->partition, staging->arena, route, error));
    TRY(hold_refuse_if_held(route, "deletes", error));

    Run run = {write, 1, bounds_span(table, write->operation->range, staging->arena), *route};

    return begin_mirroring(staging, &run, error);
}

static bool expires(const Table *table, const Write *entry)
{
    return entry->ttl > 0 || (entry->ttl == TTL_DEFAULT && schema_default_ttl(table->schema) > 0);
}

/*
 * An entry gets its TTL only once its row is written. Until then it could cut short the entry of
 * a row that stays. Of two writes with one timestamp, the database keeps the one that expires.
 */
static Status write_entries(Staging *staging, bool with_ttls, Consistency consistency, Error *error)
{
    Entries entries = {ARENA_ARRAY(staging->arena, Write, staging->entries.count)};

    for (size_t i = 0; i < staging->entries.count; i++) {
        Write entry = staging->entries.writes[i];

        if (!with_ttls || expires(staging->table, &entry)) {
            entry.ttl = with_ttls ? entry.ttl : TTL_NONE;
            entries.writes[entries.count++] = entry;
        }
    }
    return references_write(staging->table, &entries, consistency, error);
}

Status staging_prepare(Staging *staging, Consistency consistency, Error *error)
{
    TRY(replays_check(&staging->replays, error));
    TRY(placement_open(&staging->first, error));
    TRY(placement_open(&staging->second, error));
    TRY(replays_ask_retained(&staging->replays, error));
    FAULT_POINT("write.before_references", error);
    TRY(write_entries(staging, false, consistency, error));
    FAULT_POINT("write.before_rows", error);
    return STATUS_OK;
}

Status staging_prepare_second(Staging *staging, Error *error)
{
    return replays_ask_mirrored(&staging->replays, error);
}

Status staging_finish(Staging *staging, Status outcome, Consistency consistency, Error *error)
{
    for (size_t i = 0; outcome != STATUS_OK && i < staging->mirrored_count; i++) {
        const Run *run = &staging->mirrored[i];

        mirror_note_failed_writes(staging->table, &run->route, run->span, run->rows, run->count);
    }
    TRY(outcome);
    return write_entries(staging, true, consistency, error);
}

Status staging_note_mirror(Status outcome)
{
    if (outcome != STATUS_OK) {
        metrics_count(METRIC_MIRROR_FAILURES);
    }
    return outcome;
}
