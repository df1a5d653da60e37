#include "move/leg.h"

#include "table/markers.h"
#include "table/router.h"

size_t leg_next_size(const Table *table, Size last_page)
{
    enum { LARGEST_LEG_ROWS = 5000 };
    size_t fitting = page_size_for(table, last_page.rows, last_page.bytes, MIB);

    return MIN_OF(fitting, LARGEST_LEG_ROWS);
}

Status leg_find_passage(const Leg *leg, Stage earliest, Stage latest, Route *route,
                        const Passage **passage, Error *error)
{
    TRY(route_for_reading(leg->table, leg->tenant, leg->arena, route, error));
    if (leg->table->is_outdated) {
        return CONFLICT(error, "the table has been altered");
    }
    *passage = route_passage(route, leg->generation);
    if (*passage == NULL || (*passage)->stage < earliest || (*passage)->stage > latest) {
        return CONFLICT(error, "the move has gone on to another phase");
    }
    return STATUS_OK;
}

Status leg_read(const Leg *leg, Layout side, KeyRange range, size_t wanted, Consistency consistency,
                Rows *rows, Error *error)
{
    PageQuery query = {
        .tenant = leg->tenant,
        .layout = side,
        .range = range,
        .stamped = true,
        .consistency = consistency,
        .guessing = GUESS_NEVER,
        .wanted = wanted,
    };

    TRY(page_read(leg->table, &query, leg->arena, rows, error));
    for (size_t i = 0; i < rows->count; i++) {
        const Segment *segment = layout_find_at(side, table_instant_of(leg->table, rows->rows[i]));

        if (segment->home == HOME_BUCKETS) {
            markers_conclude(leg->table, segment->generation, rows->rows[i]);
        }
    }
    return STATUS_OK;
}
