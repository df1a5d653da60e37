/* Rows on their way into the partitions that a layout gives them. */
#ifndef PAIL_TABLE_PLACEMENT_H
#define PAIL_TABLE_PLACEMENT_H

#include "table/directory.h"
#include "table/thaw.h"

/* Starts zeroed, but for the first four. */
typedef struct Placement {
    Table *table;
    Arena *arena;
    size_t most_rows;
    bool has_copies;           /* which a move makes */
    Write *writes[HOME_COUNT]; /* with the keys of their partitions */
    size_t counts[HOME_COUNT];
    Opening *openings;
    size_t opening_count;
    Thaw *thaws;
    size_t thaw_count;
} Placement;

/* Adds rows whose `partition` is one tenant. Those in time that the layout lacks are left out. */
Status placement_add(Placement *placement, Layout layout, const Write *rows, size_t count,
                     Error *error);

/* Inside a request, and in this order. Both may yield. */
Status placement_open(Placement *placement, Error *error);
Status placement_write(const Placement *placement, Consistency consistency, Error *error);

/* Puts a write, with an operation or without, into the slice's partition, at quorum. May yield. */
Status placement_write_one(Store *store, const Slice *slice, Write write, Arena *arena,
                           Error *error);

#endif
