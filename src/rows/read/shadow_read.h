/*
 * While a move is shadowing, some pages that are read from its source are read from its destination
 * too, and compared.
 */
#ifndef PAIL_ROWS_READ_SHADOW_READ_H
#define PAIL_ROWS_READ_SHADOW_READ_H

#include "rows/read/page.h"
#include "table/route.h"

/*
 * Reports a lasting difference between `rows`, which the query gave, and the destination. The read
 * itself has succeeded, so this never fails. Inside a request. May yield.
 */
void shadow_compare(Table *table, const Route *route, const PageQuery *query, const Rows *rows);

/* The row that was reported for an attempt, or NULL if none was. Both may yield. */
Status shadow_read_report(Store *store, int64_t generation, Arena *arena, const char **row,
                          Error *error);
Status shadow_clear_report(Store *store, int64_t generation, Arena *arena, Error *error);

#endif
