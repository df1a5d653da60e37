/*
 * Lists a tenant's buckets with quick sizes, for the dashboard's timeline. Small buckets are
 * counted, and large ones are estimated.
 */
#ifndef PAIL_AUTOPILOT_STATS_TIMELINE_H
#define PAIL_AUTOPILOT_STATS_TIMELINE_H

#include "layout/sizing.h"
#include "rows/index/bucket_iterator.h"

enum { TIMELINE_LENGTH = 400 };

typedef enum Accuracy { ACCURACY_COUNTED, ACCURACY_ESTIMATED, ACCURACY_UNKNOWN } Accuracy;

typedef struct TimelineBucket {
    Bucket bucket;
    Span live;
    bool is_child; /* it comes from a split: a neighbour has the same label */
    Size size;
    Accuracy accuracy;
} TimelineBucket;

typedef struct Timeline {
    TimelineBucket *items; /* the newest first */
    size_t count;
    bool has_earlier;
} Timeline;

/* Reads rows for a second or two at most. The result lives in the arena. May yield. */
Status timeline_read(Table *table, const Cell *tenant, Instant before, Arena *arena,
                     Timeline *timeline, Error *error);

#endif
