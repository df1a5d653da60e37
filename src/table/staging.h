/*
 * The steps that every write takes around its rows. Their order is what keeps a row findable
 * whenever the process dies: the bucket's directory entry, then the reference entry, then the row.
 * During a move the row goes to the source first, so whatever the target holds, the source has had.
 * Every call is for use inside one request, in the order below, and may yield.
 */
#ifndef PAIL_TABLE_STAGING_H
#define PAIL_TABLE_STAGING_H

#include "table/placement.h"
#include "table/references.h"
#include "table/replay.h"

/* Neighbouring rows of one tenant. */
typedef struct Run Run;

typedef struct Staging {
    Table *table;
    Arena *arena;
    Placement first;
    Placement second;
    Entries entries;
    Replays replays;
    Run *mirrored; /* the runs whose tenants are being moved */
    size_t mirrored_count;
    size_t rows_read_from_second; /* counted only of rows that are added singly */
} Staging;

Staging staging_begin(Table *table, size_t most_rows, Arena *arena);

/* Checks, routes and places rows whose `partition` is their tenant. */
Status staging_add(Staging *staging, const Write *rows, size_t count, Error *error);

/* Checks and routes the delete of a range, which the caller places. */
Status staging_add_range(Staging *staging, const Write *write, Route *route, Error *error);

/* Opens the buckets and writes the entries. The caller then writes the first side. */
Status staging_prepare(Staging *staging, Consistency consistency, Error *error);

/* After this, the caller writes the second side. */
Status staging_prepare_second(Staging *staging, Error *error);

/* Takes the outcome of writing both sides, and passes it on. */
Status staging_finish(Staging *staging, Status outcome, Consistency consistency, Error *error);

/* Passes on the outcome of writing to the second side, and counts a failure. Does not yield. */
Status staging_note_mirror(Status outcome);

#endif
