/*
 * Keeps a short list of a table's fullest buckets and of those that will pass the target soonest,
 * so that they can be shown without reading every tenant's statistics.
 */
#ifndef PAIL_AUTOPILOT_STATS_WATCHLIST_H
#define PAIL_AUTOPILOT_STATS_WATCHLIST_H

#include "autopilot/stats/size_stats.h"

typedef struct Watched {
    Bytes key; /* the tenant's registry key */
    BucketUsage usage;

    /* Computed when the list is read. */
    double fullness;
    Instant crossing;
} Watched;

typedef struct Watchlist {
    Watched *items;
    size_t count;
} Watchlist;

/* Gives the buckets that reads still use, the fullest first, in the arena. May yield. */
Status watchlist_read(Table *table, Arena *arena, Watchlist *list, Error *error);

/* Merges the changed buckets in, and drops those that the reports say were deleted. May yield. */
Status watchlist_update(Table *table, Watchlist changed, UsageReports reports, Arena *arena,
                        Error *error);

/* The soonest first. */
void watchlist_sort_by_crossing(Watchlist list);

/* Adds a bucket, replacing any earlier entry for it. Does not yield. */
void watchlist_put(Watchlist *list, Watched watched, Arena *arena);

#endif
