/*
 * The delete hides archived rows at once. They are gone when each object that has any has been
 * written anew, by a move, whose end removes the old one. That is found out from the objects
 * themselves, so an erasure that was killed needs no record to be finished.
 */
#include "custody/erasure.h"

#include "custody/archiving.h"
#include "runtime/fault.h"
#include "runtime/log.h"
#include "table/archives.h"
#include "table/bounds.h"
#include "table/erase.h"
#include "table/holds.h"
#include "table/router.h"

typedef struct Purge {
    Conductor *conductor;
    const Read *selection;
    Arena *arena;
    Bytes key;
    Span span;
} Purge;

/* One that is writing objects, or has yet to delete a side that deletes no longer reach. */
static bool may_hold_rows(const Move *move, const void *context)
{
    const Purge *purge = context;
    bool reaches = (move->orders.table_wide || bytes_equal(move->key, purge->key)) &&
                   layout_find(move->source, purge->span, false) != NULL;

    return reaches && (move->orders.kind >= MOVE_ARCHIVE || move->phase > PHASE_COMPLETED);
}

/* Rewrites those that are in the same place as the first. False if there are none. */
static Status rewrite_objects(const Purge *purge, Traces traces, bool *has_any, Error *error)
{
    Layout parts = {0};
    int64_t place = 0;

    for (const Trace *trace = traces.items; trace < traces.items + traces.count; trace++) {
        if (trace->is_live_object && (parts.count == 0 || trace->archive_place == place)) {
            place = trace->archive_place;
            parts = layout_overlay(parts, (Layout){&(Segment){trace->span}, 1}, purge->arena);
        }
    }
    *has_any = parts.count > 0;
    return *has_any
               ? archiving_rewrite(purge->conductor, purge->selection->tenant, parts, place, error)
               : STATUS_OK;
}

static Status purge_all(const Purge *purge, Error *error)
{
    enum { MOST_ROUNDS = 20 };
    Table *table = purge->conductor->table;
    bool has_rewritten = true;
    Traces left = {0};

    TRY(conduct_open_moves(purge->conductor, may_hold_rows, purge, error));
    TRY(archives_remove_strays(table, purge->selection->tenant, error));
    for (int round = 0; has_rewritten && round < MOST_ROUNDS; round++) {
        TRY(traces_find(table, purge->selection, RIGOUR_ROWS, purge->arena, &left, error));
        TRY(rewrite_objects(purge, left, &has_rewritten, error));
    }
    if (left.count > 0) {
        return CONFLICT(
            error,
            "some is left in the %s %s: run it again once the moves of that time are reclaimed",
            whereabouts_names[left.items->place], left.items->name);
    }
    return STATUS_OK;
}

Status erasure_run(Conductor *conductor, const Read *selection, Arena *arena, Traces *removed,
                   Error *error)
{
    Table *table = conductor->table;
    Purge purge = {conductor, selection, arena, registry_key(table, selection->tenant, arena),
                   bounds_span(table, selection->range, arena)};
    Route route;

    TRY(route_look_up(table, selection->tenant, arena, &route, error));
    TRY(hold_refuse_if_held(&route, "erasure", error));
    TRY(traces_find(table, selection, RIGOUR_ENTRIES, arena, removed, error));
    TRY(table_erase_and_check(table, selection, error));
    FAULT_POINT("erase.before_archives", error);
    TRY_IN(purge_all(&purge, error), error, "no read sees the rows, but the erase is not finished");
    return STATUS_OK;
}

json_t *erasure_list(Traces traces)
{
    json_t *list = memory_check(json_array());

    for (const Trace *trace = traces.items; trace < traces.items + traces.count; trace++) {
        json_array_append_new(list, memory_check(json_pack("{s:s, s:o, s:I}", "place",
                                                           whereabouts_names[trace->place], "name",
                                                           json_of_text(trace->name), "count",
                                                           (json_int_t)trace->count)));
    }
    return list;
}
