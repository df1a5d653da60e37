/* A run of retention on one table. Both calls may yield, and neither is a request. */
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
    uint64_t bucket_counts[VERDICT_EMPTY + 1];
    uint64_t unbucketed_count; /* of tenants */
    Instant first_kept;
    Instant first_expiry;
    Instant first_emptiness;

    uint64_t swept_count;
} Pruning;

/* Changes nothing. */
Status pruning_survey(Pruning *pruning, Error *error);

/* Drops what the survey found, and finishes an earlier run. One tenant's failure stops no other. */
Status pruning_carry_out(Pruning *pruning, Error *error);

#endif
