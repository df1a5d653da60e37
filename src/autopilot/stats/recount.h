/* Checks a bucket's estimated size by reading it, so that no move starts on a wrong estimate. */
#ifndef PAIL_AUTOPILOT_STATS_RECOUNT_H
#define PAIL_AUTOPILOT_STATS_RECOUNT_H

#include "autopilot/stats/size_stats.h"

/*
 * Corrects `usage`. Reads at most FULLEST_COUNT targets a shard, and extrapolates from the first
 * few of many shards. `live` is the part of the bucket in use. Not inside a request. May yield.
 */
Status recount_bucket(Table *table, const Cell *tenant, Layout live, BucketUsage *usage,
                      Error *error);

#endif
