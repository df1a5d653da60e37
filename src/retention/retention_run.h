/*
 * One run of retention on a table: a survey of what has expired, and then its removal. Calls that
 * take an Error may yield, and are not inside a request.
 */
#ifndef PAIL_RETENTION_RETENTION_RUN_H
#define PAIL_RETENTION_RETENTION_RUN_H

#include "retention/expired_buckets.h"
#include "retention/move_runner.h"

enum { DEFAULT_RETENTION_RATE = 5000 };

typedef struct RetentionRun {
    MoveRunner runner; /* its rate also limits reads of buckets and reference entries */
    Retention retention;
    const Cell *tenant;    /* NULL for all */
    VerdictVisitor *visit; /* called with what the survey finds; may be NULL */
    void *context;

    /* What the survey has found. */
    Instant now;
    uint64_t bucket_counts[VERDICT_HAS_EXPIRED_ROWS + 1];
    uint64_t trimmed_count; /* tenants with expired rows outside the buckets to drop */
    Instant first_kept;
    Instant first_expiry;
    Instant first_emptiness;

    bool has_finished_another; /* it finished an earlier run's moves, which are not counted */
    uint64_t swept_count;
} RetentionRun;

static inline bool retention_run_takes_rows(const RetentionRun *run)
{
    return run->bucket_counts[VERDICT_EXPIRED] + run->trimmed_count > 0;
}

/* Changes nothing. */
Status retention_run_survey(RetentionRun *run, Error *error);

/*
 * Finishes any earlier run, and removes what the survey found. On success, no row is left from
 * before the day of its tenant's cutoff. One tenant's failure does not stop the others.
 */
Status retention_run_apply(RetentionRun *run, Error *error);

#endif
