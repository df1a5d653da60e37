/*
 * The steps that every write takes before its rows. Their order is what keeps a row findable
 * whenever the process dies: the bucket's directory entry, then the reference entry, then the row.
 * During a move the row goes to the source first, so whatever the target holds, the source has had.
 * Every call is for use inside one request, and may yield.
 */
#ifndef PAIL_TABLE_STAGING_H
#define PAIL_TABLE_STAGING_H

#include "table/placement.h"
#include "table/references.h"

typedef struct Staging {
    Table *table;
    Arena *arena;
    Placement first;
    Placement second;
    Entries entries;
    size_t rows_read_from_second; /* counted only of rows that are added singly */
} Staging;

Staging staging_begin(Table *table, size_t most_rows, Arena *arena);

/* Checks, routes and places rows whose `partition` is their tenant. */
Status staging_add(Staging *staging, const Write *rows, size_t count, Error *error);

/* Opens the buckets and writes the entries. `is_repeat` says that the request is being run again.
 */
Status staging_prepare(Staging *staging, bool is_repeat, Consistency consistency, Error *error);

/* After the rows have failed: their entries' TTLs must not cut short those of rows that stay. */
void staging_abandon(Staging *staging, Consistency consistency);

/* Passes on the outcome of writing to the second side, and counts a failure. Does not yield. */
Status staging_note_mirror(Status outcome);

#endif
