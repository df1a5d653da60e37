/*
 * The object is a picture of the source, taken page by page while writes go on. Those also go to
 * the target's partitions, where they count only once the object can be thawed from. Whatever
 * falls between the two is found by the verification, and mended in those partitions.
 */
#include "move/pack.h"

#include "archive/packer.h"
#include "cql/time_format.h"
#include "runtime/log.h"
#include "table/archives.h"
#include "table/bounds.h"
#include "table/directory.h"
#include "table/markers.h"
#include "table/tenants.h"

typedef struct Packing {
    Leg *leg;
    ColdBucket cold;
    Packer *packer;
    Span stretch; /* of the bucket's time, in the segment of its first row */

    /* Of one page. The arena of the page before holds the key that this one follows. */
    Leg page;
    Arena arenas[2];
    Rows rows;
} Packing;

static Status read_page(void *argument, Error *error)
{
    Packing *packing = argument;
    const Leg *page = &packing->page;
    const Passage *passage;
    Route route;

    TRY(leg_find_passage(page, STAGE_MIRRORED, STAGE_MIRRORED, &route, &passage, error));

    /* Where two cuts meet inside a bucket, each has an object of its own. */
    Layout own =
        layout_of_generation(passage->target, packing->cold.bucket.generation, page->arena);

    TRY(leg_read(page, layout_within(passage->source, own, page->arena), page->range, page->wanted,
                 CONSISTENCY_QUORUM, &packing->rows, error));
    return markers_fill_in(page->table, page->tenant, own, &packing->rows, page->arena, error);
}

/* Opens the target's bucket of the first row that is left. */
static Status find_bucket(void *argument, Error *error)
{
    Packing *packing = argument;
    Leg *leg = packing->leg;
    const Passage *passage;
    Route route;

    TRY(leg_find_passage(leg, STAGE_MIRRORED, STAGE_MIRRORED, &route, &passage, error));
    TRY(leg_read(leg, passage->source, leg->range, 1, CONSISTENCY_QUORUM, &packing->rows, error));
    if (packing->rows.count == 0) {
        return STATUS_OK;
    }

    Instant instant = table_instant_of(leg->table, packing->rows.rows[0]);
    const Segment *segment = layout_segment_at(passage->target, instant);
    Opening opening = {leg->tenant, segment_bucket_at(segment, instant)};

    packing->cold.bucket = opening.bucket;
    packing->stretch = span_intersect(opening.bucket.span, segment->span);
    return directory_open(leg->table, &opening, 1, leg->arena, error);
}

/* A bucket that has its object already may have got more rows since, at its end. */
static Status find_unpacked(Packing *packing, bool *is_found, Error *error)
{
    Leg *leg = packing->leg;

    for (;;) {
        Archived archived;

        TRY(table_run(leg->table, find_bucket, packing, error));
        *is_found = packing->rows.count > 0;
        if (!*is_found) {
            return STATUS_OK;
        }
        TRY(archives_find(&packing->cold, leg->arena, &archived, error));
        if (archived.object.stem == NULL) {
            return STATUS_OK;
        }
        leg->range.start = bounds_of_span(leg->table, packing->stretch, leg->arena).end;
    }
}

static Status gather(Packing *packing, Error *error)
{
    Leg *leg = packing->leg;
    Table *table = leg->table;
    KeyRange whole = bounds_of_span(table, packing->cold.bucket.span, leg->arena);
    const Rows *rows = &packing->rows;

    packing->page = (Leg){table, leg->tenant, leg->generation, whole, FIRST_LEG_ROWS};
    for (size_t turn = 0;; turn++) {
        Arena *arena = packing->page.arena = &packing->arenas[turn % 2];

        arena_rewind(arena);
        TRY(table_run(table, read_page, packing, error));
        TRY(packer_add(packing->packer, rows->rows, rows->count, error));
        size_add(&leg->findings.size, (Size){rows->count, rows->bytes});
        if (rows->last == NULL) {
            return STATUS_OK;
        }
        packing->page.wanted = leg_next_size(table, (Size){rows->count, rows->bytes});
        packing->page.range = key_range_past(table->schema, whole, rows->last, false, arena);
        if (table->node->is_stopping) {
            return FAIL(error, "the process is stopping");
        }
    }
}

static json_t *describe(const Packing *packing)
{
    const Leg *leg = packing->leg;
    Buffer now = {0};

    timestamp_format(clock_wall_millis(), &now);
    return memory_check(json_pack(
        "{s:s, s:o, s:s, s:I, s:s}", /* clang-format off */
        "table", leg->table->name,
        "tenant", json_of_text(arena_string(leg->arena, tenant_show(leg->table, leg->tenant, leg->arena))),
        "bucket", bucket_name(&packing->cold.bucket).text,
        "rows", (json_int_t)leg->findings.size.rows,
        "archived_at", buffer_finish_string(&now, leg->arena) /* clang-format on */
        ));
}

static Status pack(Packing *packing, int64_t place, Error *error)
{
    Leg *leg = packing->leg;
    Archived archived = {.place = place};
    bool is_found;

    TRY(find_unpacked(packing, &is_found, error));
    if (!is_found) {
        return STATUS_OK;
    }

    /* The next leg starts after the first row, and passes over the rest of this bucket. */
    leg->last = packing->rows.rows[0];
    TRY(gather(packing, error));
    if (leg->findings.size.rows == 0) {
        return STATUS_OK;
    }
    TRY(places_new_stem(&packing->cold, place, leg->arena, &archived.object.stem, error));
    TRY(packer_store(packing->packer, archived.object.stem, describe(packing), leg->arena,
                     &archived.object.digest, error));
    leg->draft = archives_draft(&packing->cold, &archived, leg->arena);
    return STATUS_OK;
}

Status pack_leg(Leg *leg, int64_t place, Error *error)
{
    Packing packing = {leg, {leg->table, leg->tenant}, packer_new(leg->table->schema, leg->tenant)};

    leg->findings = (Findings){0};
    leg->last = NULL;

    Status status = pack(&packing, place, error);

    packer_free(packing.packer);
    arena_destroy(&packing.arenas[0]);
    arena_destroy(&packing.arenas[1]);
    return status;
}
