#include "layout/layout.h"

#include <xxhash.h>

/* Copies what `base` has within `gap`. `next` moves past the segments that end in it. */
static size_t fill_gap(Layout base, size_t *next, Span gap, Segment *out)
{
    size_t count = 0;

    for (; *next < base.count; (*next)++) {
        Segment segment = base.segments[*next];

        segment.span = span_intersect(segment.span, gap);
        if (!span_is_empty(segment.span)) {
            out[count++] = segment;
        }
        if (base.segments[*next].span.to > gap.to) {
            break;
        }
    }
    return count;
}

Layout layout_overlay(Layout base, Layout overrides, Arena *arena)
{
    Segment *segments = ARENA_ARRAY(arena, Segment, base.count + 2 * overrides.count);
    size_t count = 0;
    size_t next = 0;
    Span gap = SPAN_ALL;

    for (size_t i = 0; i < overrides.count; i++) {
        gap.to = overrides.segments[i].span.from;
        count += fill_gap(base, &next, gap, segments + count);
        segments[count++] = overrides.segments[i];
        gap.from = overrides.segments[i].span.to;
    }
    gap.to = INSTANT_END;
    count += fill_gap(base, &next, gap, segments + count);
    return (Layout){segments, count};
}

const Segment *layout_segment_at(Layout layout, Instant instant)
{
    size_t low = 0;
    size_t high = layout.count - 1;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (layout.segments[middle].span.to <= instant) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return &layout.segments[low];
}

Bucket segment_bucket_at(const Segment *segment, Instant instant)
{
    return (Bucket){bucket_span(segment->cut.width, instant), segment->cut, segment->generation};
}

uint32_t shard_of_key(Bytes key, uint32_t shards)
{
    return shards == 1 ? 0 : (uint32_t)(XXH3_64bits(key.data, key.size) % shards);
}
