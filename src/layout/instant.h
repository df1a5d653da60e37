/* Instants and spans of time. Layouts place rows by these, whatever the time column's type. */
#ifndef PAIL_LAYOUT_INSTANT_H
#define PAIL_LAYOUT_INSTANT_H

#include "runtime/calendar.h"

/* Milliseconds since 1970. Every row is placed at an instant from INSTANT_FIRST to INSTANT_LAST. */
typedef int64_t Instant;

#define INSTANT_FIRST INT64_MIN
#define INSTANT_LAST (INT64_MAX - 1)
#define INSTANT_END INT64_MAX

/* [from, to) */
typedef struct Span {
    Instant from;
    Instant to;
} Span;

#define SPAN_ALL ((Span){INSTANT_FIRST, INSTANT_END})
#define SPAN_NONE ((Span){INSTANT_END, INSTANT_FIRST})

static inline Span span_of_instant(Instant instant)
{
    return (Span){instant, instant + 1};
}

static inline bool span_is_empty(Span span)
{
    return span.from >= span.to;
}

/* In milliseconds, as a double because an integer could overflow. */
static inline double span_length(Span span)
{
    return (double)span.to - (double)span.from;
}

static inline bool span_contains(Span span, Instant instant)
{
    return instant >= span.from && instant < span.to;
}

static inline bool span_holds(Span outer, Span inner)
{
    return outer.from <= inner.from && inner.to <= outer.to;
}

static inline Span span_intersect(Span left, Span right)
{
    return (Span){left.from > right.from ? left.from : right.from,
                  left.to < right.to ? left.to : right.to};
}

/* The smallest span that holds both. Start from SPAN_NONE. */
static inline Span span_cover(Span left, Span right)
{
    return (Span){left.from < right.from ? left.from : right.from,
                  left.to > right.to ? left.to : right.to};
}

static inline bool spans_overlap(Span left, Span right)
{
    return !span_is_empty(span_intersect(left, right));
}

/* Clamps a time to the range that a span's bounds can have. */
static inline Instant instant_clamp(Int128 millis)
{
    if (millis < INSTANT_FIRST) {
        return INSTANT_FIRST;
    }
    return millis > INSTANT_END ? INSTANT_END : (Instant)millis;
}

#endif
