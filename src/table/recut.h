/*
 * Changes how time that holds no rows is cut, for many tenants behind one barrier: what an import
 * needs, where a move for each would be slow. Every call may yield, and none is a request.
 */
#ifndef PAIL_TABLE_RECUT_H
#define PAIL_TABLE_RECUT_H

#include "table/registry.h"

typedef enum RecutOutcome {
    RECUT_DONE,
    RECUT_HAS_ROWS,
    RECUT_OVERTAKEN, /* by a write into that time, or by another change */
} RecutOutcome;

typedef struct Recut {
    const Cell *tenant;
    const Span *spans; /* in order; there may be none */
    size_t span_count;
    Cut cut;
    uint32_t slot_count; /* if above the tenant's: spread its new references over this many */
    RecutOutcome outcome;
} Recut;

/* Makes each change or leaves that tenant as it was, and sets the outcomes. One per tenant. */
Status recuts_apply(Table *table, Recut *recuts, size_t count, Error *error);

/* The stretches of time in which the tenant has opened no bucket, in order. */
Status recut_find_unopened(Table *table, const Cell *tenant, Arena *arena, Span **spans,
                           size_t *count, Error *error);

#endif
