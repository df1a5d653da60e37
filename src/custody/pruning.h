/* A run of retention on one table. Calls that take an Error may yield, and are no requests. */
#ifndef PAIL_CUSTODY_PRUNING_H
#define PAIL_CUSTODY_PRUNING_H

#include "custody/conduct.h"
#include "custody/harvest.h"

enum { USUAL_PRUNING_RATE = 5000 };

typedef struct Pruning {
    Conductor conductor; /* its rate caps the reads of buckets and of reference entries */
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
} Pruning;

static inline bool pruning_takes_rows(const Pruning *pruning)
{
    return pruning->bucket_counts[VERDICT_EXPIRED] + pruning->trimmed_count > 0;
}

/* Changes nothing. */
Status pruning_survey(Pruning *pruning, Error *error);

/*
 * Finishes an earlier run, and drops what the survey found. Unless it fails, no row is left from
 * before the day of its tenant's cutoff. One tenant's failure stops no other.
 */
Status pruning_carry_out(Pruning *pruning, Error *error);

#endif
