/* Confirms a bucket's size by reading it. */
#ifndef PAIL_AUTOPILOT_STATS_RECOUNT_H
#define PAIL_AUTOPILOT_STATS_RECOUNT_H

#include "autopilot/stats/size_stats.h"

/*
 * Corrects the usage. It reads no more than FULLEST_COUNT of a target, and of many shards only the
 * first few. `live` is the bucket's live part. Not a request. May yield.
 */
Status recount_bucket(Table *table, const Cell *tenant, Layout live, BucketUsage *usage,
                      Error *error);

#endif
