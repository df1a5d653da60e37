/*
 * Rehydrates archived rows. Before such a row is written to, or deleted by its key, it is copied
 * into its bucket's partition and marked. The store then does to it what it would to any row. Both
 * calls belong inside a request, and may yield.
 */
#ifndef PAIL_ROWS_ARCHIVED_REHYDRATE_H
#define PAIL_ROWS_ARCHIVED_REHYDRATE_H

#include "rows/archived/archive_records.h"

typedef struct Rehydration {
    ArchivedBucket archived;
    const Row *keys;
    size_t count;
} Rehydration;

Status rehydrate_rows(const Rehydration *rehydration, Error *error);

/* Rehydrates those of the keys that the layout has in an archive. */
Status rehydrate_keys(Table *table, const Cell *tenant, Layout layout, const Row *keys,
                      size_t count, Error *error);

#endif
