/* How one row of a move's destination differs from the source's. No I/O. */
#ifndef PAIL_MOVE_PASS_DIFFERENCE_H
#define PAIL_MOVE_PASS_DIFFERENCE_H

#include "store/stamped_row.h"
#include "table/table.h"

typedef struct Difference {
    /*
     * One for each place that differs, made from what the destination has there. A write that is
     * between its two halves differs too, but once it has landed its print is gone.
     */
    uint64_t *prints;
    size_t print_count;
    bool destination_is_behind; /* a copy of the row may mend it */
    StampedCells extra;         /* what the destination has, where the source has nothing */
    bool row_is_extra;
} Difference;

/*
 * The rows are stamped, and either may be NULL. With `only_behind`, what the destination has beyond
 * the source does not count. Nor does a cell that is about to expire. `apart` is how much time may
 * lie between the two readings.
 */
Difference difference_of(const Table *table, Row source, Row destination, bool only_behind,
                         Millis apart, Arena *arena);

/* Keeps only the prints that the earlier difference had too. */
void difference_intersect(Difference *difference, const Difference *earlier);

#endif
