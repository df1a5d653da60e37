/*
 * Sorts rows into the partitions that a layout gives them, opens those buckets, and writes the
 * rows.
 */
#ifndef PAIL_ROWS_WRITE_PLACEMENT_H
#define PAIL_ROWS_WRITE_PLACEMENT_H

#include "rows/archived/rehydrate.h"
#include "rows/index/directory.h"

/* Set the first four, and zero the rest. */
typedef struct Placement {
    Table *table;
    Arena *arena;
    size_t most_rows;
    bool has_copies;               /* which a move makes */
    Write *writes[LOCATION_COUNT]; /* with the keys of their partitions */
    size_t counts[LOCATION_COUNT];
    Opening *openings;
    size_t opening_count;
    Rehydration *rehydrations;
    size_t rehydration_count;
} Placement;

/* Adds rows whose `partition` is one tenant. Those in time that the layout lacks are left out. */
Status placement_add(Placement *placement, Layout layout, const Write *rows, size_t count,
                     Error *error);

/* Inside a request, and in this order. Both may yield. */
Status placement_open(Placement *placement, Error *error);
Status placement_write(const Placement *placement, Consistency consistency, Error *error);

#endif
