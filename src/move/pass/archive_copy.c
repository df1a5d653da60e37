/*
 * The object is a picture of the source, taken page by page while writes go on. Those also go to
 * the destination's partitions, where they count only once the object can be rehydrated from.
 * Whatever falls between the two is found by the verification, and mended in those partitions.
 */
#include "move/pass/archive_copy.h"

#include "archive/object_writer.h"
#include "cql/text/time_format.h"
#include "move/pass/key_only_rows.h"
#include "rows/archived/archive_records.h"
#include "rows/index/directory.h"
#include "runtime/log.h"
#include "table/tenants.h"
#include "table/time_bounds.h"

typedef struct Packing {
    MovePage *move_page;
    ArchivedBucket archived;
    ObjectWriter *writer;
    Span stretch; /* of the bucket's time, in the segment of its first row */

    /* Of one page. The arena of the page before holds the key that this one follows. */
    MovePage page;
    Arena arenas[2];
    Rows rows;
} Packing;

static Status read_page(void *argument, Error *error)
{
    Packing *packing = argument;
    const MovePage *page = &packing->page;
    const TenantMove *tenant_move;
    Route route;

    TRY(move_page_find_tenant_move(page, STAGE_MIRRORED, STAGE_MIRRORED, &route, &tenant_move,
                                   error));

    /* Where two cuts meet inside a bucket, each has an object of its own. */
    Layout own = layout_of_generation(tenant_move->destination, packing->archived.bucket.generation,
                                      page->arena);

    TRY(move_page_read(page, layout_within(tenant_move->source, own, page->arena), page->range,
                       page->wanted, CONSISTENCY_QUORUM, &packing->rows, error));
    return key_only_rows_fill_in(page->table, page->tenant, own, &packing->rows, page->arena,
                                 error);
}

/* Opens the destination's bucket of the first row that is left. */
static Status find_bucket(void *argument, Error *error)
{
    Packing *packing = argument;
    MovePage *move_page = packing->move_page;
    const TenantMove *tenant_move;
    Route route;

    TRY(move_page_find_tenant_move(move_page, STAGE_MIRRORED, STAGE_MIRRORED, &route, &tenant_move,
                                   error));
    TRY(move_page_read(move_page, tenant_move->source, move_page->range, 1, CONSISTENCY_QUORUM,
                       &packing->rows, error));
    if (packing->rows.count == 0) {
        return STATUS_OK;
    }

    Instant instant = table_instant_of(move_page->table, packing->rows.rows[0]);
    const Segment *segment = layout_segment_at(tenant_move->destination, instant);
    Opening opening = {move_page->tenant, segment_bucket_at(segment, instant)};

    packing->archived.bucket = opening.bucket;
    packing->stretch = span_intersect(opening.bucket.span, segment->span);
    return directory_open(move_page->table, &opening, 1, move_page->arena, error);
}

/* A bucket that has its object already may have got more rows since, at its end. */
static Status find_unpacked(Packing *packing, bool *is_found, Error *error)
{
    MovePage *move_page = packing->move_page;

    for (;;) {
        ArchiveRecord record;

        TRY(table_run(move_page->table, find_bucket, packing, error));
        *is_found = packing->rows.count > 0;
        if (!*is_found) {
            return STATUS_OK;
        }
        TRY(archive_record_find(&packing->archived, move_page->arena, &record, error));
        if (record.object.stem == NULL) {
            return STATUS_OK;
        }
        move_page->range.start =
            bounds_of_span(move_page->table, packing->stretch, move_page->arena).end;
    }
}

static Status gather(Packing *packing, Error *error)
{
    MovePage *move_page = packing->move_page;
    Table *table = move_page->table;
    KeyRange whole = bounds_of_span(table, packing->archived.bucket.span, move_page->arena);
    const Rows *rows = &packing->rows;

    packing->page =
        (MovePage){table, move_page->tenant, move_page->generation, whole, FIRST_PAGE_ROWS};
    for (size_t turn = 0;; turn++) {
        Arena *arena = packing->page.arena = &packing->arenas[turn % 2];

        arena_rewind(arena);
        TRY(table_run(table, read_page, packing, error));
        TRY(object_writer_add(packing->writer, rows->rows, rows->count, error));
        size_add(&move_page->findings.size, (Size){rows->count, rows->bytes});
        if (rows->last == NULL) {
            return STATUS_OK;
        }
        packing->page.wanted = move_page_next_size(table, (Size){rows->count, rows->bytes});
        packing->page.range = key_range_past(table->schema, whole, rows->last, false, arena);
        if (table->process->is_stopping) {
            return FAIL(error, "the process is stopping");
        }
    }
}

static json_t *describe(const Packing *packing)
{
    const MovePage *move_page = packing->move_page;
    Buffer now = {0};

    timestamp_format(clock_wall_millis(), &now);
    return memory_check(json_pack(
        "{s:s, s:o, s:s, s:I, s:s}", /* clang-format off */
        "table", move_page->table->name,
        "tenant", json_of_text(arena_string(move_page->arena, tenant_show(move_page->table, move_page->tenant, move_page->arena))),
        "bucket", bucket_name(&packing->archived.bucket).text,
        "rows", (json_int_t)move_page->findings.size.rows,
        "archived_at", buffer_finish_string(&now, move_page->arena) /* clang-format on */
        ));
}

static Status pack(Packing *packing, int64_t folder_id, Error *error)
{
    MovePage *move_page = packing->move_page;
    ArchiveRecord record = {.folder_id = folder_id};
    bool is_found;

    TRY(find_unpacked(packing, &is_found, error));
    if (!is_found) {
        return STATUS_OK;
    }

    /* The next page starts after the first row, and passes over the rest of this bucket. */
    move_page->last = packing->rows.rows[0];
    TRY(gather(packing, error));
    if (move_page->findings.size.rows == 0) {
        return STATUS_OK;
    }
    TRY(archive_folders_new_stem(&packing->archived, folder_id, move_page->arena,
                                 &record.object.stem, error));
    TRY(object_writer_store(packing->writer, record.object.stem, describe(packing),
                            move_page->arena, &record.object.digest, error));
    move_page->draft = archive_record_encode(&packing->archived, &record, move_page->arena);
    return STATUS_OK;
}

Status archive_move_page(MovePage *move_page, int64_t folder_id, Error *error)
{
    Packing packing = {move_page,
                       {move_page->table, move_page->tenant},
                       object_writer_new(move_page->table->schema, move_page->tenant)};

    move_page->findings = (Findings){0};
    move_page->last = NULL;

    Status status = pack(&packing, folder_id, error);

    object_writer_free(packing.writer);
    arena_destroy(&packing.arenas[0]);
    arena_destroy(&packing.arenas[1]);
    return status;
}
