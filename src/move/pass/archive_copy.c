/*
 * The object is a snapshot of the source, read page by page while writes continue. Those writes
 * also go to the destination's partitions, where they count only once the object exists to
 * rehydrate from. Verification finds any write that falls between the two, and mends it in those
 * partitions.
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

typedef struct ArchiveCopy {
    MovePage *page; /* a whole bucket */
    ArchivedBucket archived;
    ObjectWriter *writer;
    Span stretch; /* the part of the bucket that is in its first row's segment */

    /* One read of the bucket. The previous part's arena holds the key that it follows. */
    MovePage part;
    Arena arenas[2];
    Rows rows;
} ArchiveCopy;

static Status read_page(void *argument, Error *error)
{
    ArchiveCopy *copy = argument;
    const MovePage *part = &copy->part;
    const TenantMove *move;
    Route route;

    TRY(move_page_find_tenant_move(part, STAGE_MIRRORED, STAGE_MIRRORED, &route, &move, error));

    /* Where two cuts meet inside a bucket, each has an object of its own. */
    Layout own =
        layout_of_generation(move->destination, copy->archived.bucket.generation, part->arena);

    TRY(move_page_read(part, layout_within(move->source, own, part->arena), part->range,
                       part->wanted, CONSISTENCY_QUORUM, &copy->rows, error));
    return key_only_rows_fill_in(part->table, part->tenant, own, &copy->rows, part->arena, error);
}

/* Finds the first remaining row, and opens its bucket in the destination. */
static Status find_bucket(void *argument, Error *error)
{
    ArchiveCopy *copy = argument;
    MovePage *page = copy->page;
    const TenantMove *move;
    Route route;

    TRY(move_page_find_tenant_move(page, STAGE_MIRRORED, STAGE_MIRRORED, &route, &move, error));
    TRY(move_page_read(page, move->source, page->range, 1, CONSISTENCY_QUORUM, &copy->rows, error));
    if (copy->rows.count == 0) {
        return STATUS_OK;
    }

    Instant instant = table_instant_of(page->table, copy->rows.rows[0]);
    const Segment *segment = layout_segment_at(move->destination, instant);
    Opening opening = {page->tenant, segment_bucket_at(segment, instant)};

    copy->archived.bucket = opening.bucket;
    copy->stretch = span_intersect(opening.bucket.span, segment->span);
    return directory_open(page->table, &opening, 1, page->arena, error);
}

/* Skips buckets that already have an object, even if they have gained rows at the end since. */
static Status find_unarchived(ArchiveCopy *copy, bool *is_found, Error *error)
{
    MovePage *page = copy->page;

    for (;;) {
        ArchiveRecord record;

        TRY(table_run(page->table, find_bucket, copy, error));
        *is_found = copy->rows.count > 0;
        if (!*is_found) {
            return STATUS_OK;
        }
        TRY(archive_record_find(&copy->archived, page->arena, &record, error));
        if (record.object.stem == NULL) {
            return STATUS_OK;
        }
        page->range.start = bounds_of_span(page->table, copy->stretch, page->arena).end;
    }
}

static Status read_bucket(ArchiveCopy *copy, Error *error)
{
    MovePage *page = copy->page;
    Table *table = page->table;
    KeyRange whole = bounds_of_span(table, copy->archived.bucket.span, page->arena);
    const Rows *rows = &copy->rows;

    copy->part = (MovePage){table, page->tenant, page->generation, whole, FIRST_PAGE_ROWS};
    for (size_t turn = 0;; turn++) {
        Arena *arena = copy->part.arena = &copy->arenas[turn % 2];

        arena_rewind(arena);
        TRY(table_run(table, read_page, copy, error));
        TRY(object_writer_add(copy->writer, rows->rows, rows->count, error));
        size_add(&page->findings.size, (Size){rows->count, rows->bytes});
        if (rows->last == NULL) {
            return STATUS_OK;
        }
        copy->part.wanted = move_page_next_size(table, (Size){rows->count, rows->bytes});
        copy->part.range = key_range_past(table->schema, whole, rows->last, false, arena);
        if (table->process->is_stopping) {
            return FAIL(error, "the process is stopping");
        }
    }
}

static json_t *describe(const ArchiveCopy *copy)
{
    const MovePage *page = copy->page;
    Bytes tenant = tenant_show(page->table, page->tenant, page->arena);
    Buffer now = {0};

    timestamp_format(clock_wall_millis(), &now);
    /* clang-format off */
    return memory_check(json_pack("{s:s, s:o, s:s, s:I, s:s}",
        "table", page->table->name,
        "tenant", json_of_text(arena_string(page->arena, tenant)),
        "bucket", bucket_name(&copy->archived.bucket).text,
        "rows", (json_int_t)page->findings.size.rows,
        "archived_at", buffer_finish_string(&now, page->arena)));
    /* clang-format on */
}

static Status write_object(ArchiveCopy *copy, int64_t folder_id, Error *error)
{
    MovePage *page = copy->page;
    ArchiveRecord record = {.folder_id = folder_id};
    bool is_found;

    TRY(find_unarchived(copy, &is_found, error));
    if (!is_found) {
        return STATUS_OK;
    }

    /* The next page starts after the first row, and passes over the rest of this bucket. */
    page->last = copy->rows.rows[0];
    TRY(read_bucket(copy, error));
    if (page->findings.size.rows == 0) {
        return STATUS_OK;
    }
    TRY(archive_folders_new_stem(&copy->archived, folder_id, page->arena, &record.object.stem,
                                 error));
    TRY(object_writer_store(copy->writer, record.object.stem, describe(copy), page->arena,
                            &record.object.digest, error));
    page->draft = archive_record_encode(&copy->archived, &record, page->arena);
    return STATUS_OK;
}

Status archive_move_page(MovePage *page, int64_t folder_id, Error *error)
{
    ArchiveCopy copy = {
        page, {page->table, page->tenant}, object_writer_new(page->table->schema, page->tenant)};

    page->findings = (Findings){0};
    page->last = NULL;

    Status status = write_object(&copy, folder_id, error);

    object_writer_free(copy.writer);
    arena_destroy(&copy.arenas[0]);
    arena_destroy(&copy.arenas[1]);
    return status;
}
