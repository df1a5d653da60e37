/* It goes by the directory and not by the layout, so it also meets buckets that no read would. */
#include "retention/stored_copies.h"

#include "archive/manifest.h"
#include "rows/archived/archive_records.h"
#include "rows/archived/orphan_files.h"
#include "rows/index/directory_rows.h"
#include "rows/index/references.h"
#include "rows/read/stream.h"
#include "table/router.h"
#include "table/tenants.h"
#include "table/time_bounds.h"

enum { ROWS_PER_PAGE = 1000, MOST_SINGLE_KEYS = 200 };

const char *const copy_place_names[] = {
    [FOUND_IN_BUCKET] = "bucket",         [FOUND_IN_KEPT] = "kept source",
    [FOUND_IN_ORIGIN] = "origin",         [FOUND_IN_PLAIN] = "plain table",
    [FOUND_IN_REFERENCES] = "references", [FOUND_IN_ARCHIVE] = "archive",
    [FOUND_IN_ORPHAN] = "stray file",
};

typedef struct Tracker {
    Table *table;
    const Read *selection;
    Arena *arena;
    StoredCopies *copies;
    SearchDepth depth;
    Route route;
    Bytes reference; /* its sort key; empty for any row */

    KeyRange *ranges; /* that partitions are searched in */
    size_t range_count;
    uint64_t count; /* in the place being searched */
    Arena scratch;
} Tracker;

static void conclude(Tracker *tracker, StoredCopy copy)
{
    copy.count = tracker->count;
    tracker->count = 0;
    if (copy.count > 0 || copy.place == FOUND_IN_ORPHAN) {
        copy.name = arena_string(tracker->arena, bytes_of_string(copy.name));
        ARENA_PUSH(tracker->arena, tracker->copies->items, tracker->copies->count, copy);
    }
}

static bool matches(const Tracker *tracker, Row row)
{
    return tracker->reference.size == 0 ||
           references_match(tracker->table, row, tracker->reference);
}

static Status count_rows(void *context, const Page *page, Error *error)
{
    Tracker *tracker = context;

    (void)error;
    for (size_t i = 0; i < page->count; i++) {
        tracker->count += matches(tracker, page->rows[i]);
    }
    return STATUS_OK;
}

static Status search_slice(Tracker *tracker, Slice slice, Error *error)
{
    Store *store = tracker->table->store;
    Scan scan = {slice, false, ROWS_PER_PAGE, CONSISTENCY_QUORUM};
    Page page;

    if (tracker->depth != DEPTH_ANY) {
        return store_scan_all(store, scan, count_rows, tracker, error);
    }
    scan.limit = 1;
    TRY(store_scan(store, &scan, &tracker->scratch, &page, error));
    return count_rows(tracker, &page, error);
}

static Status search_partition(Tracker *tracker, Slice whole, Error *error)
{
    for (size_t i = 0; i < tracker->range_count; i++) {
        Slice slice = whole;

        slice.range = key_range_intersect(whole.range, tracker->ranges[i]);
        if (!key_range_is_empty(slice.range)) {
            TRY(search_slice(tracker, slice, error));
        }
    }
    return STATUS_OK;
}

static Status search_object(Tracker *tracker, const Object *object, Error *error)
{
    const Schema *schema = tracker->table->schema;
    KeyRange range = tracker->selection->range;

    for (bool more = true; more; fiber_share()) {
        FrameRows frame_rows;

        TRY(object_reader_read(tracker->table->object_reader, object, range, false, &frame_rows,
                               error));
        for (size_t i = 0; i < frame_rows.count; i++) {
            tracker->count += matches(tracker, frame_rows.rows[i].cells);
        }
        more = frame_rows.more && tracker->depth != DEPTH_ANY;
        if (more) {
            Row last = cells_copy(&tracker->scratch, frame_rows.rows[frame_rows.count - 1].cells,
                                  schema->clustering_count);

            range = key_range_past(schema, range, last, false, &tracker->scratch);
        }
        frame_rows_release(&frame_rows);
    }
    return STATUS_OK;
}

static Status search_bucket(void *context, const Bucket *bucket, Error *error)
{
    Tracker *tracker = context;
    Table *table = tracker->table;
    Arena *scratch = &tracker->scratch;
    ArchivedBucket archived = {table, tracker->selection->tenant, *bucket};
    bool is_live = layout_uses_bucket(tracker->route.layout, bucket);
    ArchiveRecord record = {0};

    arena_rewind(scratch);

    KeyRange whole = bounds_of_span(table, bucket->span, scratch);

    if (key_range_is_empty(key_range_intersect(whole, tracker->selection->range))) {
        return STATUS_OK;
    }
    for (uint32_t shard = 0; shard < (uint32_t)bucket->cut.shards; shard++) {
        const Cell *partition =
            table_data_partition(table, archived.tenant, bucket, shard, scratch);

        TRY(search_partition(tracker, (Slice){&table->backing.data, partition, whole}, error));
    }
    if (!is_live || route_reaches(&tracker->route, LOCATION_ARCHIVE, bucket->span)) {
        TRY(archive_record_find(&archived, scratch, &record, error));
    }

    Label label = bucket_name(bucket);
    StoredCopy copy = {is_live ? FOUND_IN_BUCKET : FOUND_IN_KEPT, label.text, .bucket = *bucket,
                       .has_live_object = is_live && record.object.stem != NULL,
                       .archive_folder = record.folder_id};

    conclude(tracker, copy);
    if (record.object.stem != NULL) {
        TRY(search_object(tracker, &record.object, error));
        copy.place = FOUND_IN_ARCHIVE;
        copy.bucket.location = LOCATION_ARCHIVE;
        copy.name = arena_printf(scratch, "%s" OBJECT_SUFFIX, record.object.stem);
        conclude(tracker, copy);
    }
    return STATUS_OK;
}

static Status search_outside(Tracker *tracker, Error *error)
{
    Table *table = tracker->table;
    Slice slice = {table->schema, tracker->selection->tenant, key_range_all()};

    if (table->definition.adopted) {
        TRY(search_partition(tracker, slice, error));
        conclude(tracker,
                 (StoredCopy){FOUND_IN_ORIGIN, table->name, .bucket.location = LOCATION_ORIGIN});
    }
    if (route_reaches(&tracker->route, LOCATION_PLAIN, SPAN_ALL)) {
        slice.relation = &table->plain;
        TRY(search_partition(tracker, slice, error));
        conclude(tracker, (StoredCopy){FOUND_IN_PLAIN, table->plain.name,
                                       .bucket.location = LOCATION_PLAIN});
    }
    return STATUS_OK;
}

static Status count_entries(void *context, const Page *page, Error *error)
{
    (void)error;
    ((Tracker *)context)->count += page->count;
    return STATUS_OK;
}

static Status search_entries(Tracker *tracker, Error *error)
{
    const Read *selection = tracker->selection;
    Table *table = tracker->table;

    if (tracker->reference.size == 0) {
        TRY(references_count_range(table, selection->tenant, selection->range, &tracker->count,
                                   error));
    }
    for (size_t i = 0; tracker->reference.size > 0 && i < tracker->route.slot_count_count; i++) {
        Slice slice = references_slice(table, selection->tenant, tracker->route.slot_counts[i],
                                       selection->reference, selection->range, &tracker->scratch);

        TRY(store_scan_all(table->store, (Scan){slice, false, ROWS_PER_PAGE, CONSISTENCY_QUORUM},
                           count_entries, tracker, error));
    }
    conclude(tracker, (StoredCopy){FOUND_IN_REFERENCES, table->backing.references.name});
    return STATUS_OK;
}

static Status add_orphan(void *tracker, const char *url, Error *error)
{
    (void)error;
    conclude(tracker, (StoredCopy){FOUND_IN_ORPHAN, url});
    return STATUS_OK;
}

static Status add_keys(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    Tracker *tracker = context;
    const Schema *schema = tracker->table->schema;

    (void)tenant;
    (void)error;
    for (size_t i = 0; i < rows->count; i++) {
        Row key = cells_copy(tracker->arena, rows->rows[i], schema->clustering_count);

        ARENA_PUSH(tracker->arena, tracker->ranges, tracker->range_count,
                   key_range_of_prefix(schema, key, schema->clustering_count, tracker->arena));
    }
    return STATUS_OK;
}

static Status choose_ranges(Tracker *tracker, Error *error)
{
    const Read *selection = tracker->selection;
    Buffer encoded = {0};

    if (cell_has_value(selection->reference)) {
        references_encode(tracker->table, selection->reference, &encoded);
        tracker->reference = buffer_finish(&encoded, tracker->arena);
    }
    if (tracker->reference.size > 0 && tracker->depth < DEPTH_FULL) {
        TRY(table_stream(tracker->table, selection, (Cursor){NULL, MOST_SINGLE_KEYS}, add_keys,
                         tracker, error));
        if (tracker->range_count < MOST_SINGLE_KEYS) {
            return STATUS_OK;
        }
    }
    tracker->ranges = ARENA_NEW(tracker->arena, KeyRange);
    tracker->ranges[0] = selection->range;
    tracker->range_count = 1;
    return STATUS_OK;
}

static Status track(Tracker *tracker, Error *error)
{
    Table *table = tracker->table;
    const Cell *tenant = tracker->selection->tenant;

    TRY(route_look_up(table, tenant, tracker->arena, &tracker->route, error));
    TRY(choose_ranges(tracker, error));
    TRY(search_outside(tracker, error));
    TRY(directory_each(table, tenant, search_bucket, tracker, error));
    if (tracker->depth == DEPTH_ANY) {
        return STATUS_OK;
    }
    if (table->definition.reference != NULL && tracker->depth > DEPTH_ROWS) {
        TRY(search_entries(tracker, error));
    }
    return orphan_files_each(table, tenant, tracker->depth == DEPTH_FULL, add_orphan, tracker,
                             error);
}

Status stored_copies_find(Table *table, const Read *selection, SearchDepth depth, Arena *arena,
                          StoredCopies *copies, Error *error)
{
    Tracker tracker = {table, selection, arena, copies, depth};

    *copies = (StoredCopies){0};

    Status status = track(&tracker, error);

    arena_destroy(&tracker.scratch);
    return status;
}

static Status count_buckets(void *tracker, const BucketList *list, Error *error)
{
    (void)error;
    ((Tracker *)tracker)->count += list->count;
    return STATUS_OK;
}

static Status look_for_tenant(Tracker *tracker, Error *error)
{
    Table *table = tracker->table;
    const Cell *tenant = tracker->selection->tenant;

    TRY(route_look_up(table, tenant, tracker->arena, &tracker->route, error));
    TRY(directory_each_list(table, tenant, count_buckets, tracker, error));
    TRY(choose_ranges(tracker, error));
    return tracker->count > 0 ? STATUS_OK : search_outside(tracker, error);
}

/* A hold, a rule or a width is no sign of a tenant: it may have come from the same slip. */
const char *stored_copies_warn_of_tenant(Table *table, const Cell *tenant, Arena *arena)
{
    StoredCopies copies = {0};
    Tracker tracker = {table, &(Read){tenant, key_range_all()}, arena, &copies, DEPTH_ANY};
    Error unused;
    Status status = look_for_tenant(&tracker, &unused);

    arena_destroy(&tracker.scratch);
    if (status != STATUS_OK || tracker.count + copies.count > 0) {
        return NULL;
    }
    return arena_printf(arena,
                        "%s has no rows of the tenant '%.*s': unless it is new or wholly erased, "
                        "check the spelling",
                        table->name, BYTES_ARGS(tenant_show(table, tenant, arena)));
}

/* With no ranges, no partition is read. */
Status stored_copies_read_objects(Table *table, const Cell *tenant, uint64_t *object_count,
                                  Error *error)
{
    Arena arena = {0};
    StoredCopies copies = {0};
    Tracker tracker = {table, &(Read){tenant, key_range_all()}, &arena, &copies, DEPTH_ROWS};
    Status status = route_look_up(table, tenant, &arena, &tracker.route, error);

    if (status == STATUS_OK && route_reaches(&tracker.route, LOCATION_ARCHIVE, SPAN_ALL)) {
        status = directory_each(table, tenant, search_bucket, &tracker, error);
    }
    *object_count += copies.count;
    arena_destroy(&tracker.scratch);
    arena_destroy(&arena);
    return status;
}
