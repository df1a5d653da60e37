/*
 * Several tenants are read at once, each in a lane. Only the oldest lane is visited, which keeps
 * the order; the others fetch their first page meanwhile. Pages are sized by the rows seen so far.
 */
#include "rows/read/stream.h"

#include "table/tenants.h"

enum {
    MOST_LANES = 16,
    FIRST_PAGE_ROWS = 64,
    LARGEST_PAGE_ROWS = 10000,
    PAGE_BYTES = 2 * MIB,
    WAITING_PAGE_DIVISOR = 8, /* the lanes that wait hold smaller pages */
};

typedef struct Stream Stream;

typedef struct Lane {
    Stream *stream;
    Arena tenant_arena;
    Read read;
    Cursor cursor;
    size_t page_size;
    Arena arenas[2]; /* one for the page in use, and one for the page on its way */
    size_t turn;
    Rows rows;
    Task fetch;
} Lane;

struct Stream {
    Table *table;
    const Read *read;
    Cursor start;
    uint64_t remaining;
    size_t page_size;
    RowsVisitor *visit;
    void *context;
    Lane lanes[MOST_LANES];
    size_t lane_count;
    size_t oldest;
    size_t busy;
};

static Status select_page_fetch(void *argument, Error *error)
{
    Lane *lane = argument;
    Arena *arena = &lane->arenas[lane->turn++ % 2];

    arena_rewind(arena);
    return table_read(lane->stream->table, &lane->read, lane->page_size, &lane->cursor, arena,
                      &lane->rows, error);
}

static void start_fetch(Lane *lane, size_t page_size)
{
    lane->page_size = page_size;
    task_start(&lane->fetch, select_page_fetch, lane);
}

static void adjust_page_size(Stream *stream, const Rows *rows)
{
    if (rows->count > 0) {
        size_t fitting = page_size_for(stream->table, rows->count, rows->bytes, PAGE_BYTES);

        stream->page_size = MIN_OF(fitting, LARGEST_PAGE_ROWS);
    }
}

static Status finish_oldest_lane(Stream *stream, Error *error)
{
    Lane *lane = &stream->lanes[stream->oldest];
    bool more = true;

    while (more) {
        TRY(task_await(&lane->fetch, error));
        Rows rows = lane->rows;

        adjust_page_size(stream, &rows);
        rows.count = MIN_OF(rows.count, stream->remaining);
        stream->remaining -= rows.count;
        more = lane->cursor.remaining > 0 && stream->remaining > 0;
        if (more) {
            start_fetch(lane, stream->page_size);
            fiber_sleep(0); /* lets the request go out before the visit takes the thread */
        }
        if (rows.count > 0) {
            TRY(stream->visit(stream->context, lane->read.tenant, &rows, error));
        }
    }

    /* Otherwise each lane would in time keep the memory of a full page. */
    if (lane->turn > 1) {
        arena_destroy(&lane->arenas[0]);
        arena_destroy(&lane->arenas[1]);
    }
    stream->oldest = (stream->oldest + 1) % stream->lane_count;
    stream->busy--;
    return STATUS_OK;
}

static Status add_tenant(void *context, const Cell *tenant, Error *error)
{
    Stream *stream = context;

    if (stream->busy == stream->lane_count) {
        TRY(finish_oldest_lane(stream, error));
    }
    if (stream->remaining == 0) {
        return STATUS_OK;
    }

    Lane *lane = &stream->lanes[(stream->oldest + stream->busy++) % stream->lane_count];
    size_t divisor = stream->busy > 1 ? WAITING_PAGE_DIVISOR : 1;

    arena_rewind(&lane->tenant_arena);
    lane->stream = stream;
    lane->read = *stream->read;
    lane->read.tenant =
        cells_copy(&lane->tenant_arena, tenant, stream->table->schema->partition_count);
    lane->cursor = (Cursor){stream->start.after, stream->remaining};
    lane->turn = 0;
    start_fetch(lane, (stream->page_size + divisor - 1) / divisor);
    return STATUS_OK;
}

static Status run(Stream *stream, Error *error)
{
    TRY(tenants_each(stream->table, tenant_or_all(stream->read->tenant), add_tenant, stream,
                     error));
    while (stream->busy > 0) {
        TRY(finish_oldest_lane(stream, error));
    }
    return STATUS_OK;
}

Status table_stream(Table *table, const Read *read, Cursor cursor, RowsVisitor *visit,
                    void *context, Error *error)
{
    Stream stream = {
        .table = table,
        .read = read,
        .start = cursor,
        .remaining = cursor.remaining,
        .page_size = FIRST_PAGE_ROWS,
        .visit = visit,
        .context = context,
        .lane_count = MIN_OF(table->store->parallelism, MOST_LANES),
    };
    Status status = run(&stream, error);

    for (size_t i = 0; i < stream.lane_count; i++) {
        Lane *lane = &stream.lanes[i];

        status = task_await_after(status, &lane->fetch, error);
        arena_destroy(&lane->tenant_arena);
        arena_destroy(&lane->arenas[0]);
        arena_destroy(&lane->arenas[1]);
    }
    return status;
}

static Status add_rows(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    uint64_t *count = context;

    (void)tenant;
    (void)error;
    *count += rows->count;
    return STATUS_OK;
}

Status table_count(Table *table, const Read *read, uint64_t *count, Error *error)
{
    *count = 0;
    return table_stream(table, read, (Cursor){NULL, NO_LIMIT}, add_rows, count, error);
}
