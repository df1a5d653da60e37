/* What one tenant's rows come to, and the cut that suits them. No I/O and no clock. */
#ifndef PAIL_AUTOPILOT_ADVICE_TENANT_PROFILE_H
#define PAIL_AUTOPILOT_ADVICE_TENANT_PROFILE_H

#include "autopilot/policy.h"
#include "rows/partition_counter.h"

/* The ways to keep a table that advice compares. */
typedef enum Scheme {
    SCHEME_PRESENT,
    SCHEME_ADVISED,
    SCHEME_MONTHLY,
    SCHEME_DAILY,
    SCHEME_HASHED,
    SCHEME_COUNT,
} Scheme;

typedef struct Footprint {
    Size largest;
    double partitions;
} Footprint;

typedef struct Profile {
    Bytes key;          /* in the registry; empty for a file's tenant */
    const char *tenant; /* as shown */
    bool is_estimate;
    Size total;
    Span span;
    Size monthly;   /* normalised by how long it has been writing */
    Cut cut;        /* that it is advised */
    Segment future; /* how its time to come is kept now */
    Label largest_bucket;
    Instant crossing;    /* when a partition that fits will pass the target, or INSTANT_END */
    bool crosses_pinned; /* in time whose width was set by hand */
    Footprint footprints[SCHEME_HASHED];
} Profile;

typedef struct Profiler {
    Situation situation;
    Width widest;
    Layout layout;
    bool has_dates; /* so nothing narrower than a day helps */
    Sizing sizing;
    Size recent;
    Size outside; /* of the buckets */
    Size open;    /* the largest partition of the present bucket */
    PartitionCounter counter;
    Profile profile;
} Profiler;

/* Borrows the layout, which is whole. */
void profiler_init(Profiler *profiler, Layout layout, Width widest, Situation situation);

/* Both in time order, either way. The second is for rows that were only sampled. */
void profiler_add_row(Profiler *profiler, const Schema *schema, Instant instant, Row row);
void profiler_add_evenly(Profiler *profiler, Span span, Size size);

/* The caller names the tenant. */
Profile profiler_finish(Profiler *profiler);

#endif
