#include "move/plan/forecast.h"

#include "move/pass/move_page.h"
#include "rows/read/page.h"
#include "table/router.h"
#include "table/tenants.h"

enum {
    SAMPLE_TIME = 5000,
    PASSES = 3,
    READS_PER_MIGRATION = 5, /* what the passes cost together, in plain reads of the rows */
};

typedef struct Sample {
    Table *table;
    Span span;
    Size enough;
    Millis deadline;
    Forecast *forecast;

    Arena arenas[2]; /* one holds the key to go on from */
    size_t turn;
    PageQuery query;
    Rows rows;
    Size size;  /* of the tenant so far */
    Span seen;  /* and its time */
    bool ended; /* it has no more rows */
} Sample;

static Status read_page(void *argument, Error *error)
{
    Sample *sample = argument;
    Arena *arena = &sample->arenas[sample->turn % 2];
    Route route;

    arena_rewind(arena);
    TRY(route_for_reading(sample->table, sample->query.tenant, arena, &route, error));
    sample->query.layout =
        layout_at_location(layout_clip(route.layout, sample->span, arena), LOCATION_ORIGIN, arena);
    return page_read(sample->table, &sample->query, arena, &sample->rows, error);
}

static Span span_of_row(const Table *table, Row row)
{
    return span_of_instant(table_instant_of(table, row));
}

static Status read_tenant(Sample *sample, const Cell *tenant, Error *error)
{
    Table *table = sample->table;
    const Rows *rows = &sample->rows;

    sample->query = (PageQuery){tenant, .range = key_range_all(), .wanted = FIRST_PAGE_ROWS,
                                .consistency = table->process->settings.consistency};
    sample->size = (Size){0};
    sample->seen = SPAN_NONE;
    do {
        TRY(table_run(table, read_page, sample, error));
        Arena *arena = &sample->arenas[sample->turn++ % 2];

        size_add(&sample->size, (Size){rows->count, rows->bytes});
        sample->ended = rows->last == NULL;
        if (!sample->ended) {
            sample->seen = span_cover(sample->seen, span_cover(span_of_row(table, rows->rows[0]),
                                                               span_of_row(table, rows->last)));
            sample->query.wanted = move_page_next_size(table, (Size){rows->count, rows->bytes});
            sample->query.range =
                key_range_past(table->schema, key_range_all(), rows->last, false, arena);
        }
    } while (!sample->ended && size_fits(sample->size, sample->enough) &&
             clock_steady() < sample->deadline);
    return STATUS_OK;
}

/* Takes the rest of the tenant's time to be as full as what was read. */
static Status extrapolate(Sample *sample, Error *error)
{
    sample->query.reverse = true;
    sample->query.wanted = 1;
    TRY(table_run(sample->table, read_page, sample, error));
    if (sample->rows.count > 0) {
        Span whole = span_cover(sample->seen, span_of_row(sample->table, sample->rows.rows[0]));
        double factor = (double)((Int128)whole.to - whole.from) /
                        (double)((Int128)sample->seen.to - sample->seen.from);
        double most_rows = 1e12;

        factor = MIN_OF(factor, most_rows / (double)sample->size.bytes);
        sample->size = (Size){(uint64_t)((double)sample->size.rows * factor),
                              (uint64_t)((double)sample->size.bytes * factor)};
    }
    return STATUS_OK;
}

/* STATUS_CONFLICT ends the listing of tenants when the time is up. */
static Status add_tenant(void *context, const Cell *tenant, Error *error)
{
    Sample *sample = context;
    Forecast *forecast = sample->forecast;

    TRY(read_tenant(sample, tenant, error));
    forecast->rows_read += sample->size.rows;
    if (!sample->ended) {
        TRY(extrapolate(sample, error));
    }
    size_add(&forecast->size, sample->size);
    if (!sample->ended || clock_steady() >= sample->deadline) {
        forecast->is_estimate = true;
        return CONFLICT(error, "the sample is large enough");
    }
    return STATUS_OK;
}

Status forecast_add(Table *table, const Cell *tenant, Span span, Forecast *forecast, Error *error)
{
    Millis began = clock_steady();
    Millis deadline = began + MAX_OF(SAMPLE_TIME - forecast->time_read, 0);
    Sample sample = {table, span, {UINT64_MAX, UINT64_MAX}, deadline, forecast};
    Status status = tenant != NULL ? add_tenant(&sample, tenant, error)
                                   : tenants_each(table, ALL_TENANTS, add_tenant, &sample, error);

    forecast->time_read += clock_steady() - began;
    arena_destroy(&sample.arenas[0]);
    arena_destroy(&sample.arenas[1]);
    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

Millis forecast_duration(const Forecast *forecast, uint64_t max_rate)
{
    double rows = (double)forecast->size.rows;
    double unbound = rows / (double)MAX_OF(forecast->rows_read, 1) * (double)forecast->time_read *
                     READS_PER_MIGRATION;
    double bound = max_rate == 0 ? 0 : rows * PASSES * 1000 / (double)max_rate;

    return (Millis)MAX_OF(unbound, bound);
}

Status forecast_is_wide(Table *table, const Cell *tenant, bool *is_wide, Error *error)
{
    Sample sample = {table, SPAN_ALL, table->definition.target, MILLIS_FOREVER};
    Status status = read_tenant(&sample, tenant, error);

    *is_wide = !size_fits(sample.size, sample.enough);
    arena_destroy(&sample.arenas[0]);
    arena_destroy(&sample.arenas[1]);
    return status;
}
