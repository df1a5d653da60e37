/*
 * Deletes the expired rows that no expiry can take: those of a bucket that has not all expired, of
 * the origin or a plain table, and of time that is being moved. Both calls may yield, and neither
 * is a request.
 */
#ifndef PAIL_RETENTION_EXPIRED_ROWS_H
#define PAIL_RETENTION_EXPIRED_ROWS_H

#include "retention/move_runner.h"
#include "retention/stored_copies.h"

typedef struct Trimming {
    MoveRunner *runner;
    const Cell *tenant;
    Instant before;
    Arena *arena;

    /* What trimming_delete has done and left. */
    int64_t timestamp;
    StoredCopies left;
} Trimming;

/* Fails if the tenant's rule no longer lets those rows go, or if it is held. */
Status trimming_delete(Trimming *trimming, Error *error);

/* Takes the deleted rows out of archived objects, and fails if anything of them is still stored. */
Status trimming_finish(const Trimming *trimming, Error *error);

#endif
