#include "table/staging.h"

#include "runtime/fault.h"
#include "runtime/metrics.h"
#include "table/holds.h"
#include "table/router.h"
#include "table/row_limits.h"

/* Neighbouring rows of one tenant. */
typedef struct Run {
    const Write *rows;
    size_t count;
    Span span;
    Route route;
} Run;

typedef struct Runs {
    Staging *staging;
    Run *items;
    size_t count;
} Runs;

Staging staging_begin(Table *table, size_t most_rows, Arena *arena)
{
    Placement placement = {table, arena, most_rows};

    return (Staging){table, arena, .first = placement, .second = placement};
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

static Status check_hold(const Table *table, const Run *run, bool deletes, Error *error)
{
    if (deletes) {
        return hold_refuse_if_held(&run->route, "deletes", error);
    }
    for (size_t i = 0; run->route.is_held && i < run->count; i++) {
        if (run->rows[i].ttl > 0) {
            return hold_refuse_if_held(&run->route, "writes with a TTL", error);
        }
        if (run->rows[i].ttl == TTL_DEFAULT && schema_default_ttl(table->schema) > 0) {
            return hold_refuse_if_held(
                &run->route, "writes with the table's default TTL, but not those with a TTL of 0",
                error);
        }
    }
    return STATUS_OK;
}

static Status place_run(Staging *staging, const Run *run, Error *error)
{
    Table *table = staging->table;
    bool deletes = run->rows->operation != NULL && run->rows->operation->kind >= OPERATION_CLEAR;
    Layout first;
    Layout second;

    TRY(check_hold(table, run, deletes, error));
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

/* While the lease was broken, an erase may have taken the first attempt's entries for stale. */
static void renew_entries(Entries *entries)
{
    int64_t now = clock_write_time();

    for (size_t i = 0; i < entries->count; i++) {
        entries->writes[i].timestamp = MAX_OF(entries->writes[i].timestamp, now);
    }
}

static Status write_entries(Staging *staging, Consistency consistency, Error *error)
{
    TRY(references_write(staging->table, &staging->entries, consistency, error));
    FAULT_POINT("write.before_rows", error);
    return STATUS_OK;
}

Status staging_prepare(Staging *staging, bool is_repeat, Consistency consistency, Error *error)
{
    if (is_repeat) {
        renew_entries(&staging->entries);
    }
    TRY(placement_open(&staging->first, error));
    TRY(placement_open(&staging->second, error));
    FAULT_POINT("write.before_references", error);

    Status status = write_entries(staging, consistency, error);

    if (status != STATUS_OK) {
        staging_abandon(staging, consistency);
    }
    return status;
}

void staging_abandon(Staging *staging, Consistency consistency)
{
    Entries *entries = &staging->entries;
    bool expires_by_default = schema_default_ttl(staging->table->schema) > 0;
    size_t count = 0;
    Error unused;

    for (size_t i = 0; i < entries->count; i++) {
        Write entry = entries->writes[i];

        if (entry.ttl > 0 || (entry.ttl == TTL_DEFAULT && expires_by_default)) {
            entry.ttl = TTL_NONE;
            entry.timestamp += entry.timestamp < INT64_MAX;
            entries->writes[count++] = entry;
        }
    }
    entries->count = count;

    /* If this fails too, pail verify --repair is what mends it. */
    status_ignore(references_write(staging->table, entries, consistency, &unused));
}

Status staging_note_mirror(Status outcome)
{
    if (outcome != STATUS_OK) {
        metrics_count(METRIC_MIRROR_FAILURES);
    }
    return outcome;
}
