/* Finds one tenant's buckets that may go: those that have expired, and those that are empty. */
#ifndef PAIL_CUSTODY_HARVEST_H
#define PAIL_CUSTODY_HARVEST_H

#include "move/pace.h"
#include "table/retention.h"

typedef enum Verdict { VERDICT_EXPIRED, VERDICT_EMPTY } Verdict;

typedef Status VerdictVisitor(void *context, const Cell *tenant, const Bucket *bucket,
                              Verdict verdict, Error *error);

typedef struct Harvester {
    Table *table;
    const Retention *retention;
    Instant now;
    Pace pace;
    VerdictVisitor *visit; /* may be NULL */
    void *context;
} Harvester;

typedef struct Harvest {
    Layout expired;
    Layout emptied;
    Instant first_kept;   /* where the first bucket that stays begins, or INSTANT_END */
    Instant first_expiry; /* where the first bucket of each kind ends, or INSTANT_END */
    Instant first_emptiness;
    bool has_unbucketed; /* expired rows that are in the origin or a plain table, and so stay */
} Harvest;

/* A tenant that is held has none. It lives in the arena. Not inside a request. May yield. */
Status harvest_find(Harvester *harvester, const Cell *tenant, Arena *arena, Harvest *harvest,
                    Error *error);

/* A bucket that ends after this may still get rows, or have them expire, so it is not looked into.
 */
Instant harvest_horizon(const Harvester *harvester);

#endif
