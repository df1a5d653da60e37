/*
 * A stretch of time is probed at both ends. What lies between them is halved and probed in the same
 * way a few times, and then taken to be as dense as its ends. A probe's time counts from the end of
 * the stretch and not from its first row, so that rows that come in bursts are not taken for a
 * pace.
 */
#include "autopilot/advice/sample.h"

#include "rows/read/read.h"
#include "table/time_bounds.h"

enum { FIRST_PAGE = 100, LARGEST_PAGE = 2000, PROBE_ROWS = 100, HALVINGS = 4 };

typedef struct Sample {
    Table *table;
    const Cell *tenant;
    Profiler *profiler;
    Arena arenas[2]; /* one holds the key to go on from */
    size_t turn;
    size_t page_size;
} Sample;

typedef struct Probe {
    Size size;
    Span rows;    /* their own time */
    Span covered; /* from the end of the stretch */
    bool took_all;
} Probe;

static Status read_next(Sample *sample, const Read *read, size_t most, Cursor *cursor, Rows *rows,
                        Error *error)
{
    Arena *arena = &sample->arenas[sample->turn++ % 2];

    arena_rewind(arena);
    TRY(table_read(sample->table, read, MIN_OF(sample->page_size, most), cursor, arena, rows,
                   error));
    if (rows->count > 0) {
        size_t fitting = page_size_for(sample->table, rows->count, rows->bytes, MIB);

        sample->page_size = MIN_OF(fitting, LARGEST_PAGE);
    }
    return STATUS_OK;
}

/* Takes whole instants, unless one alone is over the target. False once the probe is full. */
static bool add_to_probe(const Sample *sample, Probe *probe, Row row, bool from_end)
{
    const Table *table = sample->table;
    Instant instant = table_instant_of(table, row);
    bool is_new = !span_contains(probe->rows, instant);

    if (probe->size.rows >= PROBE_ROWS &&
        (is_new || size_share(probe->size, table->definition.target) > FULLEST_COUNT)) {
        if (from_end) {
            probe->covered.from = instant + is_new;
        } else {
            probe->covered.to = instant + !is_new;
        }
        return false;
    }
    size_add(&probe->size, (Size){1, cells_size(row, schema_row_size(table->schema))});
    probe->rows = span_cover(probe->rows, (Span){instant, instant + 1});
    return true;
}

static Status take_probe(Sample *sample, Span span, bool from_end, Probe *probe, Error *error)
{
    Arena arena = {.is_small = true};
    Read read = {sample->tenant, bounds_of_span(sample->table, span, &arena),
                 from_end != bounds_go_back(sample->table, false)};
    Cursor cursor = {NULL, NO_LIMIT};
    Status status = STATUS_OK;

    *probe = (Probe){.rows = SPAN_NONE, .covered = span, .took_all = true};
    while (status == STATUS_OK && cursor.remaining > 0 && probe->took_all) {
        Rows rows = {0};

        status = read_next(sample, &read, PROBE_ROWS + 1 + probe->size.rows, &cursor, &rows, error);
        for (size_t i = 0; status == STATUS_OK && probe->took_all && i < rows.count; i++) {
            probe->took_all = add_to_probe(sample, probe, rows.rows[i], from_end);
        }
    }
    arena_destroy(&arena);
    return status;
}

static Status estimate(Sample *sample, Span span, int halvings, Error *error)
{
    Probe head;
    Probe tail;

    TRY(take_probe(sample, span, false, &head, error));
    profiler_add_evenly(sample->profiler, head.rows, head.size);
    if (head.took_all) {
        return STATUS_OK;
    }
    TRY(take_probe(sample, (Span){head.covered.to, span.to}, true, &tail, error));

    Span inner = {head.covered.to, tail.covered.from};
    if (!span_is_empty(inner) && halvings > 0) {
        Instant middle = (Instant)(((Int128)inner.from + inner.to) / 2);

        TRY(estimate(sample, (Span){inner.from, middle}, halvings - 1, error));
        TRY(estimate(sample, (Span){middle, inner.to}, halvings - 1, error));
    } else if (!span_is_empty(inner)) {
        Size both = head.size;
        double probed = span_length(head.covered) + span_length(tail.covered);

        size_add(&both, tail.size);
        profiler_add_evenly(sample->profiler, inner, size_scale(both, span_length(inner) / probed));
    }
    profiler_add_evenly(sample->profiler, tail.rows, tail.size);
    return STATUS_OK;
}

static Status action_kind(Sample *sample, uint64_t most_rows, Error *error)
{
    const Table *table = sample->table;
    Profiler fresh = *sample->profiler;
    Read read = {sample->tenant, key_range_all()};
    Cursor cursor = {NULL, NO_LIMIT};

    while (cursor.remaining > 0 && sample->profiler->sizing.total.rows < most_rows) {
        Rows rows;

        TRY(read_next(sample, &read, LARGEST_PAGE, &cursor, &rows, error));
        for (size_t i = 0; i < rows.count; i++) {
            profiler_add_row(sample->profiler, table->schema, table_instant_of(table, rows.rows[i]),
                             rows.rows[i]);
        }
    }
    if (cursor.remaining == 0) {
        return STATUS_OK;
    }
    *sample->profiler = fresh;
    return estimate(sample, SPAN_ALL, HALVINGS, error);
}

Status sample_tenant(Table *table, const Cell *tenant, uint64_t most_rows, Profiler *profiler,
                     Error *error)
{
    Sample sample = {table, tenant, profiler, .page_size = FIRST_PAGE};
    Status status = action_kind(&sample, most_rows, error);

    arena_destroy(&sample.arenas[0]);
    arena_destroy(&sample.arenas[1]);
    return status;
}
