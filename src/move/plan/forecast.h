/* Looks at what the origin holds, before a migration. It changes nothing. All may yield. */
#ifndef PAIL_MOVE_PLAN_FORECAST_H
#define PAIL_MOVE_PLAN_FORECAST_H

#include "layout/sizing.h"
#include "table/table.h"

/* Starts zeroed. */
typedef struct Forecast {
    Size size;
    bool is_estimate; /* the rows were not all read */
    uint64_t rows_read;
    Millis time_read;
} Forecast;

/* Adds a tenant's rows in the span, or with NULL every tenant's, reading for a few seconds. */
Status forecast_add(Table *table, const Cell *tenant, Span span, Forecast *forecast, Error *error);

/* To plan, copy and verify the rows, judged by how fast they were read. `max_rate` may be 0. */
Millis forecast_duration(const Forecast *forecast, uint64_t max_rate);

/* Whether the tenant's partition in the origin is over the target. Reads no more than that. */
Status forecast_is_wide(Table *table, const Cell *tenant, bool *is_wide, Error *error);

#endif
