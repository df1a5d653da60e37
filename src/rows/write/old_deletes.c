#include "rows/write/old_deletes.h"

#include "rows/archived/rehydrate.h"
#include "rows/read/page.h"
#include "rows/row_copy.h"
#include "rows/write/placement.h"
#include "runtime/task.h"
#include "store/stamped_row.h"
#include "table/router.h"

enum { ROWS_PER_PAGE = 1000, KEYS_AT_ONCE = 16 };

typedef struct Inquiry {
    const OldWrites *old_writes;
    const Write *write;
    const TenantMove *move;
    Layout unmarked; /* the part of the move's source that does not show its markers */
    Layout side;     /* that the delete will go to */
    Arena *arena;    /* of one page */
    Rows rows;
} Inquiry;

static Layout unmarked_part(const Table *table, Layout source, Arena *arena)
{
    const Definition *definition = &table->definition;
    Segment *segments = NULL;
    size_t count = 0;

    for (size_t i = 0; i < source.count; i++) {
        Segment segment = source.segments[i];

        if (segment.location == LOCATION_ORIGIN ||
            (segment.location == LOCATION_BUCKETS &&
             segment.generation < definition->first_marked)) {
            ARENA_PUSH(arena, segments, count, segment);
        }
    }
    return (Layout){segments, count};
}

static Status outlives_in_source(const Inquiry *inquiry, Row key, bool *outlives, Error *error)
{
    Table *table = inquiry->old_writes->table;
    Store *store = table->store;
    Scan scan = {.limit = 1, .consistency = CONSISTENCY_QUORUM};
    Page page;

    table_row_slice(table, inquiry->write->partition, inquiry->unmarked, key, inquiry->arena,
                    &scan.slice);
    TRY(store_erase(store, &scan.slice, 1, inquiry->write->timestamp, CONSISTENCY_QUORUM, error));
    TRY(store_scan(store, &scan, inquiry->arena, &page, error));
    *outlives = page.count > 0;
    return old_writes_check_lease(inquiry->old_writes, error);
}

static Status spare_if_newer(void *argument, size_t index, Error *error)
{
    const Inquiry *inquiry = argument;
    Table *table = inquiry->old_writes->table;
    const Write *write = inquiry->write;
    Row row = inquiry->rows.rows[index];
    Marker marker = marker_of(table->schema, row);
    bool outlives;
    Slice place;

    if (marker.state != MARKER_PRESENT || marker.written > write->timestamp ||
        stamped_cells_newest(stamped_cells_of(table->store, table->schema, row, inquiry->arena)) >
            write->timestamp) {
        return STATUS_OK;
    }
    if (inquiry->move->stage == STAGE_DETACHED || inquiry->move->stage == STAGE_RECLAIMED) {
        return old_writes_refuse(inquiry->old_writes, inquiry->move, error);
    }
    TRY(outlives_in_source(inquiry, row, &outlives, error));
    if (!outlives) {
        return STATUS_OK;
    }

    Write key = {NULL, row_of_key(table->schema, row, inquiry->arena), write->timestamp + 1,
                 marker.ttl};

    table_row_slice(table, write->partition, inquiry->side, row, inquiry->arena, &place);
    TRY(rehydrate_wherever(table, write->partition, inquiry->side, &row, 1, error));
    return row_copy_write_one(table->store, &place, key, inquiry->arena, error);
}

static Status inquire(Inquiry *inquiry, Layout side, Error *error)
{
    Table *table = inquiry->old_writes->table;
    Arena *lasting = inquiry->old_writes->arena;
    KeyRange range = inquiry->write->operation->range;
    PageQuery query = {inquiry->write->partition, .range = range, .stamped = true,
                       .consistency = CONSISTENCY_QUORUM, .wanted = ROWS_PER_PAGE};

    inquiry->side = query.layout =
        layout_within(layout_in_buckets(side, lasting), inquiry->unmarked, lasting);
    for (;; arena_rewind(inquiry->arena)) {
        TRY(page_read(table, &query, inquiry->arena, &inquiry->rows, error));
        TRY(tasks_run(inquiry->rows.count, KEYS_AT_ONCE, spare_if_newer, inquiry, error));
        if (inquiry->rows.last == NULL) {
            return STATUS_OK;
        }

        Row last = cells_copy(lasting, inquiry->rows.last, table->schema->clustering_count);

        query.range = key_range_past(table->schema, range, last, false, lasting);
    }
}

static bool is_older_than(const Table *table, const TenantMove *move, const Write *write)
{
    bool is_gone = move->stage == STAGE_DETACHED || move->stage == STAGE_RECLAIMED;

    return move->stage != STAGE_DISCARDING && !move->expires &&
           write->timestamp <= move->mirrored_since &&
           (!is_gone ||
            clock_wall_millis() < old_writes_grace_end(table->schema, move->mirrored_since));
}

static Status prepare(Inquiry *inquiry, Error *error)
{
    Table *table = inquiry->old_writes->table;
    Arena *lasting = inquiry->old_writes->arena;
    Route route;
    Layout first;
    Layout second;

    TRY(route_for_reading(table, inquiry->write->partition, lasting, &route, error));
    route_for_writes(&route, false, lasting, &first, &second);
    for (size_t i = 0; i < route_move_count(&route); i++) {
        inquiry->move = route_move_at(&route, i);
        if (is_older_than(table, inquiry->move, inquiry->write)) {
            inquiry->unmarked = unmarked_part(table, inquiry->move->source, lasting);
            TRY(inquire(inquiry, first, error));
            TRY(inquire(inquiry, second, error));
        }
    }
    return STATUS_OK;
}

/* Without a key TTL, no such key has been copied. */
Status old_delete_prepare(const OldWrites *old_writes, const Write *write, Error *error)
{
    Arena arena = {0};
    Status status = old_writes->table->definition.key_ttl == KEY_TTL_UNSET
                        ? STATUS_OK
                        : prepare(&(Inquiry){old_writes, write, .arena = &arena}, error);

    arena_destroy(&arena);
    return status;
}
