/*
 * Writes an import's sorted rows to the table, and counts what each partition got for the report.
 */
#ifndef PAIL_BULK_IMPORT_LOAD_H
#define PAIL_BULK_IMPORT_LOAD_H

#include "bulk/import/spool.h"
#include "bulk/progress.h"
#include "table/table.h"

/* How many tenants had this as the narrowest cut of their rows. */
typedef struct CutCount {
    Cut cut;
    uint64_t tenants;
} CutCount;

typedef struct Loaded {
    uint64_t rows;
    uint64_t partition_count;
    uint64_t oversized_count;
    Size largest_partition;
    CutCount *cuts; /* the widest first */
    size_t cut_count;
} Loaded;

/* `expected_rows` is for the listener. `loaded` is right only after a success. May yield. */
Status load_spool(Spool *spool, Table *table, uint64_t expected_rows, ProgressListener *listen,
                  Arena *arena, Loaded *loaded, Error *error);

#endif
