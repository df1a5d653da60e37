/* A tenant's layout: which width, shards and generation hold each stretch of its time. */
#ifndef PAIL_LAYOUT_LAYOUT_H
#define PAIL_LAYOUT_LAYOUT_H

#include "layout/width.h"
#include "runtime/arena.h"

enum {
    MAX_SHARDS = 64,
    /* A partition's `part` is generation * 100 + shard, so that people can read both. */
    PARTS_PER_GENERATION = 100,
};

/* How time is cut into partitions. */
typedef struct Cut {
    Width width;
    int shards;
} Cut;

typedef struct Segment {
    Span span;
    Cut cut;
    int64_t generation; /* never used again for another cut, so no two cuts share a partition */
    bool pinned;        /* set by hand, so that nothing else changes it */
} Segment;

/* Sorted segments that do not overlap. A whole layout covers all time; overrides need not. */
typedef struct Layout {
    const Segment *segments;
    size_t count;
} Layout;

/* One width of one tenant's time, in one generation. It has a partition for each shard. */
typedef struct Bucket {
    Span span; /* all of it, even where another segment has taken over */
    Cut cut;
    int64_t generation;
} Bucket;

/* `base` with `overrides` laid over it. The segments are new, in the arena. */
Layout layout_overlay(Layout base, Layout overrides, Arena *arena);

/* The segment of a whole layout that holds the instant. */
const Segment *layout_segment_at(Layout layout, Instant instant);

Bucket segment_bucket_at(const Segment *segment, Instant instant);

/* `key` is the sort key of a row's clustering columns, or of a reference. */
uint32_t shard_of_key(Bytes key, uint32_t shards);

static inline int64_t bucket_part(const Bucket *bucket, uint32_t shard)
{
    return bucket->generation * PARTS_PER_GENERATION + shard;
}

static inline bool cuts_equal(Cut left, Cut right)
{
    return left.width == right.width && left.shards == right.shards;
}

#endif
