/*
 * Merges the scans of several partitions, such as a bucket's shards, into one ordered run of rows.
 * A key that is in two of them comes once.
 */
#ifndef PAIL_ROWS_MERGE_H
#define PAIL_ROWS_MERGE_H

#include "store/store.h"

typedef struct Source Source;

typedef struct Merge {
    Store *store;
    Arena *arena; /* holds the rows */
    Source *sources;
    size_t source_count;

    /* If not NULL, this scans in place of the store. */
    Scanner *scanner;
    void *context;
} Merge;

/* The scans share their relation and direction. Their limits are ignored. */
void merge_add(Merge *merge, Scan scan);

/* Reads the first rows of all the merges at once, about `wanted` in all. May yield. */
Status merges_start(Merge *merges, size_t count, size_t wanted, Error *error);

/* Gives the next row, or NULL at the end. `wanted` is how many more the caller may take. */
Status merge_next(Merge *merge, size_t wanted, Row *row, Error *error);

#endif
