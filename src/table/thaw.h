/*
 * Before anything is written to an archived row, or it is deleted by its key, it is copied into its
 * bucket's partition and marked. The store then does to it what it would to any row. Both calls are
 * for use inside a request, and may yield.
 */
#ifndef PAIL_TABLE_THAW_H
#define PAIL_TABLE_THAW_H

#include "table/archives.h"

typedef struct Thaw {
    ColdBucket cold;
    const Row *keys;
    size_t count;
} Thaw;

Status thaw_rows(const Thaw *thaw, Error *error);

/* Those of the keys that the layout has in an archive. */
Status thaw_wherever(Table *table, const Cell *tenant, Layout layout, const Row *keys, size_t count,
                     Error *error);

#endif
