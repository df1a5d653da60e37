/*
 * Deletes the expired rows that cannot go by dropping whole buckets: those in a partly expired
 * bucket, in the origin or a plain table, or in time that is being moved. Both calls may yield, and
 * neither is inside a request.
 */
#ifndef PAIL_RETENTION_EXPIRED_ROWS_H
#define PAIL_RETENTION_EXPIRED_ROWS_H

#include "retention/move_runner.h"
#include "retention/stored_copies.h"

typedef struct ExpiredRows {
    MoveRunner *runner;
    const Cell *tenant;
    Instant before;
    Arena *arena;

    /* Set by expired_rows_delete: its write time, and the copies that are still stored. */
    int64_t timestamp;
    StoredCopies left;
} ExpiredRows;

/* Fails if the tenant's rule has changed to keep those rows, or if it is under a legal hold. */
Status expired_rows_delete(ExpiredRows *expired, Error *error);

/* Removes the deleted rows from archive objects, and fails if any copy is still stored. */
Status expired_rows_finish(const ExpiredRows *expired, Error *error);

#endif
