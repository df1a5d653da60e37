/* A tenant's buckets with quick sizes, for a picture of them. */
#ifndef PAIL_AUTOPILOT_TIMELINE_H
#define PAIL_AUTOPILOT_TIMELINE_H

#include "layout/sizing.h"
#include "table/walk.h"

enum { TIMELINE_LENGTH = 400 };

typedef enum Sureness { SURENESS_COUNTED, SURENESS_ESTIMATED, SURENESS_UNKNOWN } Sureness;

typedef struct Sighted {
    Bucket bucket;
    Span live;
    bool is_child; /* its neighbour has the same label */
    Size size;
    Sureness sureness;
} Sighted;

typedef struct Timeline {
    Sighted *items; /* the newest first */
    size_t count;
    bool has_earlier;
} Timeline;

/* It reads rows for a second or two at most. The result lives in the arena. May yield. */
Status timeline_read(Table *table, const Cell *tenant, Instant before, Arena *arena,
                     Timeline *timeline, Error *error);

#endif
