/* A table's fullest buckets, and those that will cross the target first. */
#ifndef PAIL_AUTOPILOT_STATS_WATCHLIST_H
#define PAIL_AUTOPILOT_STATS_WATCHLIST_H

#include "autopilot/stats/size_stats.h"

typedef struct Watched {
    Bytes key; /* the tenant's, in the registry */
    BucketUsage usage;

    /* As the list is read. */
    double fullness;
    Instant crossing;
} Watched;

typedef struct Watchlist {
    Watched *items;
    size_t count;
} Watchlist;

/* Gives the buckets that reads still use, the fullest first, in the arena. May yield. */
Status watchlist_read(Table *table, Arena *arena, Watchlist *list, Error *error);

/* Takes in the changed buckets, and drops those that the reports have deleted. May yield. */
Status watchlist_update(Table *table, Watchlist changed, UsageReports reports, Arena *arena,
                        Error *error);

/* The soonest first. */
void watchlist_sort_by_crossing(Watchlist list);

/* Adds it, in place of an earlier entry for its bucket. Does not yield. */
void watchlist_put(Watchlist *list, Watched watched, Arena *arena);

#endif
