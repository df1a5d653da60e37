/* Gives the copy of a row that is only a key a marker, where the source cannot show one. */
#ifndef PAIL_MOVE_PASS_KEY_ONLY_ROWS_H
#define PAIL_MOVE_PASS_KEY_ONLY_ROWS_H

#include "rows/read/page.h"

/*
 * Readies stamped rows for a copy into the destination. A copy guesses an unknown marker from the
 * row's cells. A bare key has none, so it gets the table's key TTL, and without one this fails.
 * Inside a request. May yield.
 */
Status key_only_rows_fill_in(Table *table, const Cell *tenant, Layout destination, Rows *rows,
                             Arena *arena, Error *error);

#endif
