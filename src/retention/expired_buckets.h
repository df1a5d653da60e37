/* Finds what may go of one tenant: expired and empty buckets, and other expired rows. */
#ifndef PAIL_RETENTION_EXPIRED_BUCKETS_H
#define PAIL_RETENTION_EXPIRED_BUCKETS_H

#include "move/pass/throttle.h"
#include "table/retention_rules.h"

typedef enum Verdict {
    VERDICT_EXPIRED,
    VERDICT_EMPTY,
    VERDICT_HAS_EXPIRED_ROWS, /* and cannot go whole */
} Verdict;

typedef Status VerdictVisitor(void *context, const Cell *tenant, const Bucket *bucket,
                              Verdict verdict, Error *error);

typedef struct ExpiryScan {
    Table *table;
    const Retention *retention;
    Instant now;
    Layout busy; /* time that open moves keep a table-wide one from taking */
    Throttle throttle;
    VerdictVisitor *visit; /* may be NULL */
    void *context;
} ExpiryScan;

typedef struct ExpiredBuckets {
    Layout expired;
    Layout emptied;
    Instant first_kept;   /* where the first bucket that stays begins, or INSTANT_END */
    Instant first_expiry; /* where the first bucket of each kind ends, or INSTANT_END */
    Instant first_emptiness;
    Instant day_cutoff;    /* where the cutoff's day begins, so that it changes only once a day */
    bool has_expired_rows; /* before that, and outside `expired` */
} ExpiredBuckets;

/* A tenant that is held has none. It lives in the arena. Not inside a request. May yield. */
Status expired_buckets_find(ExpiryScan *scan, const Cell *tenant, Arena *arena,
                            ExpiredBuckets *found, Error *error);

/* A bucket that ends after this may still get rows, or have them expire, so it is not looked into.
 */
Instant expiry_scan_horizon(const ExpiryScan *scan);

#endif
