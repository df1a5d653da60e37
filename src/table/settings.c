#include "table/settings.h"

#include "runtime/fault.h"
#include "table/barrier.h"
#include "table/recut.h"
#include "table/references.h"
#include "table/row_limits.h"
#include "table/stream.h"

static Status publish(Table *table, Definition *changed, Error *error)
{
    int64_t version;

    TRY(definition_write(table->store, changed, error));
    return barrier_pass(table->node, &version, error);
}

/* A request brings the table's definition up to date. */
static Status do_nothing(void *argument, Error *error)
{
    (void)argument;
    (void)error;
    return STATUS_OK;
}

static Status current_definition(Table *table, Definition *definition, Error *error)
{
    TRY(table_run(table, do_nothing, NULL, error));
    *definition = table->definition;
    return STATUS_OK;
}

Status settings_change_target(Table *table, Size target, Error *error)
{
    Definition changed;

    TRY(current_definition(table, &changed, error));
    changed.target = target;
    return publish(table, &changed, error);
}

typedef struct NewestRow {
    Table *table;
    bool found;
    Instant instant;
} NewestRow;

static Status note_newest_row(void *context, const Cell *tenant, Error *error)
{
    NewestRow *newest = context;
    Span later = {newest->found ? newest->instant + 1 : INSTANT_FIRST, INSTANT_END};
    Instant instant = INSTANT_END;

    if (!span_is_empty(later)) {
        TRY(recut_find_newest_row(newest->table, tenant, later, &instant, error));
    }
    if (instant != INSTANT_END) {
        newest->found = true;
        newest->instant = instant;
    }
    return STATUS_OK;
}

static Status change_width(Table *table, Width width, Arena *arena, Instant *from, Error *error)
{
    NewestRow newest = {.table = table};
    Span span = SPAN_ALL;
    Route route;

    TRY(route_look_up(table, NULL, arena, &route, error));
    TRY(table_each_tenant(table, note_newest_row, &newest, error));
    if (newest.found) {
        Instant now = clock_wall_micros() / 1000;
        Instant latest = MAX_OF(now, newest.instant);

        span.from = segment_bucket_at(layout_segment_at(route.layout, latest), latest).span.to;
    }
    if (span_is_empty(span)) {
        return FAIL(error, "%s has a row at the very end of time, so no time is left to change",
                    table->name);
    }

    Recut recut = {.spans = &span, .span_count = 1, .cut = {width, 1}};
    *from = span.from;
    TRY(recuts_apply(table, &recut, 1, error));
    if (recut.outcome != RECUT_DONE) {
        return FAIL(error, "rows were written into that time meanwhile: run the command again");
    }
    return STATUS_OK;
}

Status settings_change_width(Table *table, Width width, Instant *from, Error *error)
{
    Arena arena = {0};
    Status status = change_width(table, width, &arena, from, error);

    arena_destroy(&arena);
    return status;
}

typedef struct Backfill {
    Table *table;
    int64_t timestamp;
    Arena arena;
    Write *rows;
    size_t count;
} Backfill;

static Status write_entries(void *argument, Error *error)
{
    Backfill *backfill = argument;
    Entries entries = {0};
    Route route;

    TRY(route_for_reading(backfill->table, backfill->rows->partition, &backfill->arena, &route,
                          error));
    TRY(references_collect(backfill->table, &route, backfill->rows, backfill->count,
                           &backfill->arena, &entries, error));
    return references_write(backfill->table, &entries, error);
}

/* The entries do not expire, since what is left of a row's TTL is not known here. */
static Status backfill_rows(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    Backfill *backfill = context;
    Table *table = backfill->table;
    size_t reference = table_reference_index(table);

    arena_rewind(&backfill->arena);
    backfill->rows = ARENA_ARRAY(&backfill->arena, Write, rows->count);
    backfill->count = rows->count;
    for (size_t i = 0; i < rows->count; i++) {
        TRY(limits_check_row(table->schema, rows->rows[i], rows->rows[i][reference], error));
        backfill->rows[i] = (Write){tenant, rows->rows[i], backfill->timestamp, TTL_NONE};
    }
    FAULT_POINT("reference.backfilling", error);
    return table_run(table, write_entries, backfill, error);
}

static Status create_relation(Table *table, const Definition *changed, Error *error)
{
    Arena arena = {0};
    Relations relations = relations_of(changed, &arena);
    Status status = table->store->operations->create(table->store, &relations.references, error);

    arena_destroy(&arena);
    return status;
}

/* Every node writes entries for new rows before the old rows are read, so none is missed. */
Status settings_add_reference(Table *table, const char *column, Error *error)
{
    Definition changed;

    TRY(current_definition(table, &changed, error));
    if (changed.reference != NULL && strcmp(changed.reference, column) != 0) {
        return FAIL(error,
                    "%s already has the reference column %s, which cannot be changed: "
                    "export the rows into a new table",
                    table->name, changed.reference);
    }
    if (changed.references_filled) {
        return STATUS_OK;
    }
    changed.reference = column;
    TRY(definition_check(&changed, error));
    TRY(create_relation(table, &changed, error));
    TRY(publish(table, &changed, error));

    Backfill backfill = {.table = table, .timestamp = clock_write_time()};
    Read everything = {.range = key_range_all()};
    Status status =
        table_stream(table, &everything, (Cursor){NULL, NO_LIMIT}, backfill_rows, &backfill, error);

    arena_destroy(&backfill.arena);
    TRY(status);
    TRY(current_definition(table, &changed, error));
    changed.references_filled = true;
    return publish(table, &changed, error);
}
