#include "move/copy.h"

#include "runtime/fault.h"
#include "table/markers.h"
#include "table/placement.h"
#include "table/references.h"
#include "table/replica.h"

/* Entries hold logical keys, so only rows that come into the buckets from outside need them. */
static Status write_entries(const Leg *leg, const Route *route, const Passage *passage,
                            const Rows *rows, Error *error)
{
    Entries entries = {0};

    if (leg->table->definition.reference == NULL ||
        layout_at_home(passage->source, HOME_ORIGIN, leg->arena).count == 0 ||
        layout_at_home(passage->target, HOME_BUCKETS, leg->arena).count == 0) {
        return STATUS_OK;
    }
    TRY(references_collect_stamped(leg->table, route, leg->tenant, rows->rows, rows->count,
                                   leg->arena, &entries, error));
    return references_write(leg->table, &entries, CONSISTENCY_QUORUM, error);
}

/* A row without a marker has no INSERT to open its bucket. */
static Status open_for_amendments(const Leg *leg, Layout target, const Replica *replica,
                                  Error *error)
{
    Opening *openings = NULL;
    size_t count = 0;
    Span opened = SPAN_NONE;

    for (size_t i = 0; i < replica->amendment_count; i++) {
        Instant instant = table_instant_of(leg->table, replica->amendments[i].key);
        const Segment *segment = layout_find_at(target, instant);

        if (segment != NULL && home_has_buckets(segment->home) && !span_contains(opened, instant)) {
            Opening opening = {leg->tenant, segment_bucket_at(segment, instant)};

            opened = span_intersect(opening.bucket.span, segment->span);
            ARENA_PUSH(leg->arena, openings, count, opening);
        }
    }
    return directory_open(leg->table, openings, count, leg->arena, error);
}

Status copy_rows(const Leg *leg, const Route *route, const Passage *passage, Rows *rows,
                 Millis read_at, Error *error)
{
    TRY(markers_fill_in(leg->table, leg->tenant, passage->target, rows, leg->arena, error));

    int32_t seconds_passed = (int32_t)((clock_steady() - read_at) / 1000);
    Replica replica =
        replica_of(leg->table, leg->tenant, rows->rows, rows->count, seconds_passed, leg->arena);
    Placement placement = {leg->table, leg->arena, rows->count, .has_copies = true};

    TRY(placement_add(&placement, passage->target, replica.writes, replica.count, error));
    TRY(placement_open(&placement, error));
    if (replica.count < rows->count) {
        TRY(open_for_amendments(leg, passage->target, &replica, error));
        TRY(thaw_wherever(leg->table, leg->tenant, passage->target, rows->rows, rows->count,
                          error));
    }
    TRY(write_entries(leg, route, passage, rows, error));
    FAULT_POINT("copy.before_rows", error);
    TRY(placement_write(&placement, CONSISTENCY_QUORUM, error));
    if (replica.amendment_count == 0) {
        return STATUS_OK;
    }
    FAULT_POINT("copy.before_amendments", error);
    return replica_amend_in(leg->table, passage->target, &replica, leg->arena, error);
}

static Status copy_page(void *argument, Error *error)
{
    Leg *leg = argument;
    const Passage *passage;
    Route route;
    Rows rows;

    TRY(leg_find_passage(leg, STAGE_MIRRORED, STAGE_MIRRORED, &route, &passage, error));
    TRY(leg_read(leg, passage->source, leg->range, leg->wanted, CONSISTENCY_QUORUM, &rows, error));
    Millis read_at = clock_steady();

    FAULT_POINT("copy.read", error);
    leg->last = rows.last;
    leg->findings = (Findings){{rows.count, rows.bytes}, rows.partition_count};
    return rows.count == 0 ? STATUS_OK : copy_rows(leg, &route, passage, &rows, read_at, error);
}

Status copy_leg(Leg *leg, Error *error)
{
    return table_run(leg->table, copy_page, leg, error);
}
