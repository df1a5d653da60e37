/* Goes through the buckets that a range of one tenant touches, in order, skipping empty time. */
#ifndef PAIL_TABLE_WALK_H
#define PAIL_TABLE_WALK_H

#include "table/glance.h"

typedef enum Guessing {
    GUESS_NEVER,     /* only buckets that the directory lists */
    GUESS_IF_NARROW, /* a range within two buckets is cheaper to read than to look up */
    GUESS_FIRST,     /* and the first bucket is known to have had rows */
} Guessing;

typedef struct Walk {
    Table *table;
    const Cell *tenant;
    Layout layout; /* time that it does not cover is passed over */
    Span left;     /* the time not yet listed */
    bool newest_first;
    Guessing guessing;
    size_t list_size; /* how many entries to ask for next; it grows */
    Arena *arena;
    Hunches *hunches; /* if not NULL: short lists come from memory, and are confirmed later */
    /* The rest is walk.c's own, and starts zeroed. */
    const Segment *segment;
    BucketList listed;
    size_t taken;
} Walk;

/* A bucket, and the segment that makes some or all of it live. */
typedef struct Stop {
    Bucket bucket;
    const Segment *segment; /* NULL at the end of the walk */
} Stop;

/* Inside a request. May yield. */
Status walk_next(Walk *walk, Stop *stop, Error *error);

#endif
