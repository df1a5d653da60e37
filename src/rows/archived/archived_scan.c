/*
 * Each key is answered by one side alone. A row of the object counts until it is marked, which
 * rehydrate.c does before anything is written to it; from then on, and for keys that the object
 * lacks, the bucket's partitions count. Deletes of ranges mark nothing: their records are applied
 * here. The marks are read before the partitions, which are written before them.
 */
#include "rows/archived/archived_scan.h"

#include "rows/merge.h"
#include "rows/projection.h"
#include "rows/row_markers.h"

enum { PAGE_BYTES = 4 * MIB, SMALLEST_FILTERED_WINDOW = 500, LARGEST_WINDOW = 2000 };

Status archived_view_open(const ArchivedBucket *archived, KeyRange range, Arena *arena,
                          ArchivedView *view, Error *error)
{
    *view = (ArchivedView){archived};
    TRY(archive_record_find(archived, arena, &view->record, error));
    if (view->record.object.stem == NULL) {
        return STATUS_OK;
    }
    return directory_read_deletes(archived->table, archived->tenant, archived->bucket.generation,
                                  range, arena, &view->deletes, &view->delete_count, error);
}

/* If it does, this takes the age off its TTL. */
static bool outlasts(int64_t written, int32_t *ttl, int64_t deleted_at, int64_t age)
{
    if (written <= deleted_at || (*ttl != TTL_NONE && *ttl <= age)) {
        return false;
    }
    *ttl -= *ttl == TTL_NONE ? 0 : (int32_t)age;
    return true;
}

Row archived_live_row(const ArchivedView *view, const ArchivedRow *row, Arena *arena)
{
    const Table *table = view->archived->table;
    Bytes key = view->delete_count > 0 ? row_order(table->schema, row->cells, arena) : (Bytes){0};
    int64_t deleted_at = INT64_MIN;

    for (size_t i = 0; i < view->delete_count; i++) {
        if (key_range_holds(view->deletes[i].range, key)) {
            deleted_at = MAX_OF(deleted_at, view->deletes[i].timestamp);
        }
    }
    if (deleted_at == INT64_MIN && row->read_at == 0) {
        return row->cells;
    }

    int64_t age = MAX_OF(clock_wall_micros() / MICROS_PER_SECOND - row->read_at, 0);
    StampedCells cells = stamped_cells_of(table->store, table->schema, row->cells, arena);
    StampedCells left = {cells.items};
    Marker marker = marker_of(table->schema, row->cells);

    marker = marker.state == MARKER_UNKNOWN ? marker_guess(cells) : marker;
    for (size_t i = 0; i < cells.count; i++) {
        StampedCell cell = cells.items[i];

        if (outlasts(cell.written, &cell.ttl, deleted_at, age)) {
            left.items[left.count++] = cell;
        }
    }
    if (marker.state == MARKER_PRESENT && !outlasts(marker.written, &marker.ttl, deleted_at, age)) {
        marker.state = MARKER_ABSENT;
    }
    if (left.count == 0 && marker.state == MARKER_ABSENT) {
        return NULL;
    }

    Cell *live_row = stamped_cells_to_row(table->store, table->schema, row->cells, left, arena);

    marker_set(table->schema, live_row, marker, arena);
    return live_row;
}

Slice archived_marks(const ArchivedBucket *archived, KeyRange range, Arena *arena)
{
    return (Slice){&archived->table->backing.data,
                   table_data_partition(archived->table, archived->tenant, &archived->bucket,
                                        MARKS_SHARD, arena),
                   range};
}

/* A stretch of keys, with few enough rows on either side to hold. */
typedef struct Window {
    const ArchivedView *view;
    const Scan *scan;
    Arena *arena;
    size_t size;
    KeyRange range;
    Row last; /* NULL if it reaches the end of the scan */

    /* In the scan's direction. */
    Page stored;
    Page marked;
    Page written;
    Page joined;
} Window;

static void add_row(Page *page, Row row, Arena *arena)
{
    ARENA_PUSH(arena, page->rows, page->count, row);
}

static void end_at(Window *window, Row last)
{
    const Schema *schema = window->view->archived->table->schema;
    bool reverse = window->scan->reverse;

    window->last = last;
    *(reverse ? &window->range.start : &window->range.end) =
        key_bound(schema, last, schema->clustering_count, !reverse, window->arena);
}

static void take_stored(Window *window, const FrameRows *frame)
{
    size_t count = MIN_OF(frame->count, window->size);

    for (size_t i = 0; i < count; i++) {
        const ArchivedRow *stored = &frame->rows[window->scan->reverse ? frame->count - 1 - i : i];
        Row row = archived_live_row(window->view, stored, window->arena);

        if (row != NULL) {
            add_row(&window->stored, row, window->arena);
        }
        if (i + 1 == count && (frame->more || count < frame->count)) {
            end_at(window, stored->cells);
        }
    }
}

/* A read at ONE could see a mark without the copy that came before it. */
static Scan scan_at(const Window *window, Slice slice)
{
    Consistency consistency =
        window->scan->consistency == CONSISTENCY_ALL ? CONSISTENCY_ALL : CONSISTENCY_QUORUM;

    return (Scan){slice, window->scan->reverse, .consistency = consistency, .stamped = true};
}

/* Takes up to a window's worth of rows, and ends the window there if there may be more. */
static Status drain(Window *window, Merge *merge, Page *page, Error *error)
{
    size_t row_size = schema_row_size(window->view->archived->table->schema);
    size_t bytes = 0;

    TRY(merges_start(merge, 1, window->size, error));
    while (page->count < window->size && bytes < PAGE_BYTES) {
        Row row;

        TRY(merge_next(merge, window->size - page->count, &row, error));
        if (row == NULL) {
            return STATUS_OK;
        }
        add_row(page, row, window->arena);
        bytes += cells_size(row, row_size);
    }
    end_at(window, page->rows[page->count - 1]);
    return STATUS_OK;
}

static Status read_partitions(Window *window, Error *error)
{
    const ArchivedBucket *archived = window->view->archived;
    Merge marks = {archived->table->store, window->arena};
    Merge shards = marks;

    if (window->stored.count > 0) {
        merge_add(&marks, scan_at(window, archived_marks(archived, window->range, window->arena)));
        TRY(drain(window, &marks, &window->marked, error));
    }
    for (uint32_t shard = 0; shard < (uint32_t)archived->bucket.cut.shards; shard++) {
        const Cell *partition = table_data_partition(archived->table, archived->tenant,
                                                     &archived->bucket, shard, window->arena);

        merge_add(&shards, scan_at(window, (Slice){&archived->table->backing.data, partition,
                                                   window->range}));
    }
    TRY(drain(window, &shards, &window->written, error));
    for (size_t i = 0; i < window->written.count; i++) {
        markers_resolve_unknown(archived->table, archived->bucket.generation,
                                window->written.rows[i]);
    }
    return STATUS_OK;
}

/* Negative if the page's row at this index comes before the key. One past its end comes after. */
static int compare_at(const Window *window, const Page *page, size_t index, Bytes key)
{
    if (index == page->count) {
        return 1;
    }

    int order = bytes_compare(
        row_order(window->view->archived->table->schema, page->rows[index], window->arena), key);

    return window->scan->reverse ? (order < 0) - (order > 0) : order;
}

static void join(Window *window)
{
    const Page *written = &window->written;
    size_t next_mark = 0;
    size_t next = 0;

    if (written->count == 0 && window->marked.count == 0) {
        window->joined = window->stored;
        return;
    }
    for (size_t i = 0; i < window->stored.count; i++) {
        Bytes key =
            row_order(window->view->archived->table->schema, window->stored.rows[i], window->arena);

        if (!key_range_holds(window->range, key)) {
            break;
        }
        while (compare_at(window, written, next, key) < 0) {
            add_row(&window->joined, written->rows[next++], window->arena);
        }
        while (compare_at(window, &window->marked, next_mark, key) < 0) {
            next_mark++;
        }
        if (compare_at(window, &window->marked, next_mark, key) != 0) {
            add_row(&window->joined, window->stored.rows[i], window->arena);
            next += compare_at(window, written, next, key) == 0;
        }
    }
    while (next < written->count) {
        add_row(&window->joined, written->rows[next++], window->arena);
    }
}

typedef struct Reading {
    ArchivedView view;
    const Scan *scan;
    Arena *arena;
    Page *page;
    size_t bytes;
    KeyRange left;
    Arena scratch;
    FrameRows frame_rows;
} Reading;

static void keep_rows(Reading *reading, const Page *found)
{
    size_t row_size = scan_row_size(reading->scan);
    Page *page = reading->page;

    for (size_t i = 0; i < found->count; i++) {
        if (page->count == reading->scan->limit) {
            page->more = true;
            return;
        }
        add_row(page, cells_copy(reading->arena, found->rows[i], row_size), reading->arena);
        reading->bytes += cells_size(found->rows[i], row_size);
    }
}

static Status read_window(Reading *reading, Error *error)
{
    const Scan *scan = reading->scan;
    const ArchivedView *view = &reading->view;
    Table *table = view->archived->table;
    size_t wanted = MIN_OF(scan->limit - reading->page->count, LARGEST_WINDOW);
    bool may_be_sparse = view->delete_count > 0 ||
                         (scan->projection != NULL && scan->projection->filter.text.size > 0);
    Window window = {view, scan, &reading->scratch,
                     may_be_sparse ? MAX_OF(wanted, SMALLEST_FILTERED_WINDOW) : wanted,
                     reading->left};

    if (view->record.object.stem != NULL) {
        TRY(object_reader_read(table->object_reader, &view->record.object, window.range,
                               scan->reverse, &reading->frame_rows, error));
        take_stored(&window, &reading->frame_rows);
    }
    TRY(read_partitions(&window, error));
    join(&window);
    if (scan->projection != NULL) {
        TRY(projection_apply(table, view->archived->tenant, scan, &reading->scratch, &window.joined,
                             error));
    }

    reading->page->more = window.last != NULL;
    keep_rows(reading, &window.joined);
    if (window.last != NULL) {
        Row last = cells_copy(reading->arena, window.last, table->schema->clustering_count);

        reading->left =
            key_range_past(table->schema, reading->left, last, scan->reverse, reading->arena);
    }
    return STATUS_OK;
}

Status archived_scan(void *archived, const Scan *scan, Arena *arena, Page *page, Error *error)
{
    Reading reading = {.scan = scan, .arena = arena, .page = page, .left = scan->slice.range};
    Status status = archived_view_open(archived, reading.left, arena, &reading.view, error);

    *page = (Page){.more = true};
    while (status == STATUS_OK && page->more && page->count < scan->limit &&
           reading.bytes < PAGE_BYTES) {
        status = read_window(&reading, error);
        frame_rows_release(&reading.frame_rows);
        arena_rewind(&reading.scratch);
    }
    arena_destroy(&reading.scratch);
    return status;
}
