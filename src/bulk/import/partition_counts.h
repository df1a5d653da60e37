/* Follows an import's rows, in the spool's order, into their partitions. For load.c alone. */
#ifndef PAIL_BULK_IMPORT_PARTITION_COUNTS_H
#define PAIL_BULK_IMPORT_PARTITION_COUNTS_H

#include "bulk/import/load.h"
#include "table/route.h"

/* Set the first three, and zero the rest. */
typedef struct Tally {
    Table *table;
    Arena *arena;
    Loaded *loaded;

    Arena tenant_arena;
    const Cell *tenant;
    Route route;
    Cut narrowest;
    Bucket bucket;
    Span live; /* rows in here go to that bucket */
    Size shards[MAX_SHARDS];
    Buffer key;
} Tally;

/* May yield. */
Status tally_add(Tally *tally, const Write *rows, size_t count, Error *error);

/* Counts the last tenant, and releases the tally's memory. */
void tally_finish(Tally *tally);

#endif
