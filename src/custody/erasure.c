/*
 * The delete hides archived rows at once. They are gone when each object that has any has been
 * written anew, by a move, whose end removes the old one. That is found out from the objects
 * themselves, so an erasure that was killed needs no record to be finished.
 */
#include "custody/erasure.h"

#include "custody/archiving.h"
#include "runtime/fault.h"
#include "runtime/log.h"
#include "table/bounds.h"
#include "table/erase.h"
#include "table/holds.h"
#include "table/router.h"
#include "table/strays.h"
#include "table/stream.h"

enum { MOST_ROUNDS = 20, MOST_REMEMBERED_KEYS = 10000 };

typedef struct Purge {
    Conductor *conductor;
    const Read *selection;
    Arena *arena;
    Bytes key;
    Span span;
    int64_t timestamp;
    Rows found; /* the keys of a reference's first rows */
    bool has_rewritten;
} Purge;

/* One that is writing objects, or has yet to delete a side that deletes no longer reach. */
static bool may_hold_rows(const Move *move, const void *context)
{
    const Purge *purge = context;
    bool reaches = (move->orders.table_wide || bytes_equal(move->key, purge->key)) &&
                   layout_find(move->source, purge->span, false) != NULL;

    return reaches && (move->orders.kind >= MOVE_ARCHIVE || move->phase > PHASE_COMPLETED);
}

/* Rewrites the objects with, or under, traces of this kind, as far as they are in one place. */
static Status rewrite_objects(Purge *purge, Traces traces, Whereabouts kind, bool *has_any,
                              Error *error)
{
    Layout parts = {0};
    int64_t place = 0;

    for (size_t i = 0; i < traces.count; i++) {
        const Trace *trace = &traces.items[i];

        if (trace->place == kind && trace->has_live_object &&
            (parts.count == 0 || trace->archive_place == place)) {
            place = trace->archive_place;
            parts =
                layout_overlay(parts, (Layout){&(Segment){trace->bucket.span}, 1}, purge->arena);
        }
    }
    *has_any = parts.count > 0;
    purge->has_rewritten |= *has_any;
    return *has_any
               ? archiving_rewrite(purge->conductor, purge->selection->tenant, parts, place, error)
               : STATUS_OK;
}

/* Goes on while `traces`, which it keeps up to date, has any of this kind to rewrite. */
static Status rewrite_all(Purge *purge, Whereabouts kind, Traces *traces, Error *error)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool has_any;

        TRY(rewrite_objects(purge, *traces, kind, &has_any, error));
        if (!has_any) {
            break;
        }
        TRY(traces_find(purge->conductor->table, purge->selection, RIGOUR_ROWS, purge->arena,
                        traces, error));
    }
    return STATUS_OK;
}

static Status remember_keys(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    Purge *purge = context;
    size_t key_size = purge->conductor->table->schema->clustering_count;

    (void)tenant;
    (void)error;
    for (size_t i = 0; i < rows->count; i++) {
        Row key = cells_copy(purge->arena, rows->rows[i], key_size);

        ARENA_PUSH(purge->arena, purge->found.rows, purge->found.count, key);
    }
    return STATUS_OK;
}

/*
 * A row that was given the reference after it was archived is in its object under another one, and
 * could not be found there once it is deleted. So such objects are brought up to date first.
 */
static Status prepare_reference(Purge *purge, Traces traces, Error *error)
{
    bool is_archived = false;

    for (size_t i = 0; i < traces.count; i++) {
        is_archived |= traces.items[i].has_live_object;
    }
    if (!is_archived) {
        return STATUS_OK;
    }
    TRY(conduct_open_moves(purge->conductor, may_hold_rows, purge, error));
    TRY(traces_find(purge->conductor->table, purge->selection, RIGOUR_ROWS, purge->arena, &traces,
                    error));
    TRY(rewrite_all(purge, FOUND_IN_BUCKET, &traces, error));
    return table_stream(purge->conductor->table, purge->selection,
                        (Cursor){NULL, MOST_REMEMBERED_KEYS}, remember_keys, purge, error);
}

/* A rewrite is a move, which leaves the tombstones behind that keep a late retry from returning. */
static Status delete_again(const Purge *purge, Error *error)
{
    Table *table = purge->conductor->table;

    if (cell_has_value(purge->selection->reference)) {
        return table_erase_keys(table, purge->selection, &purge->found, purge->timestamp, error);
    }
    return table_erase_rows(table, purge->selection, purge->timestamp, error);
}

static Status purge_all(Purge *purge, Error *error)
{
    Table *table = purge->conductor->table;
    Traces left;

    TRY(conduct_open_moves(purge->conductor, may_hold_rows, purge, error));
    TRY(strays_remove(table, purge->selection->tenant, error));
    TRY(traces_find(table, purge->selection, RIGOUR_ROWS, purge->arena, &left, error));
    TRY(rewrite_all(purge, FOUND_IN_ARCHIVE, &left, error));
    TRY(purge->has_rewritten ? delete_again(purge, error) : STATUS_OK);
    if (left.count == 0) {
        return STATUS_OK;
    }
    return CONFLICT(error, "some is left in the %s %s: %s", whereabouts_names[left.items->place],
                    left.items->name,
                    left.items->place == FOUND_IN_STRAY
                        ? "it is newer than the database's records, as after a restore, so look "
                          "into it and take it away yourself"
                        : "run it again once the moves of that time are reclaimed");
}

Status erasure_refuse_if_held(Table *table, const Read *selection, Arena *arena, Error *error)
{
    Route route;

    TRY(route_look_up(table, selection->tenant, arena, &route, error));
    return hold_refuse_if_held(&route, "erasure", error);
}

Status erasure_survey(Table *table, const Read *selection, Arena *arena, Traces *traces,
                      Error *error)
{
    TRY(erasure_refuse_if_held(table, selection, arena, error));
    return traces_find(table, selection, RIGOUR_ENTRIES, arena, traces, error);
}

static Purge purge_of(Conductor *conductor, const Read *selection, Arena *arena)
{
    Table *table = conductor->table;

    return (Purge){conductor, selection, arena, registry_key(table, selection->tenant, arena),
                   bounds_span(table, selection->range, arena)};
}

Status erasure_purge(Conductor *conductor, const Read *selection, int64_t timestamp, Arena *arena,
                     Error *error)
{
    Purge purge = purge_of(conductor, selection, arena);

    purge.timestamp = timestamp;
    return purge_all(&purge, error);
}

Status erasure_run(Conductor *conductor, const Read *selection, Traces traces, Arena *arena,
                   Error *error)
{
    Table *table = conductor->table;
    Purge purge = purge_of(conductor, selection, arena);

    if (cell_has_value(selection->reference)) {
        TRY(prepare_reference(&purge, traces, error));
    }
    purge.timestamp = clock_write_time();
    TRY(table_erase_and_check(table, selection, purge.timestamp, error));
    FAULT_POINT("erase.before_archives", error);
    TRY_IN(purge_all(&purge, error), error, "no read sees the rows, but the erase is not finished");
    return STATUS_OK;
}

json_t *erasure_list(Traces traces)
{
    json_t *list = memory_check(json_array());

    for (size_t i = 0; i < traces.count; i++) {
        const Trace *trace = &traces.items[i];

        json_array_append_new(list, memory_check(json_pack("{s:s, s:o, s:I}", "place",
                                                           whereabouts_names[trace->place], "name",
                                                           json_of_text(trace->name), "count",
                                                           (json_int_t)trace->count)));
    }
    return list;
}
