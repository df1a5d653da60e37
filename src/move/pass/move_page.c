#include "move/pass/move_page.h"

#include "rows/row_markers.h"
#include "table/router.h"

size_t move_page_next_size(const Table *table, Size last_page)
{
    enum { LARGEST_PAGE_ROWS = 5000 };
    size_t fitting = page_size_for(table, last_page.rows, last_page.bytes, MIB);

    return MIN_OF(fitting, LARGEST_PAGE_ROWS);
}

Status move_page_find_tenant_move(const MovePage *move_page, Stage earliest, Stage latest,
                                  Route *route, const TenantMove **tenant_move, Error *error)
{
    TRY(route_for_reading(move_page->table, move_page->tenant, move_page->arena, route, error));
    if (move_page->table->is_outdated) {
        return CONFLICT(error, "the table has been altered");
    }
    *tenant_move = route_tenant_move(route, move_page->generation);
    if (*tenant_move == NULL || (*tenant_move)->stage < earliest ||
        (*tenant_move)->stage > latest) {
        return CONFLICT(error, "the move has gone on to another phase");
    }
    return STATUS_OK;
}

Status move_page_read(const MovePage *move_page, Layout side, KeyRange range, size_t wanted,
                      Consistency consistency, Rows *rows, Error *error)
{
    PageQuery query = {
        .tenant = move_page->tenant,
        .layout = side,
        .range = range,
        .stamped = true,
        .consistency = consistency,
        .guessing = GUESS_NEVER,
        .wanted = wanted,
    };

    TRY(page_read(move_page->table, &query, move_page->arena, rows, error));
    for (size_t i = 0; i < rows->count; i++) {
        const Segment *segment =
            layout_find_at(side, table_instant_of(move_page->table, rows->rows[i]));

        if (segment->location == LOCATION_BUCKETS) {
            markers_resolve_unknown(move_page->table, segment->generation, rows->rows[i]);
        }
    }
    return STATUS_OK;
}
