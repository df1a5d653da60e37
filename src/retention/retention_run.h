/* A run of retention on one table. Calls that take an Error may yield, and are no requests. */
#ifndef PAIL_RETENTION_RETENTION_RUN_H
#define PAIL_RETENTION_RETENTION_RUN_H

#include "retention/expired_buckets.h"
#include "retention/move_runner.h"

enum { DEFAULT_RETENTION_RATE = 5000 };

typedef struct RetentionRun {
    MoveRunner runner; /* its rate caps the reads of buckets and of reference entries */
    Retention retention;
    const Cell *tenant;    /* NULL for all */
    VerdictVisitor *visit; /* hears what the survey finds; may be NULL */
    void *context;

    /* What the survey has found. */
    Instant now;
    uint64_t bucket_counts[VERDICT_HAS_EXPIRED_ROWS + 1];
    uint64_t trimmed_count; /* of tenants with expired rows outside the buckets that go */
    Instant first_kept;
    Instant first_expiry;
    Instant first_emptiness;

    bool has_finished_another; /* an earlier run's moves; what they took is not counted */
    uint64_t swept_count;
} RetentionRun;

static inline bool retention_run_takes_rows(const RetentionRun *run)
{
    return run->bucket_counts[VERDICT_EXPIRED] + run->trimmed_count > 0;
}

/* Changes nothing. */
Status retention_run_survey(RetentionRun *run, Error *error);

/*
 * Finishes an earlier run, and drops what the survey found. Unless it fails, no row is left from
 * before the day of its tenant's cutoff. One tenant's failure stops no other.
 */
Status retention_run_apply(RetentionRun *run, Error *error);

#endif
