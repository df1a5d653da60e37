/* Applies a SELECT's selectors and filters to archived rows, which the database does not hold. */
#ifndef PAIL_ROWS_PROJECTION_H
#define PAIL_ROWS_PROJECTION_H

#include "table/table.h"

/* Replaces stamped rows, in the scan's direction, with what its projection gives. May yield. */
Status projection_apply(Table *table, const Cell *tenant, const Scan *scan, Arena *arena,
                        Page *rows, Error *error);

#endif
