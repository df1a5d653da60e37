/*
 * Stores the autopilot's statistics of a tenant: each bucket's usage, and when its width last
 * changed. `key` is the tenant's registry key. A tenant that has written little usually has no
 * records. All calls may yield.
 */
#ifndef PAIL_AUTOPILOT_STATS_SIZE_STATS_H
#define PAIL_AUTOPILOT_STATS_SIZE_STATS_H

#include "autopilot/bucket_usage.h"
#include "table/route.h"
#include "table/table.h"

/* A bucket without a record reads as empty. */
Status size_stats_read(Table *table, Bytes key, const Bucket *bucket, BucketUsage *usage,
                       Error *error);
Status size_stats_write(Table *table, Bytes key, const BucketUsage *usage, Error *error);
Status size_stats_remove(Table *table, Bytes key, const Bucket *bucket, Error *error);

typedef Status UsageVisitor(void *context, const BucketUsage *usage, Error *error);

/* Visits the buckets that start in the span, latest first. For `until`, see NoteRange. */
Status size_stats_each(Table *table, Bytes key, Span starts, const bool *until, UsageVisitor *visit,
                       void *context, Error *error);

typedef struct TenantStats {
    Instant watched_since; /* when it was narrowed, or first seen narrow; 0 for neither */
    Instant widened_at;
    int64_t patience;
    uint32_t slot_count;
    Size entries; /* reference entries written with that slot count; an upper bound */
} TenantStats;

Status tenant_stats_read(Table *table, Bytes key, TenantStats *stats, Error *error);
Status tenant_stats_write(Table *table, Bytes key, const TenantStats *stats, Error *error);

/* Whether reads use the bucket, or could after a switch or a rollback. Does not yield. */
bool size_stats_still_needs(const Route *route, const Bucket *bucket);

#endif
