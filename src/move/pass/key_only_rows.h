/*
 * Lets a move copy rows that have a key and no values. Only the row marker keeps such a row alive,
 * and the database does not show a marker's write time or TTL.
 */
#ifndef PAIL_MOVE_PASS_KEY_ONLY_ROWS_H
#define PAIL_MOVE_PASS_KEY_ONLY_ROWS_H

#include "rows/read/page.h"

/*
 * Prepares stamped rows for copying. A copy guesses an unknown marker from the row's cells. A
 * key-only row has none, so its marker gets the table's key TTL, and this fails if that is not set.
 * Inside a request. May yield.
 */
Status key_only_rows_fill_in(Table *table, const Cell *tenant, Layout destination, Rows *rows,
                             Arena *arena, Error *error);

#endif
