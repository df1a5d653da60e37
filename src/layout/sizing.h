/* Measures one tenant's rows, and picks the widest cut that keeps its partitions in the target. */
#ifndef PAIL_LAYOUT_SIZING_H
#define PAIL_LAYOUT_SIZING_H

#include "layout/layout.h"

typedef struct Size {
    uint64_t rows;
    uint64_t bytes;
} Size;

static inline void size_add(Size *total, Size more)
{
    total->rows += more.rows;
    total->bytes += more.bytes;
}

/* Keeps the larger of each figure. */
static inline void size_raise(Size *largest, Size other)
{
    largest->rows = MAX_OF(largest->rows, other.rows);
    largest->bytes = MAX_OF(largest->bytes, other.bytes);
}

static inline bool size_fits(Size size, Size target)
{
    return size.rows <= target.rows && size.bytes <= target.bytes;
}

/* How many times `whole` it is, by the figure in which that is more. */
static inline double size_share(Size size, Size whole)
{
    return MAX_OF((double)size.rows / (double)whole.rows, (double)size.bytes / (double)whole.bytes);
}

/* Rounded, and never beyond what can be summed. */
Size size_scale(Size size, double factor);

enum { SIZING_MAX_WIDTHS = 14 };

/* Gives `widest` and then each of the usual widths below it. */
size_t sizing_widths(Width widest, Width widths[SIZING_MAX_WIDTHS]);

typedef struct WidthGauge {
    Width width;
    Span bucket;
    Size at_start; /* the tenant's total when the bucket began */
    Size largest;
    uint64_t bucket_count; /* of those that have rows */
} WidthGauge;

typedef struct Sizing {
    Size total;
    Span span; /* from the earliest row to just past the latest */
    WidthGauge gauges[SIZING_MAX_WIDTHS];
    size_t gauge_count;
    Span calm; /* a row in here is in the current bucket of every gauge */
} Sizing;

/* Measures for `widest` and for each of the usual widths below it. */
void sizing_init(Sizing *sizing, Width widest);

/* Rows must come in time order, either way. */
void sizing_add(Sizing *sizing, Instant instant, uint64_t bytes);
void sizing_add_many(Sizing *sizing, Instant instant, Size size);

/* Shards are added only where a minute is over the target. */
Cut sizing_choose(Sizing *sizing, Size target);

/* The fewest hash slices, a power of two, that very likely keep each within the target. */
uint64_t sizing_slices(Size size, Size target);

#endif
