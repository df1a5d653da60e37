/*
 * Finds what retention may remove from one tenant: buckets that have expired or are empty, and
 * expired rows in buckets that must stay. It changes nothing.
 */
#ifndef PAIL_RETENTION_EXPIRED_BUCKETS_H
#define PAIL_RETENTION_EXPIRED_BUCKETS_H

#include "move/pass/throttle.h"
#include "table/retention_rules.h"

typedef enum Verdict {
    VERDICT_EXPIRED,
    VERDICT_EMPTY,
    VERDICT_HAS_EXPIRED_ROWS, /* but cannot be dropped whole */
} Verdict;

typedef Status VerdictVisitor(void *context, const Cell *tenant, const Bucket *bucket,
                              Verdict verdict, Error *error);

typedef struct ExpiryScan {
    Table *table;
    const Retention *retention;
    Instant now;
    Layout busy; /* time that a table-wide move cannot take, because of open moves */
    Throttle throttle;
    VerdictVisitor *visit; /* may be NULL */
    void *context;
} ExpiryScan;

typedef struct ExpiredBuckets {
    Layout expired;
    Layout emptied;
    Instant first_kept;   /* where the first bucket that stays begins, or INSTANT_END */
    Instant first_expiry; /* these two: where the first such bucket ends, or INSTANT_END */
    Instant first_emptiness;
    Instant day_cutoff;    /* where the cutoff's day begins, so that it changes only once a day */
    bool has_expired_rows; /* before day_cutoff, and outside `expired` */
} ExpiredBuckets;

/* Finds nothing under a legal hold. Results live in the arena. Not inside a request. May yield. */
Status expired_buckets_find(ExpiryScan *scan, const Cell *tenant, Arena *arena,
                            ExpiredBuckets *found, Error *error);

/*
 * A bucket that ends after this may still get rows, or have rows whose TTL is running, so it is not
 * checked for being empty.
 */
Instant expiry_scan_horizon(const ExpiryScan *scan);

#endif
