/*
 * CQL does not show a row's marker: when its key was inserted, and when that expires. So on a
 * cluster every INSERT into pail's own table also sets a column that stands for the marker. Rows in
 * the origin have none, nor have those from before the table got that column. SQLite shows it.
 */
#ifndef PAIL_TABLE_MARKERS_H
#define PAIL_TABLE_MARKERS_H

#include "table/page.h"

/* Gives the table that column, unless an older process runs. Not inside a request. May yield. */
Status markers_provide(Table *table, Error *error);

/* For a stamped row from a partition of this generation, which it changes. */
void markers_conclude(const Table *table, int64_t generation, Row row);

/*
 * Readies stamped rows for a copy into the target. A copy guesses an unknown marker from the
 * row's cells. A bare key has none, so it gets the table's key TTL, and without one this fails.
 * Inside a request. May yield.
 */
Status markers_fill_in(Table *table, const Cell *tenant, Layout target, Rows *rows, Arena *arena,
                       Error *error);

#endif
