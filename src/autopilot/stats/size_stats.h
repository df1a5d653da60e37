/*
 * What the autopilot has on record of one tenant, which `key` names as the registry does. A tenant
 * that has written little mostly has nothing. All calls may yield.
 */
#ifndef PAIL_AUTOPILOT_STATS_SIZE_STATS_H
#define PAIL_AUTOPILOT_STATS_SIZE_STATS_H

#include "autopilot/bucket_usage.h"
#include "table/route.h"
#include "table/table.h"

/* A bucket that is not on record is empty. */
Status size_stats_read(Table *table, Bytes key, const Bucket *bucket, BucketUsage *usage,
                       Error *error);
Status size_stats_write(Table *table, Bytes key, const BucketUsage *usage, Error *error);
Status size_stats_remove(Table *table, Bytes key, const Bucket *bucket, Error *error);

typedef Status UsageVisitor(void *context, const BucketUsage *usage, Error *error);

/* The buckets that start within the span, the latest first. `until` may be NULL: see NoteRange. */
Status size_stats_each(Table *table, Bytes key, Span starts, const bool *until, UsageVisitor *visit,
                       void *context, Error *error);

typedef struct TenantStats {
    Instant watched_since; /* it was narrowed then, or first seen to be narrow; 0 for neither */
    Instant widened_at;
    int64_t patience;
    uint32_t slot_count;
    Size entries; /* written under that number of reference slots; an upper bound */
} TenantStats;

Status tenant_stats_read(Table *table, Bytes key, TenantStats *tenant_stats, Error *error);
Status tenant_stats_write(Table *table, Bytes key, const TenantStats *tenant_stats, Error *error);

/* Whether reads use the bucket, or still may after a switch either way. Does not yield. */
bool size_stats_still_needs(const Route *route, const Bucket *bucket);

#endif
