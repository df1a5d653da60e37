/* What is known of how full one bucket is, and how fast it fills. No I/O and no clock. */
#ifndef PAIL_AUTOPILOT_BUCKET_USAGE_H
#define PAIL_AUTOPILOT_BUCKET_USAGE_H

#include "control/usage_report.h"
#include "runtime/byte_reader.h"

typedef struct Mark {
    Instant at;
    Size total;
} Mark;

/* Rows that arrive. Their pace is that since the older mark, a tenth of the target or more ago. */
typedef struct Flow {
    Size total;
    Instant latest;
    Mark older;
    Mark newer;
} Flow;

/* Starts zeroed, but for the bucket. */
typedef struct BucketUsage {
    Bucket bucket;
    Size size;           /* of all shards, with a row for each tombstone; an estimate */
    Size counted;        /* when the rows themselves were last counted */
    Instant counted_at;  /* 0 for never */
    Flow live;           /* by the rows' own time */
    Flow late;           /* by the time of their arrival */
    Span late_span;      /* the late rows' own time */
    uint64_t peak;       /* the most live rows a second */
    uint64_t tombstones; /* no read shows them, so only the reporters can count them */
    Instant deleted_at;  /* when the last of them was noticed */
} BucketUsage;

void usage_add(BucketUsage *usage, const UsageReport *report, Size target);

/* The estimate without the tombstones. */
Size usage_of_rows(const BucketUsage *usage);

/* Takes a count of the live rows in place of their estimate. Overwrites make that too high. */
void usage_correct(BucketUsage *usage, Size counted, Instant now);

/* The share of the target that the bucket's largest partition very likely has at most. */
double usage_fullness(const BucketUsage *usage, Size target);

/* When it will pass the target: `now` if it has, and INSTANT_END if nothing shows that. */
Instant usage_crossing(const BucketUsage *usage, Span live, Size target, Instant now);

/* What a day would bring at the present pace. */
Size flow_per_day(const Flow *flow, Size target, Instant now);

/* The live rows a second, or 0 until they have come for long enough to tell. */
uint64_t usage_write_rate(const BucketUsage *usage, Size target, Instant now);

/* A stored format. It leaves out which of the rows are tombstones. */
void usage_pack(Buffer *out, const BucketUsage *usage);
BucketUsage usage_unpack(Reader *reader);

#endif
