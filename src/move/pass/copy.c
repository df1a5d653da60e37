#include "move/pass/copy.h"

#include "move/pass/key_only_rows.h"
#include "rows/index/references.h"
#include "rows/row_copy.h"
#include "rows/write/placement.h"
#include "runtime/fault.h"

/* Reference entries do not name buckets, so only rows that come from the origin need new ones. */
static Status write_entries(const MovePage *move_page, const Route *route,
                            const TenantMove *tenant_move, const Rows *rows, Error *error)
{
    Entries entries = {0};

    if (move_page->table->definition.reference == NULL ||
        layout_at_location(tenant_move->source, LOCATION_ORIGIN, move_page->arena).count == 0 ||
        layout_at_location(tenant_move->destination, LOCATION_BUCKETS, move_page->arena).count ==
            0) {
        return STATUS_OK;
    }
    TRY(references_collect_stamped(move_page->table, route, move_page->tenant, rows->rows,
                                   rows->count, move_page->arena, &entries, error));
    return references_write(move_page->table, &entries, CONSISTENCY_QUORUM, error);
}

/* A row without a marker has no INSERT to open its bucket. */
static Status open_for_cell_updates(const MovePage *move_page, Layout destination,
                                    const RowCopy *row_copy, Error *error)
{
    Opening *openings = NULL;
    size_t count = 0;
    Span opened = SPAN_NONE;

    for (size_t i = 0; i < row_copy->cell_update_count; i++) {
        Instant instant = table_instant_of(move_page->table, row_copy->cell_updates[i].key);
        const Segment *segment = layout_find_at(destination, instant);

        if (segment != NULL && location_has_buckets(segment->location) &&
            !span_contains(opened, instant)) {
            Opening opening = {move_page->tenant, segment_bucket_at(segment, instant)};

            opened = span_intersect(opening.bucket.span, segment->span);
            ARENA_PUSH(move_page->arena, openings, count, opening);
        }
    }
    return directory_open(move_page->table, openings, count, move_page->arena, error);
}

Status copy_rows(const MovePage *move_page, const Route *route, const TenantMove *tenant_move,
                 Rows *rows, Millis read_at, Error *error)
{
    TRY(key_only_rows_fill_in(move_page->table, move_page->tenant, tenant_move->destination, rows,
                              move_page->arena, error));

    int32_t seconds_passed = (int32_t)((clock_steady() - read_at) / 1000);
    RowCopy row_copy = row_copy_of(move_page->table, move_page->tenant, rows->rows, rows->count,
                                   seconds_passed, move_page->arena);
    Placement placement = {move_page->table, move_page->arena, rows->count, .has_copies = true};

    TRY(placement_add(&placement, tenant_move->destination, row_copy.writes, row_copy.count,
                      error));
    TRY(placement_open(&placement, error));
    if (row_copy.count < rows->count) {
        TRY(open_for_cell_updates(move_page, tenant_move->destination, &row_copy, error));
        TRY(rehydrate_keys(move_page->table, move_page->tenant, tenant_move->destination,
                           rows->rows, rows->count, error));
    }
    TRY(write_entries(move_page, route, tenant_move, rows, error));
    FAULT_POINT("copy.before_rows", error);
    TRY(placement_write(&placement, CONSISTENCY_QUORUM, error));
    if (row_copy.cell_update_count == 0) {
        return STATUS_OK;
    }
    FAULT_POINT("copy.before_amendments", error);
    return row_copy_update_cells_in(move_page->table, tenant_move->destination, &row_copy,
                                    move_page->arena, error);
}

static Status copy_page(void *argument, Error *error)
{
    MovePage *move_page = argument;
    const TenantMove *tenant_move;
    Route route;
    Rows rows;

    TRY(move_page_find_tenant_move(move_page, STAGE_MIRRORED, STAGE_MIRRORED, &route, &tenant_move,
                                   error));
    TRY(move_page_read(move_page, tenant_move->source, move_page->range, move_page->wanted,
                       CONSISTENCY_QUORUM, &rows, error));
    Millis read_at = clock_steady();

    FAULT_POINT("copy.read", error);
    move_page->last = rows.last;
    move_page->findings = (Findings){{rows.count, rows.bytes}, rows.partition_count};
    return rows.count == 0 ? STATUS_OK
                           : copy_rows(move_page, &route, tenant_move, &rows, read_at, error);
}

Status copy_move_page(MovePage *move_page, Error *error)
{
    return table_run(move_page->table, copy_page, move_page, error);
}
