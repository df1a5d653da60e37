#include "query/ranges.h"

/* A tuple is beyond another if they agree up to some column, and that one is beyond. */
void ranges_add_narrowed(Ranges *ranges, const Schema *schema, KeyRange within,
                         Comparison comparison, Arena *arena)
{
    Comparator comparator = comparison.comparator;
    bool is_above = comparator == COMPARE_ABOVE || comparator == COMPARE_AT_LEAST;
    bool takes_equal = comparator == COMPARE_AT_MOST || comparator == COMPARE_AT_LEAST;

    for (size_t i = comparison.fixed; i < comparison.count; i++) {
        bool is_inclusive = takes_equal && i + 1 == comparison.count;
        KeyRange range = key_range_of_prefix(schema, comparison.cells, i, arena);

        if (is_above != schema_row_columns(schema)[i].descending) {
            range.start = key_bound(schema, comparison.cells, i + 1, !is_inclusive, arena);
        } else {
            range.end = key_bound(schema, comparison.cells, i + 1, is_inclusive, arena);
        }
        range = key_range_intersect(range, within);
        if (!key_range_is_empty(range)) {
            ARENA_PUSH(arena, ranges->items, ranges->count, range);
        }
    }
}

static int compare_starts(const void *left, const void *right)
{
    return bytes_compare(((const KeyRange *)left)->start.order,
                         ((const KeyRange *)right)->start.order);
}

void ranges_normalize(Ranges *ranges)
{
    if (ranges->count < 2) {
        return;
    }
    qsort(ranges->items, ranges->count, sizeof(KeyRange), compare_starts);

    KeyRange *last = ranges->items;

    for (const KeyRange *next = last + 1; next < ranges->items + ranges->count; next++) {
        if (bytes_compare(next->start.order, last->end.order) > 0) {
            *++last = *next;
        } else if (bytes_compare(next->end.order, last->end.order) > 0) {
            last->end = next->end;
        }
    }
    ranges->count = (size_t)(last - ranges->items) + 1;
}
